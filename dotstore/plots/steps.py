"""The share of each step type, with a bar for each group of traces."""

from collections import defaultdict
from collections.abc import Sequence

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from dotstore.errors import NotFoundError
from dotstore.plots.figure import colour_legend, ink_on, label, new_figure, type_colours
from dotstore.plots.selection import Selection


def draw(chosen: Selection, by: Sequence[str] = ("model",)) -> Figure:
    bars = _mean_shares(chosen, by)
    if not bars:
        raise NotFoundError(
            "there is nothing to plot: no chosen trace has step types (`dotstore analyze` adds them)"
        )
    colours = type_colours(name for _, shares in bars for name in shares)
    title = "Step types" + (f" by {label(', '.join(by))}" if by else "")
    figure = new_figure(12, 2 + 0.5 * len(bars), title + chosen.caveat())
    axes = figure.subplots()
    for row, (_, shares) in enumerate(bars):
        left = 0.0
        for name, colour in colours.items():
            share = shares.get(name, 0.0)
            axes.barh(row, share, 0.82, left, color=colour, edgecolor="white", linewidth=0.5)
            if share >= 0.01 + 0.009 * len(name):
                text = f"{label(name)}\n{share:.0%}"
                axes.text(left + share / 2, row, text, ha="center", va="center", size=8, color=ink_on(colour))
            left += share
    axes.set_yticks(range(len(bars)), [name for name, _ in bars])
    axes.set(xlim=(0, 1), ylim=(len(bars) - 0.5, -0.5), xlabel="mean share of a trace's steps")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    colour_legend(figure, colours)
    return figure


def _mean_shares(chosen: Selection, by: Sequence[str]) -> list[tuple[str, dict[str, float]]]:
    groups = chosen.groups(by)
    group_of = {trace["id"]: name for name, traces in groups.items() for trace in traces}
    sums = {name: defaultdict[str, float](float) for name in groups}
    typed: dict[str, set[int]] = {name: set() for name in groups}
    for row in chosen.rows("select trace_id, step_type, share from step_type_shares where {} and steps > 0"):
        sums[group_of[row["trace_id"]]][row["step_type"]] += row["share"]
        typed[group_of[row["trace_id"]]].add(row["trace_id"])
    return [
        (f"{name} ({len(ids):,})", {kind: total / len(ids) for kind, total in sums[name].items()})
        for name, ids in typed.items()
        if ids
    ]
