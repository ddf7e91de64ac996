"""One trace's graph. A declared one is drawn in layers unless it is too deep, with text while there is room."""

import math
import textwrap
from collections.abc import Collection, Mapping
from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.bezier import BezierSegment
from matplotlib.collections import PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, PathPatch
from matplotlib.path import Path

from dotstore.errors import NotFoundError
from dotstore.export.drawing import STATUS_COLOURS, boxes, edge_label, missing_ids, title_of
from dotstore.export.layout import Place, layout
from dotstore.model.graph import RELATIONS, Edge, Node
from dotstore.model.trace import Trace
from dotstore.plots.arcs import MOST_LISTED, draw_in_order
from dotstore.plots.figure import GREY, colour_legend, label, new_figure, type_colours
from dotstore.plots.selection import Selection

#: Half a box's width and height, where a column and a layer are 1.
_HALF_WIDTH, _HALF_HEIGHT = 0.44, 0.3
_PLAIN = ("#ffffff", "#444444")
_OTHER = "other"
_DOT_COLOURS = {name: outline for name, (_, outline) in STATUS_COLOURS.items()} | {
    "pruned": "#c4c4c4",
    "missing": "#e69f00",
    _OTHER: "#555555",
}

#: A curve's start, control point and end.
Route = list[tuple[float, float]]


def draw(subject: Selection | Trace) -> Figure:
    trace = subject.only() if isinstance(subject, Selection) else subject
    if not trace.nodes:
        raise NotFoundError("there is nothing to plot: the trace has no nodes")
    title = f"{label(title_of(trace), 70)}: {len(trace.nodes):,} nodes, {len(trace.all_edges):,} edges"
    if trace.kind == "chain":
        return draw_in_order(trace, title, trace.step_types, type_colours(trace.step_types.values()))
    complete = Trace([*trace.nodes, *map(Node, missing_ids(trace))], entrypoints=trace.entrypoints)
    places = layout(complete, trace.all_edges)
    columns = max(place.x for place in places.values()) + 1
    layers = max(place.layer for place in places.values()) + 1
    if layers > 50 or (layers > 16 and len(places) <= MOST_LISTED):
        return draw_in_order(trace, title, *_statuses(trace))
    if roomy := columns <= 8 and layers <= 16:
        figure = new_figure(2.5 * (max(2, columns) + 1), 0.6 + 1.15 * layers, title)
    else:
        figure = new_figure(min(18, max(9, 0.25 * columns)), min(18, max(5, 1 + 0.3 * layers)), title)
    axes = figure.subplots()
    spare = max(0.0, 2 - columns) / 2 + 1 if roomy else 0.5 + columns / 100
    axes.set(xlim=(-spare, columns - 1 + spare), ylim=(layers - 0.5, -0.5))
    axes.set_axis_off()
    if roomy:
        _draw_boxes(axes, trace, places)
    else:
        room = min(figure.get_figwidth() / columns, figure.get_figheight() / layers) * 72
        colour_legend(figure, _draw_dots(axes, trace, places, room), "status")
    return figure


def _draw_boxes(axes: Axes, trace: Trace, places: Mapping[int, Place]) -> None:
    for box in boxes(trace, 200):
        x, y = places[box.id].x, places[box.id].layer
        fill, outline = STATUS_COLOURS.get(box.status or "", _PLAIN)
        corner = (x - _HALF_WIDTH, y - _HALF_HEIGHT)
        axes.add_patch(
            FancyBboxPatch(
                corner, 2 * _HALF_WIDTH, 2 * _HALF_HEIGHT, "square,pad=0", fc=fill, ec=outline, zorder=2
            )
        )
        text = "\n".join(map(label, textwrap.wrap(box.text, 34, max_lines=3, placeholder="…")))
        axes.text(x, y - 0.2, label(box.heading, 42), ha="center", va="center", size=7, color=outline)
        axes.text(x, y + 0.08, text, ha="center", va="center", size=8)
    kinds: dict[tuple[int, int], list[Edge]] = {}
    for edge in trace.all_edges:
        kinds.setdefault((edge.src, edge.dst), []).append(edge)
    for (src, dst), edges in kinds.items():
        points = _route(places[src], places[dst], places.values())
        dashed = all(edge.inferred_by or edge.kind in RELATIONS for edge in edges)
        line = "--" if dashed else "-"
        axes.add_patch(
            FancyArrowPatch(path=_curve(points), arrowstyle="-|>", mutation_scale=12, color=GREY, ls=line)
        )
        if text := ", ".join(dict.fromkeys(filter(None, map(edge_label, edges)))):
            x, y = BezierSegment(points)([0.5])[0]
            axes.text(
                x, y, label(text, 24), ha="center", va="center", size=7, bbox={"fc": "w", "lw": 0, "pad": 1}
            )


def _draw_dots(axes: Axes, trace: Trace, places: Mapping[int, Place], room: float) -> dict[str, str]:
    """`room` is in points for each node. Returns the colour of each status that was drawn."""
    routes = (_bowed(places[edge.src], places[edge.dst]) for edge in trace.all_edges)
    lines = PatchCollection(
        [PathPatch(_curve(route)) for route in routes], fc="none", ec=GREY, lw=0.6, alpha=0.7
    )
    axes.add_collection(lines)
    statuses, colours = _statuses(trace)
    size = min(17, max(4, 0.9 * room))
    for status, colour in colours.items():
        spots = [place for node, place in places.items() if statuses[node] == status]
        grown = size if status == "pruned" else max(size, 7 if len(places) < 2000 else 0)
        axes.scatter([p.x for p in spots], [p.layer for p in spots], grown**2, colour, lw=0, zorder=2)
    if size >= 13:
        for node, place in places.items():
            ink = "black" if statuses[node] == "pruned" else "white"
            axes.text(place.x, place.layer, str(node), ha="center", va="center_baseline", size=6.5, color=ink)
    return colours if len(colours) > 1 else {}


def _statuses(trace: Trace) -> tuple[dict[int, str], dict[str, str]]:
    """Each node's status, and the colour of each status that occurs."""
    statuses = {
        box.id: str(box.status) if box.status in STATUS_COLOURS else _OTHER for box in boxes(trace, 1)
    }
    present = set(statuses.values())
    return statuses, {name: colour for name, colour in _DOT_COLOURS.items() if name in present}


def _route(start: Place, end: Place, obstacles: Collection[Place]) -> Route:
    """From box to box: straight, or else with the least bow that crosses as few other boxes as can be."""
    if start.layer == end.layer:
        top = start.layer - _HALF_HEIGHT
        return [(start.x + 0.15, top), ((start.x + end.x) / 2 + 0.25, top - 0.4), (end.x + 0.35, top)]
    first, last = (start.x, start.layer + _HALF_HEIGHT), (end.x, end.layer - _HALF_HEIGHT)
    middle = (start.layer + end.layer) / 2
    routes = [[first, ((start.x + end.x) / 2, middle), last]] if start.layer < end.layer else []
    if end.layer == start.layer + 1:
        return routes[0]
    for bow, side in product((0.3, 0.6, 0.9, 1.2), (1, -1) if routes else (-1, 1)):
        bend = (side * (max(side * start.x, side * end.x) + _HALF_WIDTH + bow), middle)
        routes.append(
            [(start.x + side * _HALF_WIDTH, start.layer), bend, (end.x + side * _HALF_WIDTH, end.layer)]
        )
    centres = np.array([(place.x, place.layer) for place in obstacles])

    def crossings(route: Route) -> int:
        points = BezierSegment(route)(np.linspace(0.05, 0.95, 40))
        return int((abs(points[:, None] - centres) < (_HALF_WIDTH, _HALF_HEIGHT)).all(axis=2).sum())

    return min(routes, key=crossings)


def _bowed(start: Place, end: Place) -> Route:
    """From dot to dot. An edge that does not lead to the next layer bows, so as not to lie along others."""
    span = end.layer - start.layer
    bow_x, bow_y = (0, -0.4) if span == 0 else (0, 0) if span == 1 else (math.copysign(0.9, span), 0)
    bend = ((start.x + end.x) / 2 + bow_x, (start.layer + end.layer) / 2 + bow_y)
    return [(start.x, start.layer), bend, (end.x, end.layer)]


def _curve(points: Route) -> Path:
    return Path(points, [Path.MOVETO, Path.CURVE3, Path.CURVE3])
