"""A page's steps as geometry for SVG: arcs beside a chain, or boxes in layers."""

import math
import textwrap
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise, starmap

from dotstore.export.layout import Place, layout
from dotstore.model.graph import RELATIONS, Edge, Node
from dotstore.model.trace import Trace
from dotstore.web.node_page import NodePage, NodeView
from dotstore.wording import clipped

Point = tuple[int, int]

_ROW, _SPINE, _ARCS_WIDTH = 18, 140, 430
_MARGIN = 14
_BOX_HEIGHT = 54
_LETTER = 6.2
#: A graph with layers wider than this runs left to right, where a layer costs height instead of width.
_MOST_ABREAST = 2.5


@dataclass(frozen=True, slots=True)
class Spot:
    step: NodeView
    x: float
    y: float
    lines: Sequence[str]


@dataclass(frozen=True, slots=True)
class Curve:
    edge: Edge
    path: str
    style: str = ""
    #: Where to write its kind, in a graph that has several.
    caption_at: Point | None = None


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    spots: Sequence[Spot]
    curves: Sequence[Curve]
    #: The size of a node's box, or None in an arc diagram.
    box: tuple[int, int] | None = None


def draw(view: NodePage) -> Drawing:
    return _arcs(view) if view.trace.kind == "chain" else _layers(view)


def _arcs(view: NodePage) -> Drawing:
    spots = {
        step.node.id: Spot(step, _SPINE, _MARGIN + row * _ROW, [_opening(step.node.text, 36)])
        for row, step in enumerate(view.steps)
    }
    curves = []
    for edge in view.edges:
        if edge.src in spots and edge.dst in spots:
            start, end = spots[edge.src].y, spots[edge.dst].y
            # A Bézier curve reaches three quarters of the way to its control points.
            bulge = min(15 * math.sqrt(abs(end - start) / _ROW), (_SPINE - 4) / 0.75)
            curves.append(
                Curve(edge, f"M{_SPINE} {start}c{-bulge:.0f} 0 {-bulge:.0f} {end - start} 0 {end - start}")
            )
    return Drawing(_ARCS_WIDTH, 2 * _MARGIN + (len(spots) - 1) * _ROW, list(spots.values()), curves)


def _opening(text: str, letters: int) -> str:
    return clipped(" ".join(text[: 4 * letters].split()), letters)


@dataclass(frozen=True)
class _Grid:
    """Geometry `along` the flow and `across` it, which is turned into x and y only at the end."""

    sideways: bool
    box: tuple[int, int]
    gap_along: int
    gap_across: int
    #: Room on both sides for the edges that go round.
    rim: int

    @property
    def length(self) -> int:
        return self.box[0 if self.sideways else 1]

    @property
    def breadth(self) -> int:
        return self.box[1 if self.sideways else 0]

    def corner(self, place: Place) -> tuple[float, float]:
        along = _MARGIN + place.layer * (self.length + self.gap_along)
        return along, self.rim + place.x * (self.breadth + self.gap_across)

    def point(self, along: float, across: float) -> Point:
        return (round(along), round(across)) if self.sideways else (round(across), round(along))

    def direct(self, src: Place, dst: Place) -> list[Point]:
        """The four points of a Bézier curve."""
        (a, b), (c, d) = self.corner(src), self.corner(dst)
        a, b, d = a + self.length, b + self.breadth / 2, d + self.breadth / 2
        return list(starmap(self.point, [(a, b), ((a + c) / 2, b), ((a + c) / 2, d), (c, d)]))

    def round_about(self, src: Place, dst: Place, side: int) -> list[Point]:
        """Out of one flank and into the same flank, clear of the boxes between."""
        (a, b), (c, d) = self.corner(src), self.corner(dst)
        flank = self.breadth * (side > 0)
        a, b, c, d = a + self.length * 0.65, b + flank, c + self.length * 0.35, d + flank
        swing = min(20 + 12 * abs(dst.layer - src.layer), self.rim * 1.25)
        far = max(b, d) + swing if side > 0 else min(b, d) - swing
        return list(starmap(self.point, [(a, b), (a, far), (c, far), (c, d)]))


def _layers(view: NodePage) -> Drawing:
    ids = {step.node.id for step in view.steps}
    edges = [edge for edge in view.edges if edge.src in ids and edge.dst in ids]
    entrypoints = [node for node in view.trace.entrypoints if node in ids]
    places = layout(Trace([Node(s.node.id) for s in view.steps], entrypoints=entrypoints), edges)
    taken = defaultdict(list)
    for place in places.values():
        taken[place.layer].append(place.x)
    widest = max((place.x for place in places.values()), default=0)
    detours = {edge for edge in edges if not _is_clear(places[edge.src], places[edge.dst], taken)}
    captioned = len({edge.kind for edge in edges}) > 1
    rim = 64 if detours else _MARGIN
    if widest > _MOST_ABREAST:
        grid = _Grid(True, (152, _BOX_HEIGHT), 80 if captioned else 26, 16, rim)
    else:
        grid = _Grid(False, (250, _BOX_HEIGHT), 36 if captioned else 26, 24, rim)

    on_path = set(pairwise(view.path))
    curves = []
    for edge in edges:
        src, dst = places[edge.src], places[edge.dst]
        side = 1 if src.x + dst.x >= widest else -1
        points = grid.round_about(src, dst, side) if edge in detours else grid.direct(src, dst)
        curves.append(_curve(edge, points, (edge.src, edge.dst) in on_path, captioned))
    letters = int((grid.box[0] - 14) / _LETTER)
    spots = [
        Spot(step, *grid.point(*grid.corner(places[step.node.id])), _two_lines(step.node, letters))
        for step in view.steps
    ]
    along, across = grid.corner(Place(max(taken, default=0), widest))
    width, height = grid.point(along + grid.length + _MARGIN, across + grid.breadth + rim)
    return Drawing(width, height, spots, curves, grid.box)


def _curve(edge: Edge, points: Sequence[Point], on_path: bool, captioned: bool) -> Curve:
    path = "M{} {}C{} {} {} {} {} {}".format(*chain.from_iterable(points))
    style = "relation" if edge.kind in RELATIONS else "inferred" if edge.inferred_by else ""
    x, y = ((a + 3 * b + 3 * c + d) // 8 for a, b, c, d in zip(*points, strict=True))
    return Curve(edge, path, style + " on-path" * on_path, (x, y) if captioned else None)


def _is_clear(src: Place, dst: Place, taken: Mapping[int, Sequence[float]]) -> bool:
    """Whether a direct line would lead forward and miss the boxes on its way. Long ones are assumed not to."""
    span = dst.layer - src.layer
    return 0 < span < 6 and all(
        abs(x - src.x - (dst.x - src.x) * step / span) > 0.55
        for step in range(1, span)
        for x in taken[src.layer + step]
    )


def _two_lines(node: Node, letters: int) -> list[str]:
    text = _opening(node.text or node.name or "", 3 * letters)
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    letters = letters * len(text) // (len(text) + wide) if wide else letters
    return textwrap.wrap(text, letters, max_lines=2, placeholder="…")
