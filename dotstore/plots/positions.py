"""Where each trace lies on the x axis: at its time, its category, its number or the middle of its bin."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import date, timedelta
from statistics import median
from typing import Any, NamedTuple

from dotstore.plots.figure import label
from dotstore.plots.lines import hashable
from dotstore.plots.selection import Selection
from dotstore.plots.values import lookup, title_of

_PERIODS: Mapping[str, Callable[[date], date]] = {
    "day": lambda day: day,
    "week": lambda day: day - timedelta(day.weekday()),
    "month": lambda day: day.replace(day=1),
}
#: Someone chose each value of these, so each gets a point of its own while there is room.
_SETTINGS = ("checkpoint", "temperature", "turn", "sample")
_MOST_SETTINGS = 100


class XAxis(NamedTuple):
    name: str
    title: str
    #: By trace id.
    x: Mapping[int, Any]


def positions(chosen: Selection, over: str | None) -> XAxis:
    """By default checkpoints if there are several, and else time, which for an undated trace is that of its ingest."""
    traces = list(chosen.rows("select id, checkpoint, created_at, ingested_at from traces where {}", "id"))
    days = {trace["id"]: (trace["created_at"] or trace["ingested_at"]).date() for trace in traces}
    if over is None and len({trace["checkpoint"] for trace in traces} - {None}) > 1:
        over = "checkpoint"
    elif over is None or over in ("time", "created_at"):
        over = "day" if max(days.values()) - min(days.values()) <= timedelta(42) else "week"
    if over in _PERIODS:
        return XAxis(over, over, {trace_id: _PERIODS[over](day) for trace_id, day in days.items()})
    found = {trace_id: hashable(value) for trace_id, value in lookup(chosen, over).items()}
    count = _MOST_SETTINGS if over in _SETTINGS else min(10, max(4, len(found) // 20))
    if all(type(x) in (int, float) for x in found.values()) and len(set(found.values())) > count:
        return XAxis(label(over), f"{title_of(over)}, binned", _binned(found, count))
    return XAxis(label(over), title_of(over), found)


def _binned(numbers: Mapping[int, float], count: int) -> dict[int, float]:
    """Each at the median of its bin. Bins hold about as many traces each, and equal numbers stay together."""
    ordered = sorted(numbers.values())
    edges = sorted({ordered[len(ordered) * part // count] for part in range(1, count)})
    bins = defaultdict(list)
    for number in ordered:
        bins[bisect_right(edges, number)].append(number)
    middles = {index: median(members) for index, members in bins.items()}
    return {trace_id: middles[bisect_right(edges, number)] for trace_id, number in numbers.items()}
