import dotstore
from dotstore import Parting
from outline_samples import DECLARED, RIGHT, chain

SLIP = [*RIGHT[:2], "Each group costs $7, so the pens cost 4 * 7 = 26.", "So the answer is 37."]


def declaring(*values):
    meta = {"candidates": [(step, value) for step, value in enumerate(values, 1)]}
    return dotstore.analyze(chain(["A step."] * 3, meta=meta), plugins=[DECLARED])


def test_two_traces_of_like_types_part_at_a_value_and_then_at_a_candidate():
    assert dotstore.partings(chain(RIGHT), chain(SLIP)) == (
        Parting("value", 3, "28", 3, "26"),
        Parting("candidate", 4, "39", 4, "37"),
    )


def test_one_value_in_two_spellings_is_no_parting():
    a, b = ["It is 1,200 * 1 = 1200.", "The share is 12/17."], ["We get 1,200.", "The share is 0.706."]
    assert [each for each in dotstore.partings(a, b) if each.what == "value"] == []
    assert dotstore.partings(declaring("\\frac{1}{2}", "A shadow"), declaring("0.5", "shadow")) == ()


def test_a_trace_that_keeps_its_answer_has_none_where_the_other_changes():
    assert dotstore.partings(declaring("7", "8"), declaring("7")) == (
        Parting("candidate", 2, "8", None, None),
    )


def test_the_command_shows_the_steps(store, cli):
    ids = [store.add(chain(steps)) for steps in (RIGHT, SLIP)]
    shown = cli("compare", *ids).stdout
    assert "the other never has:\nA  28  at 3 " in shown
    assert "first differ:\nA  39  at 4 " in shown
    assert cli.json("compare", *ids, "--align")["partings"][0] == {
        "what": "value",
        "a": 3,
        "a_value": "28",
        "b": 3,
        "b_value": "26",
    }
