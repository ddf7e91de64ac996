import pickle
from itertools import pairwise

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dotstore
from dotstore import Builder, CycleError, Edge, GraphError, Status


def graph_of(*names):
    graph = Builder()
    for name in names:
        graph.node(name=name)
    return graph


def test_a_built_diagram_is_stored_valid_and_analysed(store):
    graph = Builder(problem="Is 91 prime?", model="m")
    problem = graph.node("Is 91 prime?", role="problem")
    claim = graph.node({"factors": [7, 13]}, role="proposer", parents=problem, kind="use", score=0.9)
    critic = graph.node("7 * 13 = 91", role="critic", parents=[claim], kind="critique")
    graph.status(claim, "validated", by=critic)
    graph.node("No.", role="summarizer", parents=claim, kind="use")
    trace = graph.build()

    stored = store.get(store.add(trace))
    assert stored == trace
    assert stored.findings == []
    assert stored.nodes[1].text == '{"factors":[7,13]}'
    assert stored.statuses == (Status(2, "validated", 3),)
    assert stored.results["dag"].artifact("critical_path") == [1, 2, 4]


def test_a_node_can_be_named_before_it_is_added():
    graph = Builder()
    graph.edge("ask", "answer", "yes")
    graph.entrypoint("ask")
    graph.node(name="ask", id=10)
    graph.node(name="answer")
    trace = graph.build()
    assert (trace.edges, trace.entrypoints) == ((Edge(10, 11, "yes"),), (10,))


def test_a_cycle_is_refused_with_its_path_even_behind_parallel_edges():
    graph = graph_of("A", "B", "C")
    for edge in [("A", "B", "yes"), ("A", "B", "no"), ("B", "C"), ("C", "B")]:
        graph.edge(*edge)
    with pytest.raises(CycleError, match="B -> C -> B") as caught:
        graph.build()
    assert pickle.loads(pickle.dumps(caught.value)).path == ["B", "C", "B"]
    assert [finding.code for finding in dotstore.validate(graph.build(validate=False))] == ["cycle"]


@pytest.mark.parametrize(
    ("fault", "code", "named"),
    [
        (lambda graph: graph.edge("A", "ghost"), "missing-node", "ghost"),
        (lambda graph: graph.node(parents=[7]), "missing-node", "7"),
        (lambda graph: graph.status("A", "validated", by="ghost"), "missing-node", "ghost"),
        (lambda graph: graph.entrypoint("ghost"), "bad-entrypoint", "ghost"),
        (lambda graph: graph.node(name="A"), "duplicate-id", "A"),
        (lambda graph: graph.node(id=1), "duplicate-id", "1"),
    ],
)
def test_a_structural_fault_is_a_value_error_unless_validation_is_off(fault, code, named):
    graph = graph_of("A")
    fault(graph)
    with pytest.raises(ValueError, match=named) as caught:
        graph.build()
    assert type(caught.value) is GraphError
    assert [finding.code for finding in caught.value.findings] == [code]
    assert not dotstore.analyze(graph.build(validate=False)).valid


def test_a_custom_rule_refuses_a_build_and_a_warning_does_not():
    def needs_text(trace):
        return [dotstore.Finding("blank", "No text.", n.id, "error") for n in trace.nodes if not n.text]

    graph = graph_of("router", "end")
    graph.edge("router", "end", "maybe")
    labels = {"edge-labels.labels": {"router": ["yes"]}}
    findings = dotstore.validate(graph.build(options=labels), options=labels)
    assert {finding.code for finding in findings} == {"unknown-label", "unused-label"}
    with pytest.raises(GraphError, match=r"No text\. \(and 1 more"):
        graph.build(plugins=[dotstore.Validator("needs-text", "1", needs_text)])


def test_a_cycle_longer_than_the_stack_is_found():
    graph = Builder()
    for id in range(1, 3001):
        graph.node(parents=id - 1 or 3000)
    with pytest.raises(CycleError) as caught:
        graph.build()
    assert caught.value.path == [*range(1, 3001), 1]
    assert len(str(caught.value)) < 200


@given(st.lists(st.tuples(st.integers(1, 6), st.integers(1, 6)), max_size=8))
def test_a_build_fails_exactly_when_there_is_a_cycle_and_the_path_is_one(edges):
    graph = graph_of(*[None] * 6)
    for edge in edges:
        graph.edge(*edge)
    if networkx.is_directed_acyclic_graph(networkx.DiGraph(edges)):
        assert len(graph.build().edges) == len(edges)
    else:
        with pytest.raises(CycleError) as caught:
            graph.build()
        path = caught.value.path
        assert path[0] == path[-1]
        assert set(pairwise(path)) <= set(edges)
