"""The text in a row's cells, which may be wrapped in messages or a provider's response."""

from collections.abc import Iterator, Sequence
from typing import Any

from dotstore import ReadError, Record, Sample, split_reasoning
from dotstore_plugins.readers import harmony
from dotstore_plugins.readers.column_names import meaning
from dotstore_plugins.readers.columns import Row
from dotstore_plugins.readers.guess import STEP_KEYS
from dotstore_plugins.readers.json_access import decoded, dig, first, present
from dotstore_plugins.readers.messages import is_messages, is_parts, text_of
from dotstore_plugins.readers.responses import provider_of
from dotstore_plugins.readers.templates import messages_in
from dotstore_plugins.readers.turns import assistant_turns

_NO_TEXT = ("NaN", "nan", "None", "null", "NULL", "N/A", "NA", "#N/A")


def several(value: Any) -> int | None:
    """How many samples a cell holds, if it is a list of them."""
    return len(value) if isinstance(value, list) and not (is_messages(value) or is_parts(value)) else None


def samples_in(row: Row, fields: dict[str, Any], record: Record) -> Iterator[Sample]:
    """The one attempt in a row, or each of the choices if its reply is a provider's response."""
    reply, reasoning, steps = row.take("reply"), row.take("reasoning"), row.take("steps")
    if several(reasoning) is not None:
        steps, reasoning = steps or reasoning, None
    if "reasoning" in record.mapped and (meaning(record.mapped["reasoning"]) or ("",))[0] == "reply":
        fields.setdefault("reasoning_from", "reply")
    reasoning = _plain_text(reasoning)
    if isinstance(reply, str):
        if row.plan.columns["reply"] == "generated_text":  # A Transformers pipeline repeats the prompt.
            reply = reply.removeprefix(prompt) if isinstance(prompt := row.take("problem"), str) else reply
        if reasoning and _is_anothers(reasoning, reply):
            name = row.plan.columns["reasoning"]
            record.warn(f"{name} is in meta where the reply has other reasoning of its own, in think tags")
            fields[f"meta.{name}"], reasoning = reasoning, None
    steps = (
        None
        if steps is None or (not steps and (reasoning or reply))
        else [step if type(step) is str else _step(step) for step in steps]
    )
    wrapped: Sequence[Sample | None] = _wrapped(reply) or (
        [] if reasoning else _fuller(reply, row.take("raw"))
    )
    for inner in wrapped or [None]:
        known = present(inner.fields) if inner else {}
        if reasoning:
            known.pop("reasoning_from", None)
        yield Sample(
            reply=inner.reply if inner else _plain_text(reply, ()),
            reasoning=reasoning or (inner.reasoning if inner else None),
            steps=steps,
            fields={**known, **fields} if known else fields,
            meta={**inner.meta, **row.meta()} if inner else row.meta(),
            record_id=row.record_id or (inner.record_id if inner else None),
            guessed=row.plan.guessed,
        )


def _is_anothers(reasoning: str, reply: str) -> bool:
    """A reference's rationale or a grader's reasoning, beside a reply that shows what the model thought."""
    own = split_reasoning(reply)[0]
    if own is None:
        return False
    own, other = "".join(own.split()), "".join(reasoning.split())
    return own not in other and other not in "".join(reply.split())


def _plain_text(value: Any, absent: tuple[str, ...] = _NO_TEXT) -> str | None:
    if isinstance(value, str):
        return None if value in absent else value
    if isinstance(value, dict | list):
        return text_of(dig(value, -1, "content") or dig(value, "content") or value)
    return None if value is None or value != value else str(value)


def _wrapped(cell: Any) -> list[Sample]:
    """The samples in a cell that holds more than text. A reply that is itself JSON stays text."""
    if cell is None or (
        isinstance(cell, str)
        and not cell.startswith(("[", "{", "<|", "<｜", "<bos>", "<s>", "<start_", "assistant<|", "analysis"))
    ):
        return []
    value: Any = harmony.parse(cell) if harmony.is_harmony(cell) else decoded(cell)
    if isinstance(value, str):
        value = messages_in(value)
    if provider := provider_of(value):
        return list(provider.samples(value))
    if is_parts(value) and not isinstance(cell, str):
        value = {"role": "assistant", "content": value}
    messages = [value] if isinstance(value, dict) else value
    if not is_messages(messages):
        return []
    found = assistant_turns(messages)
    turns = [turn for _, turn, _ in found]
    if not turns:
        if isinstance(cell, str):
            return []
        raise ReadError("the reply is a message, but not the assistant's")
    turns[-1].thinking[:0] = [text for turn in turns[:-1] for text in turn.thinking]
    return [turns[-1].sample({"problem": found[0][0]}, {})]


def _fuller(reply: Any, raw: Any) -> list[Sample]:
    """A script often saves the reply's text beside the message it came in, which has the reasoning too."""
    if raw is None or not isinstance(reply, str):
        return []
    return [sample for sample in _wrapped(raw) if (sample.reply or "").strip() == reply.strip()][:1]


def _step(step: Any) -> str:
    text = first(step, *STEP_KEYS) if isinstance(step, dict) else step
    if (text is None and step is not None) or isinstance(text, dict | list):
        raise ReadError(f"a step must be text, not {step!r:.60}: pick it out with --map 'steps=steps[].KEY'")
    return "" if text is None else str(text)
