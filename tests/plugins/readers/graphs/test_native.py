import json
from datetime import UTC, datetime

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dotstore
from dotstore import Annotation, Edge, Node, Status, Trace
from graph_samples import codes, links

texts = st.text(max_size=5) | st.sampled_from([" padded\r\n", "null", "<think>a</think>b", "1"])
words = st.none() | texts
ids = st.integers(-1, 4)
numbers = st.floats(allow_nan=False, allow_infinity=False)
times = st.datetimes(timezones=st.just(UTC))
keys = st.sampled_from(["id", "meta", "text", "parents", "model", "nodes", "missing_nodes", "x"])
metas = st.dictionaries(keys, st.none() | texts | st.integers() | st.lists(numbers, max_size=2), max_size=2)
by_type = {str: texts, int: st.integers(0, 2**62), float: numbers, bool: st.booleans(), datetime: times}
columns = st.fixed_dictionaries({}, optional={name: by_type[kind] for name, kind in dotstore.FIELDS.items()})
nodes = st.builds(
    Node, ids, texts, words | st.just("step"), st.none() | ids, words, words, st.none() | numbers, metas
)
notes = st.builds(Annotation, st.just("note"), texts | numbers, st.none() | ids, words, st.none() | times)
traces = st.builds(
    lambda columns, **parts: Trace(**parts, **columns),
    columns,
    nodes=st.lists(nodes, max_size=4),
    edges=st.lists(st.builds(Edge, ids, ids, words, words), max_size=3),
    statuses=st.lists(st.builds(Status, ids, texts, st.none() | ids, words), max_size=3),
    entrypoints=st.lists(ids, max_size=2),
    kind=st.sampled_from(["", "chain", "graph"]),
    format=st.sampled_from(["tot", "intent-kit", "text"]),
    reader_version=words,
    meta=metas,
    digest=st.just("ab" * 32),
    annotations=st.lists(notes, max_size=2),
)


@pytest.mark.slow
@given(traces)
def test_any_export_reads_back_as_the_same_trace(read_graphs, trace):
    [back] = read_graphs(json.dumps(dotstore.to_native(trace)) + "\n", "export.jsonl")
    assert (back, back.digest, back.annotations) == (trace, trace.digest, trace.annotations)


def test_a_written_graph_needs_only_ids(read_graphs):
    [trace] = read_graphs(
        {"nodes": [{"id": 5}, {"id": 2, "parents": [5]}], "temperature": "0.5", "correct": "yes"}
    )
    assert trace.nodes == (Node(5, role=None), Node(2, role=None))
    assert (trace.edges, trace.entrypoints) == ((Edge(5, 2),), (5,))
    assert (trace.kind, trace.format, trace.temperature, trace.correct) == ("graph", "native", 0.5, True)


def test_other_ids_are_numbered_around_the_integers(read_graphs):
    nodes = [{"id": "b"}, {"id": 2}, {"id": "a", "parents": ["b", "2"]}, {"id": 2**70}]
    [trace] = read_graphs({"nodes": nodes, "statuses": [{"node_id": "a", "mark": "pruned", "by_node": "b"}]})
    assert [(n.id, n.name) for n in trace.nodes] == [(1, "b"), (2, None), (3, "a"), (4, str(2**70))]
    assert (links(trace), trace.statuses) == ([(1, 3), (2, 3)], (Status(3, "pruned", 1),))


@pytest.mark.parametrize("ghost", ["ghost", 2, 77])
def test_a_dangling_edge_is_kept_and_named(read_graphs, ghost):
    [trace] = read_graphs({"nodes": [{"id": "a"}, {"id": "b"}], "edges": [{"src": "a", "dst": ghost}]})
    [finding] = dotstore.validate(trace)
    assert len(trace.edges) == 1
    assert finding.code == "missing-node" and f"a -> {ghost}" in finding.message


def test_a_repeated_name_is_a_node_of_its_own(read_graphs):
    [trace] = read_graphs({"nodes": [{"id": "a"}, {"id": "a"}], "edges": [["a", "ghost"]]})
    assert [node.name for node in trace.nodes] == ["a", "a"]
    assert codes(trace) == ["duplicate-id", "missing-node"]


def test_unknown_keys_go_to_meta(read_graphs):
    node = {"id": 1, "text": "Hm.", "label": "x", "output_labels": ["go"], "meta": {"seed": 1}}
    [trace] = read_graphs({"nodes": [node], "format": "markdown", "kind": "puzzle"})
    assert trace.nodes[0].meta == {"label": "x", "output_labels": ["go"], "seed": 1}
    assert (trace.format, trace.meta) == ("native", {"format": "markdown", "kind": "puzzle"})
    assert codes(trace) == ["unused-label"]


def test_graphs_and_chains_may_share_a_file(read_graphs):
    lines = [{"steps": ["a", "b"]}, {"nodes": [{"id": 1}]}, {"reasoning": "So."}]
    for order in (lines, lines[1:]):
        found = read_graphs("".join(json.dumps(line) + "\n" for line in order), "mixed.jsonl")
        assert [trace.kind for trace in found] == ["graph" if "nodes" in line else "chain" for line in order]


def test_a_puzzle_about_a_graph_is_not_a_graph(read_graphs):
    [trace] = read_graphs({"nodes": [1, 2], "edges": [[1, 2]], "reasoning": "They are joined."})
    assert trace.kind == "chain"


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"nodes": [{"id": 1, "score": "high"}]}, "score of node 1 must be a number"),
        ({"nodes": [{"id": 1}], "edges": [{"a": 1, "b": 1}]}, "needs src and dst"),
        ({"nodes": [{"id": 1}], "edges": "1-1"}, "edges must be a list"),
        ({"nodes": [{"id": 1}], "statuses": [{"node_id": 1}]}, "needs node_id and mark"),
    ],
)
def test_an_unreadable_graph_is_rejected_with_its_cause(read_graphs, record, cause):
    with pytest.raises(dotstore.ReadError, match=cause):
        read_graphs(record)


@pytest.mark.parametrize("key", ["links", "edges"])
def test_what_networkx_writes(read_graphs, key):
    written = nx.MultiDiGraph(model="m", seed=3)
    written.add_node("start", text="Begin.", role="problem")
    written.add_node((0, 1), label="Go on.", score=0.5, colour="red")
    written.add_edge("start", (0, 1), kind="use")
    written.add_edge("start", (0, 1), label="refine")
    data = nx.node_link_data(written, edges=key)
    [trace] = read_graphs(data)
    assert trace.nodes == (
        Node(1, "Begin.", "problem", name="start"),
        Node(2, "Go on.", None, name="[0, 1]", score=0.5, meta={"colour": "red"}),
    )
    assert trace.edges == (Edge(1, 2, "use"), Edge(1, 2, "refine"))
    assert (trace.format, trace.model, trace.meta) == ("node-link", "m", {"seed": 3})


@pytest.mark.parametrize("key", ["id", "name"])
def test_links_may_give_a_node_by_its_place(read_graphs, key):
    [trace] = read_graphs({"nodes": [{key: "a"}, {key: "b"}], "links": [{"source": 1, "target": 0}]})
    names = {node.id: node.name for node in trace.nodes}
    assert [(names[edge.src], names[edge.dst]) for edge in trace.edges] == [("b", "a")]
