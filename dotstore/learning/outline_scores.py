"""Score an analyzer's segments and candidates against labelled outlines."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from dotstore.learning.windows import Window
from dotstore.model.results import Results, Segment

#: A boundary or a first answer this many steps from the labelled one still counts.
_TOLERANCE = 2


def score_outlines(windows: Sequence[Window], results: Sequence[Results]) -> dict[str, Any]:
    by_source: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for window, result in zip(windows, results, strict=True):
        by_source[window.source or "unknown"].update(_counts(window, result))
    per_source = {source: _scores(by_source[source]) for source in sorted(by_source)}
    return _scores(sum(by_source.values(), Counter())) | {"per_source": per_source}


def _counts(window: Window, result: Results) -> dict[str, int]:
    expected, predicted = _by_step(window.segments or ()), _by_step(result.segments)
    dropped = [{step for step in side if side[step].outcome == "abandoned"} for side in (expected, predicted)]
    starts = [sorted({each.first for each in side.values()} - {1}) for side in (expected, predicted)]
    first, given = (
        min((each.node_id for each in side.candidates or ()), default=0) for side in (window, result)
    )
    return {
        "traces": 1,
        "steps": len(expected),
        "right kinds": sum(
            predicted[step].kind == expected[step].kind for step in expected.keys() & predicted
        ),
        "starts": sum(map(len, starts)),
        "matched starts": 2 * _matches(*starts),
        "abandoned": sum(map(len, dropped)),
        "matched abandoned": 2 * len(dropped[0] & dropped[1]),
        "answered": bool(first),
        "found": bool(first and given) and abs(first - given) <= _TOLERANCE,
    }


def _scores(counts: Counter[str]) -> dict[str, Any]:
    def share(part: str, whole: str) -> float | None:
        return counts[part] / counts[whole] if counts[whole] else None

    return {
        "traces": counts["traces"],
        "kind": share("right kinds", "steps"),
        "boundary": share("matched starts", "starts"),
        "abandoned": share("matched abandoned", "abandoned"),
        "first_answer": share("found", "answered"),
    }


def _by_step(segments: Iterable[Segment]) -> dict[int, Segment]:
    return {step: segment for segment in segments for step in range(segment.first, segment.last + 1)}


def _matches(expected: Sequence[int], predicted: Sequence[int]) -> int:
    """The most pairs within the tolerance, with each step in at most one. On a line, earliest first is best."""
    matches = i = j = 0
    while i < len(expected) and j < len(predicted):
        gap = predicted[j] - expected[i]
        matches += abs(gap) <= _TOLERANCE
        i, j = i + (gap >= -_TOLERANCE), j + (gap <= _TOLERANCE)
    return matches
