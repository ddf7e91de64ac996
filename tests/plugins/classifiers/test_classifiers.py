import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dotstore
from dotstore import Edge, Node, Trace

CLASSIFIERS = ["learned", "rules", "router", "hybrid"]
EVERY_TYPE = {
    "The problem states that the ladder is 13 m long.": "RET",
    "I need to work out how high it reaches.": "PLN",
    "Let h be the height of its top.": "DEF",
    "Substituting the lengths, 5² + h² = 13².": "SUB",
    "169 - 25 = 144.": "CAL",
    "This means the top must be above the window.": "DED",
    "In other words, the ladder is simply long enough.": "EXP",
    "Wait, no, I made a mistake there.": "BCK",
    "Maybe the ground slopes.": "HYP",
    "Let me double-check the subtraction.": "VER",
    "So the final answer is 12.": "SYN",
}
STEPS = list(EVERY_TYPE)
TWO_JOBS = [
    "The formula is A = bh/2.",
    "Plugging in b = 6 and h = 4: A = 6 * 4 / 2 = 12.",
    "The answer is 12.",
]


def types(reasoning, **settings):
    return [label.label for label in dotstore.classify(reasoning, **settings)]


def all_labels(classifier, steps, **options):
    [results] = dotstore.run_plugin(classifier, [steps], options={classifier: options})
    return results.labels


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_short_solution_is_a_definition_two_calculations_and_a_conclusion(classifier):
    text = "Let x be the unknown. We calculate 2x + 3 = 11. Subtract 3: 2x = 8. Therefore, x = 4."
    assert types(text, classifier=classifier) in (["DEF", "CAL", "CAL", "DED"], ["DEF", "CAL", "CAL", "SYN"])


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_plain_example_of_each_type_is_recognised(classifier):
    assert types(STEPS, classifier=classifier) == list(EVERY_TYPE.values())


@pytest.mark.parametrize("classifier", ["learned", "rules"])
def test_a_lead_in_decides_the_type_of_what_follows(classifier):
    step = "v = 3 + 2(4)"
    assert types(["Substituting the values:", step, "Next:"], classifier=classifier)[1] == "SUB"
    assert types(["Simplifying:", step, "Next:"], classifier=classifier)[1] == "CAL"


def test_a_step_that_repeats_the_problem_is_recalled():
    steps = ["Okay.", "The red team must cross 3 bridges.", "Hmm."]
    assert types(steps, problem="The red team must cross 3 bridges. How long will it take?")[1] == "RET"
    assert dotstore.classify(steps, problem=steps[1])[1] != dotstore.classify(steps, problem="Who wins?")[1]


def test_a_clear_step_gets_more_confidence_than_an_unclear_one():
    [clear], [unclear] = dotstore.classify(["Let me verify this."]), dotstore.classify(["Purple, then."])
    assert unclear.confidence < 0.8 < clear.confidence


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_graphs_nodes_are_labelled_whatever_their_order(classifier):
    nodes = [
        Node(7, "Maybe the key is under the mat."),
        Node(3, "Let me verify that."),
        Node(9, "6 * 7 = 42"),
    ]
    graphs = [Trace(order, [Edge(7, 3)]) for order in (nodes, nodes[::-1])]
    forward, backward = dotstore.run_plugin(classifier, graphs)
    assert forward.main_labels() == {7: "HYP", 3: "VER", 9: "CAL"}
    assert forward == backward


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_graphs_problem_is_recalled_however_it_is_worded(classifier):
    doubt = "Wait, no, I made a mistake there."
    graph = Trace([Node(1, doubt, "problem"), Node(2, doubt, "critic")], [Edge(1, 2)])
    assert [(label.node_id, label.label) for label in all_labels(classifier, graph)] == [
        (1, "RET"),
        (2, "BCK"),
    ]


@pytest.mark.slow
@given(st.lists(st.sampled_from([*STEPS, "So x = 4.", "No.", "That leaves the red door."]), max_size=40))
def test_a_step_that_is_said_again_keeps_its_type(steps):
    assert len(set(zip(steps, types(steps), strict=True))) == len(set(steps))


def test_the_same_words_after_another_lead_in_can_have_another_type():
    steps = ["Substituting the values:", "v = 3 + 2(4)", "**Final answer:**", "v = 3 + 2(4)"]
    assert types(steps)[1::2] == ["SUB", "SYN"]


@pytest.mark.slow
@settings(max_examples=25)
@given(st.lists(st.lists(st.sampled_from([*STEPS, "", "Steps:"]) | st.text(), max_size=8), max_size=4))
def test_labels_do_not_depend_on_the_rest_of_the_batch(chains):
    traces = [
        Trace(
            [Node(n, text) for n, text in enumerate(chain, 1)], problem=chain[-1] if len(chain) % 2 else None
        )
        for chain in chains
    ]
    together = dotstore.run_plugin("learned", traces)
    assert together == [dotstore.run_plugin("learned", [trace])[0] for trace in traces]
    assert [len(results.main_labels()) for results in together] == [len(chain) for chain in chains]


def test_a_trace_gets_the_same_labels_anywhere_in_a_large_batch():
    assert len(set(dotstore.run_plugin("learned", [STEPS] * 300))) == 1


@pytest.mark.parametrize("classifier", CLASSIFIERS)
@pytest.mark.parametrize(
    "steps", [[], [""], [" ", "\n"], ["答えは4です。"], ["1 + " * 50_000], ["let " * 50_000]]
)
def test_any_step_gets_a_type_and_a_confidence(classifier, steps):
    labels = dotstore.classify(steps, classifier=classifier)
    assert len(labels) == len(steps)
    assert all(label.label in dotstore.STEP_TYPES and 0 < label.confidence <= 1 for label in labels)


def test_a_step_that_does_two_jobs_gets_two_labels():
    def second_step(**options):
        return {label.label for label in all_labels("learned", TWO_JOBS, **options) if label.node_id == 2}

    assert second_step(threshold=0.25) == {"SUB", "CAL"}
    assert len(second_step(threshold=1)) == 1


def test_the_router_takes_confident_rules_and_says_which_decided():
    steps = ["The trains leave at noon.", "\\boxed{4}"]
    by_model, by_rule = (dotstore.classify(steps, classifier=name) for name in ("learned", "rules"))
    assert list(all_labels("router", steps)) == [by_model[0], by_rule[1]]
    assert [label.source for label in all_labels("router", steps)] == ["model", "rule"]
    assert list(all_labels("router", steps, threshold=0)) == by_rule


def test_hybrid_adds_only_allowed_labels_that_reach_their_thresholds():
    def added(**options):
        return [
            (x.node_id, x.label) for x in all_labels("hybrid", TWO_JOBS, **options) if x.source == "model"
        ]

    assert dotstore.classify(TWO_JOBS, classifier="hybrid") == dotstore.classify(TWO_JOBS, classifier="rules")
    assert (2, "CAL") in added(threshold=0.25)
    assert added(threshold=0.25, labels="VER,BCK") == []
    assert added(threshold=1, thresholds={"VER": 0}) == [(1, "VER"), (2, "VER"), (3, "VER")]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": ["CALC"]}, "no label 'CALC'"),
        ({"thresholds": {"CAL": "high"}}, "from 0 to 1"),
        ({"threshold": 50}, "from 0 to 1"),
    ],
)
def test_a_bad_option_is_explained(options, message):
    with pytest.raises(dotstore.DotstoreError, match=message):
        all_labels("hybrid", STEPS, **options)


@pytest.mark.parametrize(
    "write",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_text("not a model"),
        lambda path: np.savez(path, weights=[1.0]),
        lambda path: np.savez(path, format=np.array([{}], dtype=object)),
    ],
)
def test_a_file_that_is_no_model_is_refused(tmp_path, write):
    write(tmp_path / "model.npz")
    with pytest.raises(dotstore.DotstoreError, match="not a model"):
        all_labels("learned", STEPS, model=str(tmp_path / "model.npz"))
