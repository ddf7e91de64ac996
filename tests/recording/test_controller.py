import threading

import pytest

from dotstore import Controller, Prompt, Reply, UsageError


def test_operations_run_after_their_inputs_and_a_plan_can_run_again(store):
    plan = Controller()
    halves = plan.start.generate(lambda numbers: [numbers[:2], numbers[2:]])
    left = halves.select(lambda thoughts: thoughts[:1]).generate(lambda half: [sorted(half)])
    right = halves.select(lambda thoughts: thoughts[1:]).generate(lambda half: [sorted(half)])
    (left + right).merge(lambda lists: [*lists[0], *lists[1]]).score(len)

    for numbers in ([2, 1, 4, 3], [6, 5, 8, 7]):
        with store.record() as run:
            [merged] = plan.run(run, numbers)
        assert (merged.state, len(merged.parents)) == (sorted(numbers), 2)
        assert len(store.get(run.trace_id).nodes) == 6


def test_branches_and_samples_run_at_the_same_time(run):
    everyone = threading.Barrier(3, timeout=20)
    plan = Controller(workers=3)
    plan.start.generate(lambda _: everyone.wait(), samples=2)
    plan.start.generate(lambda _: everyone.wait())
    assert sorted(thought.state for thought in plan.run(run, "go")) == [0, 1, 2]


def test_results_keep_the_order_of_the_input_whichever_finishes_first(run):
    second_is_done = threading.Event()

    def shout(word):
        assert word == "b" or second_is_done.wait(20)
        yield word.upper()
        second_is_done.set()

    plan = Controller()
    plan.start.generate(list).generate(shout)
    assert [(thought.state, thought.id) for thought in plan.run(run, "ab")] == [("A", 5), ("B", 4)]


def test_merging_by_a_key_joins_only_equals(run):
    plan = Controller()
    plan.start.generate(str.split).merge("+".join, by=len)
    assert [(t.state, len(t.parents)) for t in plan.run(run, "a bb c")] == [("a+c", 2), ("bb", 1)]


def test_self_consistency_keeps_the_majority_answer(run):
    replies = iter(["so 17", "hence 18", "thus 18", "", "18"])
    plan = Controller()
    drafts = plan.start.generate(Prompt(lambda _: next(replies), str), samples=5)
    drafts.vote(lambda text: text.split()[-1]).keep_best()
    [winner] = plan.run(run, "question")
    assert (winner.state[-2:], winner.score) == ("18", 0.75)


def test_each_thought_is_refined_by_a_prompt_that_sees_its_feedback(run):
    improve = Prompt(str.upper, lambda text, feedback: f"{text} {feedback}")
    plan = Controller()
    plan.start.generate(str.split).refine(improve, lambda text: text.isupper() or "louder")
    assert [thought.state for thought in plan.run(run, "a B")] == ["A LOUDER", "B"]


def test_operations_with_no_input_are_passed_over(run):
    plan = Controller()
    plan.start.prune(lambda _: True).merge(pytest.fail).refine(pytest.fail, pytest.fail).score(pytest.fail)
    assert plan.run(run, "root") == []


@pytest.mark.parametrize("workers", [1, 8])
def test_a_budget_of_calls_is_exact_however_many_run_at_once(scratch, workers):
    prompts = []
    plan = Controller(max_calls=5, workers=workers)
    plan.start.generate(Prompt(lambda prompt: prompts.append(prompt) or "idea", str), samples=40)
    with scratch.record() as run:
        assert plan.run(run, "root") == []
    trace = scratch.get(run.trace_id)
    assert (len(prompts), len(trace.nodes), trace.finish_reason) == (5, 6, "budget")


def test_a_budget_that_just_suffices_is_not_a_stop(scratch):
    plan = Controller(max_calls=2)
    plan.start.generate(Prompt(str, str), samples=2).score(len)
    with scratch.record() as run:
        assert len(plan.run(run, "a")) == len(plan.run(run, "b")) == 2
    assert scratch.get(run.trace_id).finish_reason == "stop"


def test_no_call_begins_once_the_tokens_are_spent(scratch):
    plan = Controller(max_tokens=25, workers=1)
    plan.start.generate(Prompt(lambda _: Reply("idea", input_tokens=6, output_tokens=4), str), samples=9)
    with scratch.record() as run:
        plan.run(run, "root")
    trace = scratch.get(run.trace_id)
    assert (trace.input_tokens, trace.output_tokens, trace.finish_reason) == (18, 12, "budget")


def test_a_budget_of_tokens_refuses_a_model_that_reports_none(run):
    plan = Controller(max_tokens=25)
    plan.start.generate(Prompt(str, str))
    with pytest.raises(UsageError, match="reports no tokens"):
        plan.run(run, "root")


def test_when_a_branch_fails_calls_under_way_are_recorded_and_nothing_follows(scratch):
    both = threading.Barrier(2, timeout=20)

    def failing(_):
        both.wait()
        raise RuntimeError("broken")

    def slow(_):
        both.wait()
        threading.Event().wait(0.1)
        return "paid for"

    plan = Controller()
    (plan.start.generate(failing) + plan.start.generate(slow)).generate(lambda _: "too late")
    with pytest.raises(RuntimeError, match="broken"), scratch.record() as run:
        plan.run(run, "root")
    assert [node.text for node in scratch.get(run.trace_id).nodes] == ["root", "paid for"]


def test_a_plan_deeper_than_the_stack_runs(run):
    plan = Controller()
    level = plan.start
    for _ in range(1200):
        level = level.generate(lambda n: n + 1)
    assert plan.run(run, 0)[0].state == 1200


def test_operations_of_two_plans_cannot_be_joined():
    with pytest.raises(UsageError, match="same controller"):
        Controller().start + Controller().start
