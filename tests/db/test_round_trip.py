import io
from datetime import UTC

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dotstore
from dotstore import Edge, Node, Status, Trace

texts = st.text(st.characters(), max_size=12) | st.sampled_from(
    ["\0", "\ud800", "\\N", "a\tb\r\n", "'; --", "1.0", "%s"]
)
words = st.none() | st.sampled_from(["use", "eq", "step", "critic", "dependencies"])
ids = st.integers(1, 6) | st.sampled_from([-1, 0, 2**63 - 1])
numbers = st.none() | st.floats()
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e15, 1e15) | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=4,
)
metas = st.dictionaries(texts, values, max_size=2)
marks = st.sampled_from(["validated", "invalidated"])
traces = st.builds(
    Trace,
    st.lists(
        st.builds(Node, ids, texts, words, status=st.none() | marks, score=numbers, meta=metas), max_size=5
    ),
    st.lists(st.builds(Edge, ids, ids, words, words), max_size=5),
    st.lists(st.builds(Status, ids, marks, st.none() | ids, words), max_size=3),
    problem=st.none() | texts,
    temperature=numbers,
    correct=st.none() | st.booleans(),
    checkpoint=st.none() | ids,
    created_at=st.none() | st.datetimes(timezones=st.just(UTC)),
    meta=metas,
)


@pytest.mark.slow
@settings(max_examples=40)
@given(trace=traces)
def test_any_trace_comes_back_equal(store, trace):
    trace_id = store.add(trace)
    assert store.get(trace_id) == trace
    assert store.sql("select plugin, error from plugin_runs where state = 'failed'") == []


@pytest.mark.slow
def test_stored_results_equal_those_computed_without_a_store(store, examples):
    store.ingest(examples)
    read = list(dotstore.read(examples))
    assert list(store.traces()) == read
    for stored, trace in zip(store.traces(), read, strict=True):
        analysed = dotstore.analyze(trace)
        assert stored.results == {name: r for name, r in analysed.results.items() if r != dotstore.Results()}
        assert (stored.digest, stored.step_types) == (trace.digest, analysed.step_types)


@pytest.mark.slow
@pytest.mark.parametrize("target", ["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def test_export_then_ingest_gives_the_same_rows(store, new_url, target, examples, tmp_path):
    store.ingest(examples)
    dotstore.export_traces(store, tmp_path / "all.jsonl")
    with dotstore.open(new_url(target)) as other:
        assert other.ingest(tmp_path / "all.jsonl").stored == len(store.ids())
        for query in (
            "select id, digest, kind, format, problem_key, correct, entrypoints, meta from traces order by 1",
            "select * from nodes order by 1, 2",
            "select * from edges order by 1, 2, 3",
            "select * from statuses order by 1, 2",
        ):
            assert other.sql(query) == store.sql(query) != []
        assert other.ingest(examples).stored == 0


def test_an_export_has_no_plugin_results(store):
    store.add("Let x be 2. So x + 1 = 3.")
    assert store.sql("select 1 from edges")
    dotstore.export_traces(store, exported := io.StringIO())
    assert "depends" not in exported.getvalue() and "step_type" not in exported.getvalue()


def test_to_networkx_has_parallel_and_inferred_edges(store):
    declared = store.add(
        Trace([Node(1, "a"), Node(2, "b", status="pruned")], [Edge(1, 2, "use"), Edge(1, 2, "refine")])
    )
    graph = store.get(declared).to_networkx()
    assert list(graph.edges(data="kind")) == [(1, 2, "use"), (1, 2, "refine")]
    assert graph.nodes[2]["status"] == "pruned"
    chain = store.get(store.add("Let x be 17. Then 2x = 2 * 17 = 34.")).to_networkx()
    assert list(chain.edges(data="inferred_by")) == [(1, 2, "dependencies")]


def test_a_repeated_id_gets_a_fresh_one_that_no_edge_mentions():
    trace = Trace([Node(1, "a"), Node(1, "b")], [Edge(1, 2)])
    assert [(node.id, node.name) for node in trace.nodes] == [(1, None), (3, "1")]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"checkpoint": 2**63}, "checkpoint does not fit"),
        ({"temperature": "hot"}, "temperature must be a number"),
        ({"meta": {"a": object()}}, "not JSON"),
        ({"nodes": [Node("a")]}, "id must be an integer"),
        ({"kind": "tree"}, "chain or graph"),
    ],
)
def test_an_unstorable_trace_is_refused_when_made(fields, message):
    with pytest.raises(ValueError, match=message):
        Trace(**fields)


def test_a_dict_is_refused_rather_than_stored_as_its_keys(store):
    with pytest.raises(dotstore.UsageError, match="not a dict"):
        store.add({"problem": "2 + 2?", "reasoning": "It is 4."})
    assert store.ids() == []


def test_a_problem_given_beside_a_trace_is_used():
    assert (
        dotstore.analyze(dotstore.Trace([dotstore.Node(1, "It is 4.")]), problem="2 + 2?").problem == "2 + 2?"
    )
