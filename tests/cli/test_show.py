import pytest

import dotstore
from outline_samples import DECLARED, chain

OUTLINE = {
    "segments": [
        (1, 2, "setup"),
        (3, 5, "attempt", "abandoned"),
        (6, 8, "attempt", "kept"),
        (9, 9, "check"),
        (10, 11, "check"),
        (12, 12, "conclusion"),
    ],
    "candidates": [(5, "20", True), (8, "39 \x1b[2J", False)],
    "metrics": {"attempts": 2},
}


@pytest.fixture(autouse=True)
def outlined(url, opened):
    store = opened(url, DECLARED)
    store.add(chain([f"Step {number}." for number in range(1, 13)], meta=OUTLINE))
    store.add(
        dotstore.Trace(
            [dotstore.Node(n, f"Node {n}.") for n in (1, 2, 3)], [dotstore.Edge(1, 2), dotstore.Edge(2, 3)]
        )
    )


def test_an_outline_has_a_line_for_each_segment_or_run_of_checks(cli):
    assert (
        "1–2   setup               Step 1.\n"
        "3–5   attempt, abandoned  → 20 (step 5, the reference's answer)\n"
        "6–8   attempt, kept       → 39 \\x1b[2J (step 8)\n"
        "9–11  check ×2            Step 9.\n"
        "12    conclusion          Step 12.\n"
    ) in cli("show", 1, "--outline").stdout


def test_an_outline_comes_as_json_and_can_be_narrowed_to_some_steps(cli):
    assert cli.json("show", 1, "--outline", "--steps", "4:5") == {
        "id": 1,
        "segments": [{"first": 3, "last": 5, "kind": "attempt", "outcome": "abandoned"}],
        "candidates": [{"node_id": 5, "value": "20", "correct": True}],
        "metrics": {"attempts": 2},
    }


@pytest.mark.parametrize(
    ("steps", "ids"), [("4:6", [4, 5, 6]), ("4-5", [4, 5]), (":2", [1, 2]), ("11:", [11, 12]), ("7", [7])]
)
def test_a_range_of_steps_includes_both_ends(cli, steps, ids):
    assert [node["id"] for node in cli.json("show", 1, "--steps", steps)["nodes"]] == ids


def test_some_steps_are_shown_under_their_segments(cli):
    lines = cli("show", 1, "--steps", "5:6").stdout.rpartition("\n\n")[2].splitlines()
    assert (lines[0], lines[2]) == ("── attempt, abandoned (3–5)", "── attempt, kept (6–8)")
    assert [line.split()[0] for line in lines] == ["──", "5", "──", "6"]


def test_some_nodes_of_a_graph_name_their_hidden_parents(cli):
    shown = cli("show", 2, "--steps", "3").stdout
    assert "Node 3.  ← 2" in shown
    assert "Node 2." not in shown


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ([1, "--steps", "20:30"], 1, "its steps run from 1 to 12"),
        ([1, "--steps", "6:4"], 2, "ends before it starts"),
        ([1, "--steps", "last"], 2, "write 200:230"),
        ([1, "--source", "--outline"], 2, "leave out"),
        ([2, "--outline"], 1, "only a chain"),
    ],
)
def test_what_cannot_be_shown_says_why(cli, arguments, code, message):
    assert message in cli("show", *arguments, code=code).stderr
