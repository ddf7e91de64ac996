import pytest

import dotstore
from dotstore import Node, Trace

PROBLEM = "Six boxes hold 7 eggs each. 8 eggs break, and the rest sell for $3 each. What do they earn?"
RIGHT = [
    "There are 6 * 7 = 42 eggs.",
    "Then 42 - 8 = 34 are left.",
    "They earn 34 * 3 = 102 dollars.",
    "A: 102",
]
WRONG = [
    "There are 6 * 7 = 42 eggs.",
    "Then 42 + 8 = 50 are left.",
    "They earn 50 * 3 = 150 dollars.",
    "A: 150",
]


def attempt(steps, correct, problem=PROBLEM, **fields):
    nodes = [Node(number, text) for number, text in enumerate(steps, 1)]
    return Trace(nodes, problem=problem, correct=correct, **fields)


def marked(*traces):
    return [[f.node_id for f in each.findings] for each in dotstore.run_plugin("divergence", traces)]


def test_it_runs_when_named_and_names_the_right_trace(cli, write):
    rows = [
        {"model": model, "problem": PROBLEM, "reasoning": "\n".join(steps), "expected": "102"}
        for model, steps in (("small", WRONG), ("large", RIGHT))
    ]
    cli("ingest", write(rows))
    query = "select trace_id, node_id, message from findings where code = 'diverges'"
    assert cli.json("sql", query) == []
    cli("analyze", "--only", "divergence")
    [found] = cli.json("sql", query)
    [metric] = cli.json("sql", "select node_id, value from metrics where plugin = 'divergence'")
    assert (found["trace_id"], found["node_id"], metric["node_id"]) == (1, 2, 2)
    assert 0.4 < metric["value"] < 1
    assert found["message"] == (
        f"This step brings in 50, which no right solution has. Confidence {metric['value']:.2f}. Compare with trace 2."
    )


def test_a_worked_reference_stands_in_for_a_right_trace():
    [results] = dotstore.run_plugin("divergence", [attempt(WRONG, False, expected="\n".join(RIGHT))])
    [finding] = results.findings
    assert finding.node_id == 2 and finding.message.endswith("the worked solution in `expected`.")


def test_another_route_to_a_right_number_is_no_divergence():
    detour = ["Five boxes hold 5 * 7 = 35 eggs.", "With the last, 35 + 7 = 42 eggs.", *WRONG[1:]]
    assert marked(attempt(detour, False), attempt(RIGHT, True)) == [[3], []]


def test_a_slip_outweighs_an_earlier_unfamiliar_number():
    steps = [
        "Each box earns 7 * 3 = 21.",
        "So 6 * 7 = 42 eggs.",
        "Six such boxes earn 6 * 21 = 116 dollars.",
        "A: 116",
    ]
    assert marked(attempt(steps, False), attempt(RIGHT, True)) == [[3], []]


def test_it_says_nothing_without_a_right_solution_of_the_same_problem():
    other = attempt(RIGHT, True, problem="Another problem.")
    assert marked(attempt(WRONG, False, expected="102"), attempt(RIGHT, None), other) == [[], [], []]


def test_it_says_nothing_of_a_mistake_in_words():
    wrong = attempt(["A whale swims.", "So it is a fish."], False, problem="What is a whale?")
    right = attempt(["A whale nurses its young.", "So it is a mammal."], True, problem="What is a whale?")
    assert marked(wrong, right) == [[], []]


def test_only_the_first_right_attempts_are_consulted():
    early = [attempt([*RIGHT, "Done" + "." * count], True) for count in range(16)]
    late = attempt(["Half of 100 is 50.", *RIGHT], True)
    assert marked(attempt(WRONG, False), *early, late)[0] == [2]
    assert marked(attempt(WRONG, False), late, *early)[0] == [3]


@pytest.mark.slow
def test_it_meets_the_contract_of_a_plugin():
    dotstore.check_plugin("divergence")
