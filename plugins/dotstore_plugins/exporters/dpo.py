"""Preferences: a better and a worse completion of one prompt."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Any

from dotstore import ExportedTraces, UsageError
from dotstore_plugins.exporters.completions import Example, examples
from dotstore_plugins.exporters.filters import Cap, Deduplicator

#: For each way to pair: an example's merit, or None if it has none; and what the receipt then says.
_MERITS: dict[str, tuple[Callable[[Example], float | None], str]] = {
    "correct": (lambda example: example.trace.correct, "ungraded"),
    "reward": (lambda example: example.trace.reward, "no reward"),
    "shorter": (lambda example: -len(example.text) if example.trace.correct else None, "not graded right"),
}


def rows(
    traces: ExportedTraces, *, pair: str, dedupe: bool, per_problem: int | None, **wording: Any
) -> Iterator[dict[str, Any]]:
    if pair not in _MERITS:
        raise UsageError(f"pair must be one of {', '.join(_MERITS)}, not {pair!r}")
    merit, without_merit = _MERITS[pair]
    distinct, cap = Deduplicator(traces, dedupe), Cap(traces, per_problem)
    for _, of_problem in groupby(examples(traces, **wording), lambda example: example.trace.problem_key):
        by_prompt: dict[str, list[tuple[float, Example]]] = defaultdict(list)
        for example in of_problem:
            if (score := merit(example)) is None:
                traces.drop(without_merit)
            elif distinct.admits(example.trace, example.text):
                by_prompt[_prompt_of(example)].append((score, example))
        for scored in by_prompt.values():
            pairs = list(_pairs(scored))
            traces.drop("no partner", len(scored) - 2 * len(pairs))
            for chosen, rejected in pairs:
                if cap.admits(chosen.trace, 2):
                    for _ in range(chosen.is_trimmed + rejected.is_trimmed):
                        traces.note("trimmed")
                    yield _row(chosen, rejected)


def _prompt_of(example: Example) -> str:
    """Samples of one problem may differ in their system prompts or earlier turns, and are then no pair."""
    return repr(
        [{**message, "content": str(message.get("content")).split()} for message in example.trace.messages]
    )


def _pairs(scored: Iterable[tuple[float, Example]]) -> Iterator[tuple[Example, Example]]:
    """The best with the worst, the second best with the second worst, and so on while they differ."""
    ranked = sorted(scored, key=lambda item: -item[0])
    for (high, chosen), (low, rejected) in zip(ranked, reversed(ranked), strict=True):
        if high <= low:
            return
        if chosen.message != rejected.message:
            yield chosen, rejected


def _row(chosen: Example, rejected: Example) -> dict[str, Any]:
    return {
        "prompt": chosen.trace.messages,
        "chosen": [chosen.message],
        "rejected": [rejected.message],
        "digest": chosen.trace.digest,
        "rejected_digest": rejected.trace.digest,
    }
