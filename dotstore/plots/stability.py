"""The four measures of stability, along the first column that traces are grouped by."""

from collections import defaultdict
from collections.abc import Sequence
from math import isnan, nan
from typing import Any

from matplotlib.figure import Figure

from dotstore.compare.stability import stability
from dotstore.errors import NotFoundError, UsageError
from dotstore.plots.figure import group_labels, label, new_figure
from dotstore.plots.lines import Estimate, draw_lines, hashable, line_legend
from dotstore.plots.selection import Selection, require_few

_PANELS = {
    "iqv": "IQV: how samples of one problem differ",
    "ad": "AD: how alike different problems are",
    "sr": "SR: (1 − AD) / IQV",
    "entropy": "Entropy of step-type pairs, in bits",
}


def draw(chosen: Selection, by: Sequence[str] = ("temperature", "model")) -> Figure:
    if not (by := list(dict.fromkeys(by))):
        raise UsageError("plot stability needs a column to go along: add --by temperature")
    rows = stability(chosen.store, by, where=chosen.condition)
    over, *others = rows.columns[: len(by)]
    by_key: dict[tuple[Any, ...], dict[Any, dict[str, Any]]] = defaultdict(dict)
    for row in rows:
        if row[over] is not None:
            by_key[tuple(hashable(row[name]) for name in others)][hashable(row[over])] = row
    lines = dict(zip(group_labels(by_key), by_key.values(), strict=True))
    if not lines:
        raise NotFoundError(
            f"there is nothing to plot: no chosen trace has a {over} (--by names another column)"
        )
    require_few(len(lines), others)
    count = sum(row["traces"] for points in lines.values() for row in points.values())
    figure = new_figure(10, 7, f"Stability of {count:,} traces by {label(over)}{chosen.caveat()}")
    for axes, (measure, title) in zip(figure.subplots(2, 2, sharex=True).flat, _PANELS.items(), strict=True):
        series = {
            name: {
                x: Estimate(nan if row[measure] is None else row[measure]) for x, row in lines[name].items()
            }
            for name in sorted(lines)
        }
        draw_lines(axes, series, over)
        axes.set_title(title, size=10)
        if all(isnan(found.value) for points in series.values() for found in points.values()):
            axes.text(0.5, 0.5, "undefined for these traces", ha="center", transform=axes.transAxes)
            axes.set_yticks([])
    for axes in figure.axes[2:]:
        axes.set_xlabel(label(over))
    if others:
        line_legend(figure, sorted(lines), others)
    return figure
