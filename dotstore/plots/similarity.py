"""SimStruct of every pair of traces, sorted by group and then by problem."""

from collections.abc import Sequence
from itertools import accumulate, pairwise, product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dotstore.compare.index import SignatureIndex
from dotstore.compare.sparse import Floats
from dotstore.errors import NotFoundError
from dotstore.plots.figure import ink_on, label, new_figure
from dotstore.plots.selection import Selection

#: More would be less than a pixel each.
_MOST_TRACES = 1500
_MOST_NAMED = 45
_MOST_WRITTEN = 16


def draw(chosen: Selection, by: Sequence[str] = ("model",)) -> Figure:
    index = SignatureIndex.load(chosen.store, chosen.condition, sample=_MOST_TRACES)
    if not len(index):
        raise NotFoundError(
            "there is nothing to plot: no chosen trace has a signature (`dotstore analyze` adds them)"
        )
    shown = Selection(chosen.store, index.ids)
    groups = shown.groups(by, "problem_key")
    names = list(groups)
    members = [[t["id"] for t in sorted(g, key=lambda t: t["problem_key"] or "")] for g in groups.values()]
    ids = [trace_id for group in members for trace_id in group]
    matrix = index.matrix(ids)
    count = f"{len(ids):,}" + (f" of {len(chosen.ids):,}" if len(ids) < len(chosen.ids) else "")
    title = f"SimStruct of {count} traces, sorted by {label(', '.join([*by, 'problem']))}"
    figure = new_figure(11.5, 9.5, title + shown.caveat())
    axes = figure.subplots()
    # A few outliers would otherwise take most of the colours.
    floor = min(0.9, np.floor(np.quantile(matrix, 0.01) * 10) / 10)
    image = axes.imshow(matrix, cmap="viridis", vmin=floor, vmax=1, aspect="auto")
    figure.colorbar(image, label="SimStruct", extend="min" if matrix.min() < floor else "neither", aspect=35)
    ends = list(accumulate(map(len, members)))
    for end in ends[:-1]:
        axes.axhline(end - 0.5, color="white", linewidth=1)
        axes.axvline(end - 0.5, color="white", linewidth=1)
    if len(ids) <= _MOST_NAMED:
        rows = [f"{name} · {i}" for name, group in zip(names, members, strict=True) for i in group]
        axes.set_yticks(range(len(ids)), rows)
        axes.set_xticks(range(len(ids)), map(str, ids), rotation=0 if len(ids) <= _MOST_WRITTEN else 90)
    else:
        _name_groups(
            axes, names, [end - (len(group) + 1) / 2 for end, group in zip(ends, members, strict=True)]
        )
    if len(ids) > _MOST_NAMED and 1 < len(groups) <= _MOST_WRITTEN:
        _write_means(axes, matrix, [range(start, end) for start, end in pairwise([0, *ends])])
    if len(ids) <= _MOST_WRITTEN:
        for (row, column), value in np.ndenumerate(matrix):
            ink = ink_on(image.cmap((value - floor) / (1 - floor)))
            axes.text(column, row, f"{value:.2f}", ha="center", va="center", size=9, color=ink)
    return figure


def _write_means(axes: Axes, matrix: Floats, groups: Sequence[range]) -> None:
    """The mean of each block that has room for it, leaving out each trace's likeness to itself."""
    axes.set_xlabel("each number is the mean of its block")
    for rows, columns in product([group for group in groups if len(group) * 18 >= len(matrix)], repeat=2):
        block = matrix[rows.start : rows.stop, columns.start : columns.stop]
        own = len(rows) if rows == columns else 0
        x, y = ((group.start + group.stop - 1) / 2 for group in (columns, rows))
        plate = {"fc": "white", "lw": 0, "pad": 1.5, "alpha": 0.85}
        mean = (block.sum() - own) / (block.size - own)
        axes.text(x, y, f"{mean:.2f}", ha="center", va="center", size=9, bbox=plate)


def _name_groups(axes: Axes, names: Sequence[str], middles: Sequence[float]) -> None:
    """A group too thin for its name to clear the one before goes unnamed."""
    room = axes.get_xlim()[1] / 50
    ticks: dict[float, str] = {}
    for middle, name in zip(middles, names, strict=True):
        if not ticks or middle - max(ticks) >= room:
            ticks[middle] = name
    axes.set_yticks(list(ticks), ticks.values())
    axes.set_xticks(list(ticks), ticks.values(), rotation=35, ha="right", rotation_mode="anchor")
