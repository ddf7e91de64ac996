import networkx
import pytest

import dotstore
from dotstore import Edge, Label, Node, Signature, Trace

#: Reads each step's type from its last word, so that these tests do not rest on a model.
GIVEN = dotstore.Classifier(
    "given", "1", lambda trace: [Label(node.id, node.text[-3:]) for node in trace.nodes if node.text]
)


def analyze(reasoning, **settings):
    return dotstore.analyze(reasoning, classifier="given", plugins=[GIVEN], **settings)


def test_a_chain_has_its_types_entities_and_longest_inferred_path():
    trace = analyze(["Let c be the long side. DEF", "By Pythagoras, c^2 = 9 + 16. SUB", "So c = 5. SYN"])
    assert trace.signature == Signature(("DEF", "SUB", "SYN"), (("Pythagorean theorem", 1),), 2, 0)


def test_depth_is_the_longest_path_of_the_inferred_edges():
    trace = analyze([f"Value {n % 7 + 20} gives {n % 5 + 30}{':' * (n % 4 == 0)} CAL" for n in range(60)])
    assert trace.signature.depth == networkx.dag_longest_path_length(trace.to_networkx()) > 1


def test_a_chain_is_signed_without_the_other_analyzers():
    trace = analyze(["Ohm's law. RET", "So 2. CAL", "So 3. SYN"], without=["dependencies", "entities"])
    assert trace.signature == Signature(("RET", "CAL", "SYN"))


@pytest.mark.parametrize(
    ("steps", "backtracks", "case_splits", "branching"),
    [
        (["Hmm. BCK", "That is wrong. BCK", "Alternatively, 3. HYP"], 1, 0, 1),
        (["Wait. BCK", "It is 3. CAL", "No. BCK"], 2, 0, 2),
        (["Case 1: odd. HYP", "It fails. DED", "**Case 2**: even. HYP"], 0, 1, 1),
        (["It is 3. CAL", "OTHERWİSE it is 4. HYP"], 0, 1, 1),
        (["It is 3. CAL", "Let me try a different method. PLN"], 0, 0, 1),
        (["Suppose it is 3. HYP", "Let me add. PLN"], 0, 0, 0),
    ],
)
def test_branching_counts_each_change_of_course_once(steps, backtracks, case_splits, branching):
    results = analyze(steps).results["signature"]
    assert (results.metric("backtracks"), results.metric("case_splits")) == (backtracks, case_splits)
    assert results.signature.branching == branching


def test_a_graph_is_signed_in_topological_order():
    nodes = [Node(1, "SYN"), Node(2, "Ohm's law CAL"), Node(3, "BCK"), Node(4, "RET")]
    trace = analyze(Trace(nodes, [Edge(4, 2), Edge(4, 3), Edge(2, 1), Edge(3, 1)]))
    assert trace.signature == Signature(("RET", "CAL", "BCK", "SYN"), (("Ohm's law", 1),), 2, 1)


def test_an_entity_indexes_the_labelled_steps():
    assert analyze(["", "Ohm's law RET"]).signature.entities == (("Ohm's law", 0),)


def test_a_chain_with_its_own_edges_takes_its_depth_from_them():
    nodes = [Node(number, "So 12. CAL") for number in range(1, 6)]
    assert analyze(Trace(nodes, [Edge(1, 3), Edge(3, 5)], kind="chain")).signature.depth == 2


def test_a_cycle_has_no_signature():
    assert analyze(Trace([Node(1, "CAL"), Node(2, "CAL")], [Edge(1, 2), Edge(2, 1)])).signature is None


def test_an_empty_trace_has_an_empty_signature():
    assert analyze([]).signature == Signature(())
