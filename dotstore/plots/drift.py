"""The largest effects that `drift` finds, with their intervals."""

from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from dotstore.compare.drift import drift
from dotstore.errors import NotFoundError, UsageError
from dotstore.plots.figure import GREY, PALETTE, label, legend, new_figure
from dotstore.plots.selection import Selection

_MOST_ROWS = 24
_VERDICTS = {"changed": PALETTE[3], "changed, with length": PALETTE[1], "could be chance": GREY}


def draw(
    chosen: Selection,
    a: str | None = None,
    b: str | None = None,
    metric: Sequence[str] = (),
    by: Sequence[str] = (),
) -> Figure:
    if not (a and b):
        raise UsageError("plot drift needs two conditions: --a and --b")
    found = drift(chosen.store, *map(chosen.narrowed, (a, b)), by=by, measures=metric)
    keys = found.columns[: found.columns.index("measure")]
    ranked = sorted(found, key=lambda row: (not row["changed"], row["with_length"], -abs(row["effect"])))
    rows = [row for row in ranked if row["difference"]][:_MOST_ROWS]
    if not rows:
        raise NotFoundError("there is nothing to plot: the two sets differ in no measure")
    title = f"From a: {label(a, 80)}\nto b: {label(b, 80)}"
    figure = new_figure(9, 2.4 + 0.27 * len(rows), title + chosen.caveat())
    axes = figure.subplots()
    names = []
    for place, row in enumerate(rows):
        colour = list(_VERDICTS.values())[row["with_length"] if row["changed"] else 2]
        if row["low"] is not None:
            scale = row["effect"] / row["difference"]
            axes.hlines(place, row["low"] * scale, row["high"] * scale, color=colour, linewidth=2)
        axes.plot(row["effect"], place, "o", color=colour)
        measure = label(row["measure"]) + " per step" * (row["per"] == "step")
        names.append(" · ".join([*(label(row[key]) for key in keys), measure]))
    axes.axvline(0, color="#222222", linewidth=0.8)
    axes.set_yticks(range(len(rows)), names)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="b less a, in standard deviations, with 95% intervals")
    axes.grid(alpha=0.25)
    legend(
        figure,
        [Line2D([], [], color=colour, marker="o") for colour in _VERDICTS.values()],
        list(_VERDICTS),
        3,
    )
    return figure
