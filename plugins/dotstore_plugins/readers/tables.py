"""Rows whose columns have usual names: native chains, `results` records, and tables of any origin."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from dotstore import FIELDS, Reader, ReadError, Record, Sample
from dotstore_plugins.readers.cells import samples_in, several
from dotstore_plugins.readers.column_names import key_of, meaning
from dotstore_plugins.readers.columns import Row, inherited_fields
from dotstore_plugins.readers.guess import TEXTS
from dotstore_plugins.readers.json_access import decoded, dig, mapping
from dotstore_plugins.readers.messages import is_tagged

#: A list under one of these names is of samples. Under another, such as `thoughts`, it is of steps.
_WHOLE = (
    "reasoning",
    "reasonings",
    "reasoningtraces",
    "reasoningcontent",
    "thinkings",
    "thinkingtrajectories",
)


def recognises(record: Record) -> bool:
    if not isinstance(record.value, dict):
        return False
    row = _row(record)
    if not row.has_text:
        return bool(_by_model(record))
    return "problem" in row.plan.columns or bool(record.mapped) or not _is_settings(row, record)


def _row(record: Record) -> Row:
    """Recognising a record and reading it need the same guess."""
    last = record.cache.get("row")
    if last is None or last[0] is not record.value:
        last = record.cache["row"] = (record.value, Row(record.value, record))
    row: Row = last[1]
    return row


def _is_settings(row: Row, record: Record) -> bool:
    """Whether a lone object is a run's configuration, such as {"output": "out/", "reasoning": "high"}."""
    if record.previous is not None or record.parent or "problem_id" in row.plan.columns:
        return False
    reply, reasoning = row.take("reply"), row.take("reasoning")
    if row.take("steps") is not None or reasoning not in (None, "none"):
        return False
    if row.plan.columns.get("reply", "").lower() in ("response", "reply", "completion"):
        return False
    if reply is None:
        return reasoning is not None or row.plan.columns.get("reasoning") != "reasoning"
    return isinstance(reply, str) and reply.isascii() and len(reply.split(None, 1)) == 1 and "<" not in reply


def _by_model(record: Record) -> dict[str, Row]:
    """Each model's attempt, where they sit side by side under the models' names."""
    if "problem" not in _row(record).plan.columns:
        return {}
    inner = {name: held for name, held in record.value.items() if type(held) is dict and not meaning(name)}
    rows = {name: Row(held, record) for name, held in inner.items()}
    attempts = {name: row for name, row in rows.items() if row.has_text}
    is_passage = len(attempts) == 1 and not any(row.plan.fields for row in attempts.values())
    return {} if is_passage else attempts


def read(record: Record) -> Iterator[Sample]:
    if not isinstance(record.value, dict):
        raise ReadError("this is not a row: it has no columns")
    row = _row(record)
    return _samples(row, record, inherited_fields(record)) if row.has_text else _read_by_model(record)


def _read_by_model(record: Record) -> Iterator[Sample]:
    attempts = _by_model(record)
    if not attempts:
        columns = ", ".join(record.value)
        raise ReadError(f"no reasoning found in the columns {columns:.400}: try --map reasoning=COLUMN")
    outer = Row({name: held for name, held in record.value.items() if name not in attempts}, record)
    shared = inherited_fields(record) | outer.fields()
    if "answer" in shared:
        shared.setdefault("expected", shared.pop("answer"))
    meta = outer.meta()
    for name, attempt in attempts.items():
        named = {"meta.attempt" if "model" in shared else "model": name}
        for sample in _samples(attempt, record, shared | named):
            guessed = {
                **dict.fromkeys(named, "the key of each attempt"),
                **outer.plan.guessed,
                **sample.guessed,
            }
            yield replace(sample, meta={**meta, **sample.meta}, guessed=guessed)


def _samples(row: Row, record: Record, inherited: Mapping[str, Any]) -> Iterator[Sample]:
    for field, doubt in row.plan.doubts:
        if field not in inherited and not (field == "reasoning" and is_tagged(row.take("reply"))):
            record.warn(doubt)
    for name in row.plan.overlooked:
        if isinstance(text := row.values[name], str) and len(text) > 40 and not is_tagged(row.take("reply")):
            record.warn(f"{name} was not read; if it is the model's reasoning, pass --map reasoning={name}")
    for single in _singles(row, record):
        yield from samples_in(single, {**inherited, **single.fields()}, record)


def _singles(row: Row, record: Record) -> list[Row]:
    """The row, or one for each item of its parallel lists."""
    if list not in map(type, row.values.values()):
        return [row]
    replies, thoughts = several(row.take("reply")), several(row.take("reasoning"))
    if replies is None and (thoughts is None or key_of(row.plan.columns["reasoning"]) not in _WHOLE):
        return [row]
    count = max(replies or 0, thoughts or 0)
    if replies and thoughts and replies != thoughts:
        record.warn(
            "has lists of replies and of reasoning that differ in length, and were paired from the start"
        )
    if row.plan.columns.get("reply") == "completions" and several(row.values.get("labels")) == count > 1:
        record.warn(
            "completions were read as separate samples; if they are the steps of one, as in TRL's stepwise "
            "data sets, pass --map steps=completions"
        )
    texts = {row.plan.columns.get("reply"), row.plan.columns.get("reasoning")}
    is_batch = count > 1 and several(row.take("problem")) == count
    lists = {
        name: held
        for name, held in row.values.items()
        if (length := several(held)) is not None
        and (name in texts or (0 < length == count and (is_batch or _is_per_sample(name, held))))
    }
    return [
        row.with_values({**row.values, **{name: dig(held, index) for name, held in lists.items()}})
        for index in range(count or 1)
    ]


def _is_per_sample(name: str, values: list[Any]) -> bool:
    """A list of options or accepted answers may be as long as the samples by chance."""
    field = (meaning(name.rpartition(".")[2]) or ("",))[0]
    return field not in ("problem", "expected", "steps") and (bool(field) or not isinstance(values[0], str))


def _is_native(record: Record) -> bool:
    value = record.value
    if (
        not isinstance(value, dict)
        or not ("reasoning" in value or "steps" in value)
        or not recognises(record)
    ):
        return False
    plan = _row(record).plan
    return not plan.columns.keys().isdisjoint(TEXTS) and plan.guessed.keys().isdisjoint(("problem", *TEXTS))


def _read_native(record: Record) -> Iterator[Sample]:
    """Every key that is no column goes to `meta`, whatever its size, and even if it is also guessed at."""
    samples, plan = read(record), _row(record).plan
    if not plan.unused and not plan.guessed and "usage" not in record.value:
        return samples
    known = plan.columns
    meta = {
        name: held
        for name, held in record.value.items()
        if name not in FIELDS and known.get(name) != name and name not in record.mapped.values()
    }
    if not meta:
        return samples
    if inner := mapping(decoded(meta.get("meta"))):
        meta = {name: held for name, held in meta.items() if name != "meta"} | inner
    return (replace(sample, meta=meta) for sample in samples)


def _is_results(record: Record) -> bool:
    value = record.value
    return (
        isinstance(value, dict)
        and "llm" in value
        and "prompt" in value
        and isinstance(value.get("output"), list)
    )


def _read_results(record: Record) -> Iterator[Sample]:
    return (replace(sample, guessed={}) for sample in read(record))


READERS = [
    Reader(
        "native",
        "1",
        _read_native,
        recognises=_is_native,
        description="dotstore's own JSON for chains, with steps or reasoning",
        priority=-10,
        keys=("reasoning", "steps"),
    ),
    Reader(
        "results",
        "1",
        _read_results,
        recognises=_is_results,
        description="Records with prompt, llm, a list of outputs and a parallel list of thinking",
        priority=-11,
        keys=("llm",),
    ),
    Reader(
        "table",
        "1",
        read,
        recognises=recognises,
        description="Any rows with usual column names, or those given by --map",
        priority=-20,
    ),
]
