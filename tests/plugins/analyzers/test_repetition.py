import pytest

import dotstore
from dotstore import Node, Trace


def measure(steps, options=None, **fields):
    trace = Trace([Node(number, text) for number, text in enumerate(steps, 1)], **fields)
    [results] = dotstore.run_plugin("repetition", [trace], options=options)
    return results


def fresh(count):
    return [f"The value is {number}." for number in range(count)]


def test_repeats_ignore_case_numbering_and_emphasis_but_not_signs():
    results = measure(["1. Fill the jug.", "-3", "3", "**Step 7:** fill the jug"])
    assert (results.metric("repeated_share"), results.metric("longest_loop")) == (0.25, 1)


def test_a_few_steps_said_over_and_over_are_a_loop():
    results = measure(["Start.", *["Try 3.", "No."] * 5])
    assert [(finding.code, finding.node_id) for finding in results.findings] == [("loop", 4)]
    assert results.metric("longest_loop") == 8


@pytest.mark.parametrize(("items", "is_loop"), [(7, False), (30, True)])
def test_a_numbered_list_of_one_item_is_a_loop_only_when_long(items, is_loop):
    assert bool(measure([f"{number}. Unknown" for number in range(items)]).findings) == is_loop


def test_a_loop_may_vary_a_little():
    again = [text if number % 5 else f"New idea {number}." for number, text in enumerate(fresh(50))]
    assert [finding.node_id for finding in measure(fresh(50) + again).findings] == [52]


def test_a_loop_inside_one_step_is_found():
    assert [finding.node_id for finding in measure(["Start.", "and so " * 500]).findings] == [2]


@pytest.mark.parametrize(
    "steps", [[], fresh(100), fresh(10) * 2, [text for new in fresh(50) for text in (new, "Correct.")]]
)
def test_a_recap_or_a_refrain_is_no_loop(steps):
    assert measure(steps).findings == ()


def test_a_smaller_window_finds_shorter_loops():
    assert measure(fresh(10) * 2, {"repetition.window": 10}).findings
    with pytest.raises(dotstore.DotstoreError, match="window"):
        measure(fresh(3), {"repetition.window": 0})


@pytest.mark.parametrize(
    ("answer", "too_early", "reached"),
    [
        ("18", "That is 180, or 18.5, or 1/18.", "So 9 * 2 = 18."),
        ("**Answer:** 18 dollars", "It is 18 + 2.", "She makes $18."),
        ("It is \\boxed{\\frac{2}{3}}.", "Take 2 of 3.", "The chance is 2/3."),
        ("The answer is 1200.", "We have 200.", "The total is 1,200."),
        ("12", "The jug is 12 litres.", "So the rest is 12."),
        ("The answer is (B).", "Option B is a fruit.", "The answer must be B."),
        ("A", "The answer is a fruit.", "The correct option is A."),
        ("The answer is **a shadow**.", "It casts shadows.", "Maybe a shadow?"),
    ],
)
def test_the_first_step_that_reaches_the_answer_is_found(answer, too_early, reached):
    results = measure(
        [too_early, reached, "Check it.", reached], answer=answer, problem="A jug holds 12 litres."
    )
    assert (results.metric("first_answer_step"), results.metric("after_answer_share")) == (2, 0.5)


def test_without_a_reply_the_answer_comes_from_the_last_steps():
    assert measure(["6 * 7 = 42.", "Check it.", "The answer is 42."]).metric("first_answer_step") == 1


def test_an_answer_that_cannot_be_matched_gives_no_metric():
    results = measure(["6 * 7 = 42."], answer="It depends on a great many things, none of them known.")
    assert results.metric("first_answer_step") is results.metric("after_answer_share") is None


def test_a_value_that_the_problem_gives_is_not_reached_by_repeating_it():
    steps = [
        "We have 50 machines making 50 widgets in 50 minutes.",
        "So each machine makes one widget in that time.",
        "More machines make more widgets side by side.",
        "So the answer is 50.",
    ]
    problem = "If 50 machines make 50 widgets in 50 minutes, how long do 9 take to make 9?"
    assert measure(steps, problem=problem, answer="50").metric("first_answer_step") == 4


@pytest.mark.parametrize(
    "rejection", ["The answer is not 26.", "It can't be 26.", "I get 26, but that is wrong."]
)
def test_a_step_that_rejects_the_answer_does_not_reach_it(rejection):
    steps = ["Let me add the two piles.", rejection, "Let me count again.", "The piles hold 12 + 14 = 26."]
    assert measure(steps, answer="26").metric("first_answer_step") == 4


def test_an_answer_is_reached_with_more_decimals():
    steps = [
        "There are 17 balls.",
        "The chance is 0.7059.",
        *["Let me check that again."] * 7,
        "It is 0.706.",
    ]
    results = measure(steps, answer="The answer is 0.706.")
    assert (results.metric("first_answer_step"), results.metric("after_answer_share")) == (2, 0.8)


@pytest.mark.parametrize("closing", ["A: 26", "#### 26", "The answer is 26."])
def test_stating_the_answer_is_no_overthinking(closing):
    results = measure(["He has 3 * 4 = 12 apples.", "In all he has 12 + 14 = 26.", closing])
    assert (results.metric("first_answer_step"), results.metric("after_answer_share")) == (2, 0)


def test_an_answer_that_only_the_reply_gives_is_never_reached():
    assert measure(["6 * 7 = 42.", "So the answer is 42."], answer="41").metric("first_answer_step") is None
