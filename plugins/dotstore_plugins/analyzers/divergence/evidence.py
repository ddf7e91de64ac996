"""What speaks for each step of a wrong trace being the one that leaves the right ones."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dotstore import Trace
from dotstore_plugins.analyzers.divergence.numbers import Numbers

#: Any solution may bring these in.
_COMMON = frozenset({0, 1, 2})
_CONSTANTS = frozenset({3, 4, 7, 10, 12, 14, 24, 30, 52, 60, 100, 365, 1000})


class Signs(NamedTuple):
    """A stray is a number that a step brings in, and that neither the problem nor a right solution has."""

    first_stray: float
    #: The first step with a stray that leads on to the answer, and never back to a right number.
    departure: float
    departure_in_long_trace: float
    distance_after_departure: float
    #: Its strays are such as 60 and 100, which are no one's result.
    constant: float
    first_slip: float
    after_slip: float
    right_result: float
    first_sum_after_right_numbers: float
    #: With no departure, the trace stopped short or picked the wrong number at the end.
    end_of_work: float
    #: A longer step claims more.
    length: float
    last_step: float


class Evidence(NamedTuple):
    signs: Signs
    strays: frozenset[float]
    #: The right solutions' numbers that this step is the first to reach.
    shared: frozenset[float]
    has_slip: bool


def gather(
    trace: Trace, steps: Sequence[Numbers], given: frozenset[float], reached: frozenset[float]
) -> list[Evidence]:
    """One for each step. The problem has the `given` numbers, and right solutions add those `reached`."""
    seen = set(given | _COMMON)
    fresh = []
    for step in steps:
        fresh.append(step.written - seen)
        seen |= step.written
    count, places = len(steps), range(len(steps))

    def first(flags: Iterable[object]) -> int:
        return next((i for i, flag in enumerate(flags) if flag), count)

    def last(flags: Iterable[object]) -> int:
        return max((i for i, flag in enumerate(flags) if flag), default=-1)

    strays, shared = [new - reached for new in fresh], [new & reached for new in fresh]
    slips = _slips(trace)
    misleads = _misleads(trace, steps, fresh, reached)
    first_stray, first_slip = first(strays), first(slips)
    departure = first(strays[i] and misleads[i] for i in places)
    last_shared, last_sum = last(shared), last(step.results for step in steps)
    next_sum = first(i > last_shared and steps[i].results for i in places)
    return [
        Evidence(
            Signs(
                first_stray=i == first_stray,
                departure=i == departure,
                departure_in_long_trace=(i == departure) * math.log(count / 6),
                distance_after_departure=math.log1p(max(i - departure, 0)),
                constant=bool(strays[i]) and strays[i] <= _CONSTANTS,
                first_slip=i == first_slip,
                after_slip=i > first_slip,
                right_result=bool(steps[i].results & reached) and not strays[i],
                first_sum_after_right_numbers=i == next_sum,
                end_of_work=departure == count and last_sum >= 0 and i - last_sum in (0, 1),
                length=math.log1p(min(len(text), 300)),
                last_step=i == count - 1,
            ),
            strays[i],
            shared[i],
            slips[i],
        )
        for i, text in enumerate(trace.texts)
    ]


def _misleads(
    trace: Trace, steps: Sequence[Numbers], fresh: Sequence[frozenset[float]], reached: frozenset[float]
) -> list[bool]:
    """Whether the last steps depend on a step, and it is not just another route to a right number."""
    origins = {number: i for i, numbers in enumerate(fresh) for number in numbers}
    places = {node_id: i for i, node_id in enumerate(trace.node_ids)}
    linked: list[list[int]] = [[] for _ in steps]
    for link in trace.results["dependencies"].links if "dependencies" in trace.results else ():
        linked[places[link.dst]].append(places[link.src])
    last_news = max((i for i, numbers in enumerate(fresh) if numbers), default=0)
    rejoins, matters = [False] * len(steps), [i >= last_news for i in range(len(steps))]
    for i in reversed(range(len(steps))):
        results = fresh[i] & steps[i].results
        rejoins[i] |= bool(results) and results <= reached
        sources = [origins[number] for number in steps[i].written if origins.get(number, i) < i]
        for source in sources:
            rejoins[source] |= rejoins[i]
        for source in sources + linked[i]:
            matters[source] |= matters[i]
    return [is_used and not is_detour for is_used, is_detour in zip(matters, rejoins, strict=True)]


def _slips(trace: Trace) -> list[bool]:
    """Whether a step's arithmetic is false, and never corrected."""
    findings = trace.results["arithmetic"].findings if "arithmetic" in trace.results else ()
    nodes = {finding.node_id for finding in findings if finding.severity == "warning"}
    return [node_id in nodes for node_id in trace.node_ids]
