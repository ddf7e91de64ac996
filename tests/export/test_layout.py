from itertools import combinations, pairwise

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotstore import Edge, Node, Trace
from dotstore.export.layout import layout


def placed(count, edges):
    return layout(Trace([Node(n) for n in range(count)], [Edge(*edge) for edge in edges], kind="graph"))


@given(st.integers(0, 9), st.lists(st.tuples(st.integers(0, 10), st.integers(0, 10))))
def test_any_graph_has_a_place_for_each_node_and_its_edges_lead_down_unless_on_a_cycle(count, edges):
    places = placed(count, edges)
    assert list(places) == list(range(count))
    for a, b in combinations(places.values(), 2):
        assert a.layer != b.layer or abs(a.x - b.x) > 0.999
    graph = networkx.DiGraph(edges).subgraph(places)
    for src, dst in graph.edges:
        assert places[src].layer < places[dst].layer or networkx.has_path(graph, dst, src)


@given(st.lists(st.integers(0, 100), max_size=30))
def test_a_trees_parents_are_centred_and_its_edges_never_cross(choices):
    edges = [(choice % child, child) for child, choice in enumerate(choices, 1)]
    places = placed(len(choices) + 1, edges)
    for parent in {src for src, _ in edges}:
        xs = [places[dst].x for src, dst in edges if src == parent]
        assert places[parent].x == pytest.approx((min(xs) + max(xs)) / 2)
    for (a, b), (c, d) in combinations(edges, 2):
        if places[a].layer == places[c].layer:
            assert (places[a].x - places[c].x) * (places[b].x - places[d].x) >= 0


def test_a_diamond_closes_under_its_top_and_a_relation_moves_nothing():
    places = placed(4, [(0, 1), (0, 2), (1, 3), (2, 3), (1, 2, "entails")])
    assert [(place.layer, place.x) for place in places.values()] == [(0, 0.5), (1, 0), (1, 1), (2, 0.5)]


def test_a_very_deep_graph_needs_no_recursion():
    assert placed(5000, [*pairwise(range(5000)), (4999, 0)])[4999].layer == 4999
