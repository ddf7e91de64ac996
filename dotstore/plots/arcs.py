"""A long trace as its nodes in order, with an arc from each to those that depend on it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from dotstore.model.trace import Trace
from dotstore.plots.figure import GREY, colour_legend, ink_on, label, new_figure

MOST_LISTED = 60
_STEPS_PER_ROW = 100
_MOST_ROWS = 12

#: The positions of an edge's two ends.
Span = tuple[int, int]


def draw_in_order(trace: Trace, title: str, kinds: Mapping[int, str], colours: Mapping[str, str]) -> Figure:
    """`kinds` gives a node's step type or status by its id, and `colours` the colour of each kind."""
    position = {node.id: number for number, node in enumerate(trace.nodes)}
    edges = [edge for edge in trace.all_edges if edge.src in position and edge.dst in position]
    spans = sorted({(position[edge.src], position[edge.dst]) for edge in edges})
    in_order = [kinds.get(node.id, "") for node in trace.nodes]
    return (_listed if len(position) <= MOST_LISTED else _in_rows)(trace, spans, in_order, colours, title)


def _listed(
    trace: Trace, spans: Sequence[Span], kinds: Sequence[str], colours: Mapping[str, str], title: str
) -> Figure:
    """A line for each step, with its text."""
    figure = new_figure(12, 0.7 + 0.26 * max(3, len(trace.nodes)), title)
    axes = figure.subplots()
    _draw_arcs(axes, spans, len(trace.nodes), upright=True)
    badges = [f"{node.id:>2} {label(kind, 12)}" for node, kind in zip(trace.nodes, kinds, strict=True)]
    width = max(map(len, badges))
    for row, (node, kind, badge) in enumerate(zip(trace.nodes, kinds, badges, strict=True)):
        colour = colours.get(kind, GREY)
        look: dict[str, Any] = {
            "family": "monospace",
            "color": ink_on(colour),
            "bbox": {"fc": colour, "lw": 0, "pad": 2},
        }
        axes.text(0.03, row, badge.ljust(width), va="center", size=8, **look)
        axes.text(0.12 + 0.038 * width, row, label(node.text, 140 - width), va="center", size=9, clip_on=True)
    axes.set(xlim=(-1.08, 5.5), ylim=(len(trace.nodes) - 0.4, -0.6))
    axes.set_axis_off()
    return figure


def _in_rows(
    trace: Trace, spans: Sequence[Span], kinds: Sequence[str], colours: Mapping[str, str], title: str
) -> Figure:
    """Like a line of text that wraps: an arc that leaves one row at the right enters the next at the left."""
    count = len(trace.nodes)
    rows = min(_MOST_ROWS, math.ceil(count / _STEPS_PER_ROW))
    width = math.ceil(count / rows)
    figure = new_figure(14, 1.2 + 1.45 * rows, title)
    fills = [colours.get(kind, GREY) for kind in kinds]
    step_id = FuncFormatter(lambda x, _: str(trace.nodes[int(x) - 1].id) if 1 <= x <= count else "")
    for row, axes in enumerate(figure.subplots(rows, squeeze=False).flat):
        first, last = row * width, min(count, (row + 1) * width)
        crossing = [(a + 1, b + 1) for a, b in spans if min(a, b) < last and max(a, b) >= first]
        _draw_arcs(axes, crossing, count, upright=False)
        cells = [(number + 0.5, 1) for number in range(first, last)]
        seam = 0.5 if width <= 2 * _STEPS_PER_ROW else 0
        axes.broken_barh(cells, (-0.25, 0.25), facecolors=fills[first:last], edgecolor="white", lw=seam)
        axes.set(xlim=(first + 0.5, first + width + 0.5), ylim=(-0.25, 1.03), yticks=[])
        axes.xaxis.set_major_locator(MaxNLocator(12, integer=True, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(step_id)
        axes.spines[:].set_visible(False)
    colour_legend(figure, colours)
    return figure


def _draw_arcs(axes: Axes, spans: Sequence[Span], count: int, *, upright: bool) -> None:
    """Half ellipses up to 1 high, by the logarithm of their length. Those between neighbours are faint."""
    if not spans:
        return
    start, end = np.array(spans, dtype=float).T[:, :, None]
    angles = np.linspace(0, np.pi, 41)
    length = abs(end - start)
    along = start + (end - start) * (1 - np.cos(angles)) / 2
    height = np.log1p(length) / math.log(max(8, count)) * np.sin(angles)
    points = np.stack((-height, along) if upright else (along, height), axis=-1)
    inks = [GREY if steps <= 1 else "#23405f" for steps in length.flat]
    axes.add_collection(LineCollection(list(points), colors=inks, linewidths=0.9, alpha=0.65))
