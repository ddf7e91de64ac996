"""A line for each group of traces over numbers or times, or points over names."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from itertools import pairwise
from math import ceil, nan
from typing import Any, NamedTuple

from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from dotstore.plots.figure import PALETTE, group_labels, label, legend
from dotstore.plots.selection import require_few


class Estimate(NamedTuple):
    """A value with the ends of its interval. NaN leaves a gap."""

    value: float
    low: float = nan
    high: float = nan


#: By line and then by x.
Series = Mapping[str, Mapping[Any, Estimate]]

_MARKERS = "osD^vPX<>*h"


def draw_lines(axes: Axes, series: Series, over: str) -> None:
    """Categories have no order, so their points are set side by side, and not joined."""
    every_x = [x for points in series.values() for x in points]
    place = _x_axis(axes, every_x, over)
    is_ordered = all(isinstance(x, date) or type(x) in (int, float) for x in every_x)
    for number, points in enumerate(series.values()):
        if not points:
            continue
        shift = 0 if is_ordered else 0.7 * ((number + 0.5) / len(series) - 0.5)
        xs, ys, lows, highs = zip(
            *sorted((place[x] + shift, *found) for x, found in points.items()), strict=True
        )
        look: dict[str, Any] = (
            _look(number)
            | ({"marker": ""} if len(xs) > 60 else {})
            | ({} if is_ordered else {"linestyle": ""})
        )
        axes.plot(xs, ys, **look)
        if is_ordered and len(xs) > 1:
            axes.fill_between(
                xs, lows, highs, color=look["color"], alpha=0.3 / (1 + len(series) ** 0.5), lw=0
            )
        else:
            axes.vlines(xs, lows, highs, color=look["color"], alpha=0.5, linewidth=2)
    axes.grid(alpha=0.25)


def line_legend(figure: Figure, names: Sequence[str], by: Sequence[str]) -> None:
    room = int(figure.get_figwidth() / (0.7 + 0.085 * max(map(len, names))))
    columns = max(1, min(len(names), room))
    figure.set_figheight(figure.get_figheight() + 0.22 * (1 + ceil(len(names) / columns)))
    legend(
        figure,
        [Line2D([], [], **_look(number)) for number in range(len(names))],
        names,
        columns,
        " · ".join(map(label, by)),
    )


def _look(number: int) -> dict[str, Any]:
    """Lines differ in marker as well as colour, for those who cannot tell the colours apart."""
    return {
        "color": PALETTE[number % len(PALETTE)],
        "marker": _MARKERS[number % len(_MARKERS)],
        "linestyle": ("-", "--", ":", "-.")[number // len(PALETTE) % 4],
        "markersize": 5,
    }


def _x_axis(axes: Axes, values: Iterable[Any], over: str) -> dict[Any, float]:
    """Label the axis, and say where on it each value lies."""
    xs = list(dict.fromkeys(values))
    if all(isinstance(x, date) for x in xs):
        place = {x: float(dates.date2num(x)) for x in xs}  # type: ignore[no-untyped-call]
        axes.xaxis_date()
        if _spaced(place.values(), 9):
            axes.set_xticks(list(place.values()), map(str, xs))
        else:
            axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(axes.xaxis.get_major_locator()))  # type: ignore[no-untyped-call]
        return place
    if all(type(x) in (int, float) for x in xs):
        if _spaced(xs, 12):
            axes.set_xticks(xs)
        return {x: x for x in xs}
    require_few(len(xs), [over])
    xs.sort(key=lambda x: (x is None, str(x)))
    axes.set_xticks(
        range(len(xs)), group_labels([x] for x in xs), rotation=35, ha="right", rotation_mode="anchor"
    )
    axes.set_xlim(-0.5, len(xs) - 0.5)
    return {x: number for number, x in enumerate(xs)}


def _spaced(xs: Iterable[float], room: int) -> bool:
    """Whether each value can have a tick of its own, on an axis with room for so many."""
    gaps = [after - before for before, after in pairwise(sorted(xs))]
    return not gaps or min(gaps) * room >= sum(gaps)


def hashable(value: Any) -> Any:
    """A value of `meta` may be a list or a dict."""
    return str(value) if isinstance(value, list | dict) else value
