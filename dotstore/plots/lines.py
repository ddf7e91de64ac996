"""A line for each group of traces, over numbers, times or names."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from itertools import pairwise
from math import nan
from typing import Any

from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from dotstore.plots.figure import PALETTE, group_labels, legend
from dotstore.plots.selection import require_few

#: By line and then by x, a value and half the width of its band.
Series = Mapping[str, Mapping[Any, tuple[float | None, float]]]

_MARKERS = "osD^vPX<>*h"


def draw_lines(axes: Axes, series: Series, over: str) -> None:
    place = _x_axis(axes, (x for points in series.values() for x in points), over)
    for number, points in enumerate(series.values()):
        known = sorted((place[x], nan if y is None else y, band) for x, (y, band) in points.items())
        xs, ys, bands = zip(*known, strict=True)
        look: dict[str, Any] = _look(number) | ({"marker": ""} if len(xs) > 60 else {})
        axes.plot(xs, ys, **look)
        if any(bands):
            low, high = ([y + sign * band for y, band in zip(ys, bands, strict=True)] for sign in (-1, 1))
            if len(xs) == 1:
                axes.vlines(xs, low, high, color=look["color"], alpha=0.25, linewidth=5)
            else:
                axes.fill_between(
                    xs, low, high, color=look["color"], alpha=0.3 / (1 + len(series) ** 0.5), lw=0
                )
    axes.grid(alpha=0.25)


def line_legend(figure: Figure, names: Sequence[str]) -> None:
    room = int(figure.get_figwidth() / (0.7 + 0.085 * max(map(len, names))))
    columns = max(1, min(len(names), room))
    figure.set_figheight(figure.get_figheight() + 0.22 * -(-len(names) // columns))
    legend(figure, [Line2D([], [], **_look(number)) for number in range(len(names))], names, columns)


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
