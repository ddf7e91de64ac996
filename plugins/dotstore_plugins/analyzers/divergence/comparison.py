"""Set a wrong trace beside the right solutions of its problem."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice
from operator import mul
from typing import NamedTuple

from dotstore import Artifact, Finding, Metric, Result, Trace
from dotstore_plugins.analyzers.divergence.evidence import Evidence, Signs, gather
from dotstore_plugins.analyzers.divergence.numbers import numbers_in
from dotstore_plugins.answers import options_of

#: With more, nearly every small number is in one of them, and each wrong trace costs more.
MOST_SIBLINGS = 16
#: A softmax over a trace's steps. `benchmarks/mistakes.py --fit` prints these.
WEIGHTS = Signs(
    first_stray=0.58,
    departure=0.44,
    departure_in_long_trace=-0.43,
    distance_after_departure=-0.48,
    constant=-0.42,
    first_slip=1.86,
    after_slip=-1.05,
    right_result=-0.46,
    first_sum_after_right_numbers=0.56,
    end_of_work=0.54,
    length=1.02,
    last_step=-1.47,
)
_LEAST_CONFIDENCE = 0.15
#: A wrong choice among options seldom comes of a wrong number, so it takes more to name a step.
_LEAST_FOR_CHOICES = 0.4


class _Solution(NamedTuple):
    #: None for a worked reference.
    trace: Trace | None
    numbers: frozenset[float]


class Solutions:
    """The right attempts among one problem's traces."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        self._traces = traces

    def results_for(self, trace: Trace) -> list[Result]:
        evidence = self.evidence_for(trace)
        if not evidence:
            return []
        odds = [math.exp(sum(map(mul, WEIGHTS, step.signs))) for step in evidence]
        place = odds.index(max(odds))
        confidence, node = odds[place] / sum(odds), trace.node_ids[place]
        least = _LEAST_FOR_CHOICES if options_of(trace.problem) else _LEAST_CONFIDENCE
        if confidence < least or not (
            evidence[place].strays or any(e.shared or e.has_slip for e in evidence)
        ):
            return []
        shared = frozenset[float]().union(*(step.shared for step in evidence))
        nearest = max(
            self._solutions(trace), key=lambda each: (bool(each.trace), len(each.numbers & shared))
        ).trace
        message = (
            f"{_reason(evidence, place)} Confidence {confidence:.2f}. Compare with {self._name(nearest)}."
        )
        results: list[Result] = [Finding("diverges", message, node), Metric("confidence", confidence, node)]
        if nearest and nearest.id is not None:
            results.append(Artifact("compare_with", nearest.id, node))
        return results

    def evidence_for(self, trace: Trace) -> list[Evidence]:
        """For each step of a wrong chain, unless no right solution has a number of its own."""
        if trace.correct is not False or trace.kind != "chain" or not (solutions := self._solutions(trace)):
            return []
        given = _all_numbers((trace.problem or "").splitlines())
        reached = frozenset[float]().union(*(solution.numbers for solution in solutions)) - given
        return gather(trace, list(map(numbers_in, trace.texts)), given, reached) if reached else []

    def _solutions(self, trace: Trace) -> list[_Solution]:
        lines = (trace.expected or "").splitlines()
        is_worked = len(lines) > 1 or "=" in "".join(lines) or len("".join(lines).split()) > 10
        return [_Solution(None, _all_numbers(lines)), *self._siblings] if is_worked else self._siblings

    @cached_property
    def _siblings(self) -> list[_Solution]:
        right: dict[tuple[str, ...], Trace] = {}
        for trace in self._traces:
            if trace.correct and trace.kind == "chain" and trace.nodes:
                right.setdefault(tuple(trace.texts), trace)
        return [
            _Solution(trace, _all_numbers(texts)) for texts, trace in islice(right.items(), MOST_SIBLINGS)
        ]

    def _name(self, trace: Trace | None) -> str:
        if trace is None:
            return "the worked solution in `expected`"
        return f"trace {trace.id}" if trace.id is not None else f"attempt {self._traces.index(trace) + 1}"


def _all_numbers(texts: Iterable[str]) -> frozenset[float]:
    return frozenset(number for found in map(numbers_in, texts) for number in found.written | found.implied)


def _reason(evidence: Sequence[Evidence], place: int) -> str:
    step = evidence[place]
    if step.has_slip:
        return "This step's arithmetic is false."
    if step.strays:
        return f"This step brings in {_listed(step.strays)}, which no right solution has."
    if shared := next(
        (earlier.shared for earlier in reversed(evidence[: place + 1]) if earlier.shared), None
    ):
        return f"The trace gets as far as {_listed(shared)} with the right solutions, and seems to leave them here."
    return "The trace seems to leave the right solutions here, before it reaches any of their numbers."


def _listed(numbers: frozenset[float]) -> str:
    return " and ".join(f"{number:.12g}" for number in sorted(numbers)[-3:])
