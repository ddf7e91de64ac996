"""Where to draw each node of a graph: in layers from the top, with parents centred over their children."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from dotstore.model.graph import RELATIONS, Edge
from dotstore.model.trace import Trace

Neighbours = Mapping[int, Sequence[int]]


@dataclass(frozen=True, slots=True)
class Place:
    """Both count from 0. Two nodes of one layer are at least 1 apart in `x`."""

    layer: int
    x: float


def layout(trace: Trace, edges: Iterable[Edge] | None = None) -> dict[int, Place]:
    """A place for every node, by id. `edges` defaults to the trace's own, declared and inferred.

    An edge leads to a later layer, unless it closes a cycle or is a relation (`entails`, `eq`). Edges to
    nodes that do not exist are passed over. The work is linear, apart from sorting each layer.
    """
    ids = [node.id for node in trace.nodes]
    parents = _acyclic_parents(ids, trace.entrypoints, trace.all_edges if edges is None else edges)
    layer_of: dict[int, int] = {}
    for node, above in parents.items():
        layer_of[node] = max((layer_of[parent] + 1 for parent in above), default=0)
    layers: list[list[int]] = [[] for _ in range(max(layer_of.values(), default=-1) + 1)]
    for node in ids:
        layers[layer_of[node]].append(node)
    nearest = {node: [p for p in parents[node] if layer_of[p] == layer_of[node] - 1] for node in ids}
    x = _columns(layers, nearest)
    left = min(x.values(), default=0.0)
    return {node: Place(layer_of[node], x[node] - left) for node in ids}


def _acyclic_parents(ids: Sequence[int], starts: Sequence[int], edges: Iterable[Edge]) -> Neighbours:
    """Each node's parents, in topological order, without the edges that close a cycle."""
    import networkx

    known = set(ids)
    children = networkx.DiGraph()
    children.add_nodes_from([*filter(known.__contains__, starts), *ids])
    children.add_edges_from(
        (e.src, e.dst) for e in edges if e.kind not in RELATIONS and {e.src, e.dst} <= known
    )
    finished = list(networkx.dfs_postorder_nodes(children))
    rank = {node: index for index, node in enumerate(reversed(finished))}
    parents: dict[int, list[int]] = {node: [] for node in rank}
    for node in ids:
        for child in children[node]:
            if rank[node] < rank[child]:
                parents[child].append(node)
    return parents


def _columns(layers: Sequence[Sequence[int]], parents: Neighbours) -> dict[int, float]:
    """Draw a spanning tree, then pull each node that has several parents, and its subtree, between them."""
    offsets = _tree_offsets(layers, parents)
    x: dict[int, float] = {}
    for layer in layers:
        wanted = {
            node: offsets[node] + sum(x[parent] for parent in parents[node]) / max(1, len(parents[node]))
            for node in layer
        }
        order = sorted(layer, key=wanted.__getitem__)
        x.update(zip(order, _spread([wanted[node] for node in order]), strict=True))
    return x


def _tree_offsets(layers: Sequence[Sequence[int]], parents: Neighbours) -> dict[int, float]:
    """How far right of its first parent each node lies, when no two subtrees share a column."""
    children: dict[int | None, list[int]] = {}
    for layer in layers:
        for node in layer:
            children.setdefault(parents[node][0] if parents[node] else None, []).append(node)
    offsets: dict[int, float] = {}
    reach: dict[int | None, tuple[float, float]] = {}  # Of a subtree, to the left and right of its root.
    for parent in [*(node for layer in reversed(layers) for node in layer), None]:
        centres, end = [], -1.0
        for child in children.get(parent, ()):
            left, right = reach[child]
            centres.append(end + 1 + left)
            end = centres[-1] + right
        middle = (centres[0] + centres[-1]) / 2 if centres else 0.0
        reach[parent] = (middle, max(end, 0.0) - middle)
        offsets.update(zip(children.get(parent, ()), (centre - middle for centre in centres), strict=True))
    return offsets


def _spread(wanted: Sequence[float]) -> list[float]:
    """The positions 1 apart that are nearest to these ascending ones, by pooling neighbours that collide."""
    pools: list[tuple[float, int]] = []
    for index, position in enumerate(wanted):
        total, count = position - index, 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            earlier = pools.pop()
            total, count = total + earlier[0], count + earlier[1]
        pools.append((total, count))
    shifts = (total / count for total, count in pools for _ in range(count))
    return [shift + index for index, shift in enumerate(shifts)]
