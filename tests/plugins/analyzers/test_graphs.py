import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dotstore
from dotstore import Edge, Node, Results, Trace
from graph_samples import graph, graphs, run


def oracle_of(trace):
    oracle = nx.DiGraph([(edge.src, edge.dst) for edge in trace.flow_edges])
    oracle.add_nodes_from(node.id for node in trace.nodes)
    return oracle


def longest(oracle, starts, ends):
    paths = [[n] for n in starts if n in ends]
    paths += [p for a in starts for b in ends if a != b for p in nx.all_simple_paths(oracle, a, b)]
    return min(paths, key=lambda path: (-len(path), path), default=[])


def test_dag_of_a_small_diagram():
    roles = ["problem", "proposer", "critic", "proposer", "critic", "summarizer"]
    nodes = [Node(n, role=r, status="validated" if r == "proposer" else None) for n, r in enumerate(roles, 1)]
    trace = Trace(nodes, [Edge(1, 2), Edge(2, 3), Edge(2, 4), Edge(4, 5), Edge(5, 6)])
    dag = run("dag", trace)
    assert (dag.artifact("critical_path"), dag.artifact("branch_points")) == ([1, 2, 4, 5, 6], [2])
    assert (dag.metric("validation_ratio"), dag.metric("total_nodes")) == (1.0, 6)
    assert dotstore.validate(trace) == []


@pytest.mark.slow
@given(graphs(acyclic=True))
def test_dag_agrees_with_networkx(trace):
    oracle, dag = oracle_of(trace), run("dag", trace)
    assert dag.artifact("topological_order") == list(nx.lexicographical_topological_sort(oracle))
    assert dag.artifact("branch_points") == sorted(n for n in oracle if oracle.out_degree(n) > 1)
    starts, ends = ([n.id for n in trace.nodes if n.role == role] for role in ("problem", "summarizer"))
    if not (starts and ends):
        starts, ends = trace.entrypoints, [n for n in oracle if not oracle.out_degree(n)]
    assert dag.artifact("critical_path") == longest(oracle, starts, ends)


@pytest.mark.slow
@given(graphs(acyclic=True), st.sampled_from([1, 0.5]), st.booleans())
def test_value_agrees_with_networkx(trace, discount, lower):
    oracle, results = oracle_of(trace), run("value", trace, discount=discount, lower_is_better=lower)
    scores = {node.id: node.score for node in trace.nodes if node.score is not None}
    for node in oracle:
        lengths = [(n, len(p) - 1) for n in scores if n != node for p in nx.all_simple_paths(oracle, node, n)]
        reached = [scores[n] * discount**length for n, length in [*lengths, (node, 0)] if n in scores]
        assert results.metric("value", node) == (min if lower else max)(reached, default=None)
    roots = [n for n in oracle if not oracle.in_degree(n)]
    standing = [n.id for n in trace.nodes if n.id in scores and n.status not in ("pruned", "invalidated")]
    paths = {n: longest(oracle, roots, [n]) for n in standing}
    best = min(paths, key=lambda n: (scores[n] if lower else -scores[n], -len(paths[n]), n), default=None)
    assert (results.artifact("best_node"), results.artifact("best_path")) == (best, paths.get(best))


def test_of_equal_scores_the_merge_is_best():
    nodes = [Node(1), Node(2, score=1), Node(3, score=1), Node(4, score=1)]
    value = run("value", Trace(nodes, [Edge(1, 2), Edge(1, 3), Edge(2, 4), Edge(3, 4)]))
    assert (value.artifact("best_node"), value.artifact("best_path")) == (4, [1, 2, 4])


def test_a_solved_thought_is_best_even_with_no_score():
    trace = Trace([Node(1, score=9), Node(2, meta={"solved": True})], [Edge(1, 2)])
    assert run("value", trace).artifact("best_node") == 2


def test_the_option_overrides_the_direction_of_the_log():
    trace = Trace([Node(1, score=0), Node(2, score=5)], kind="graph", lower_is_better=True)
    assert run("value", trace).artifact("best_node") == 1
    assert run("value", trace, lower_is_better=False).artifact("best_node") == 2


@pytest.mark.parametrize("plugin", ["dag", "value"])
def test_chains_and_cycles_are_skipped(plugin):
    nodes = [Node(1, score=1), Node(2, score=2)]
    assert run(plugin, Trace(nodes)) == Results()
    assert run(plugin, Trace(nodes, [Edge(1, 2), Edge(2, 1)])) == Results()


def test_thousands_of_stacked_diamonds_need_no_recursion():
    edges = [(n + a, n + b) for n in range(0, 6000, 3) for a, b in ((0, 1), (0, 2), (1, 3), (2, 3))]
    assert len(run("dag", graph(edges)).artifact("critical_path")) == 4001
    [cycle] = run("structure", graph([*edges, (6000, 0)])).findings
    assert cycle.message.count("->") == 4001
