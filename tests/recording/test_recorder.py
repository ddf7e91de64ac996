import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import dotstore
from dotstore import Prompt, Reply, UsageError


def states(thoughts):
    return [thought.state for thought in thoughts]


def test_a_run_is_stored_as_one_analysed_graph(store):
    with store.record(problem="largest", temperature=0.5, meta={"seed": 1}) as run:
        root = run.add(1)
        children = run.score(run.generate(root, lambda n: [n + 1, n + 2, n + 3]), float)
        total = run.merge(run.keep_best(children, 2), sum)
        run.score(total, float)
        run.set(correct=True, meta={"note": "late"})

    trace = store.get(run.trace_id)
    assert trace == run.trace()
    assert (trace.answer, trace.correct, trace.finish_reason, trace.format) == ("7", True, "stop", "recorder")
    assert (trace.meta["seed"], trace.meta["note"], trace.findings) == (1, "late", [])
    assert [(n.text, n.status) for n in trace.nodes if n.status] == [("2", "pruned")]
    assert [(e.src, e.kind) for e in trace.edges if e.dst == total.id] == [(4, "merge"), (3, "merge")]
    assert trace.results["value"].artifact("best_path") == [t.id for t in run.best_path()] == [1, 3, 5]


def test_any_json_value_is_a_state_and_a_string_is_stored_bare(store):
    values = [None, True, 0, 1.5, [], {"é": [1, {"b": None}]}]
    with store.record() as run:
        root = run.add('say "hi"\0')
        assert states(run.generate(root, lambda _: values)) == values
    first, *others = [node.text for node in store.get(run.trace_id).nodes]
    assert first == 'say "hi"\ufffd'
    assert list(map(json.loads, others)) == values


@pytest.mark.parametrize("error", [RuntimeError("out of luck"), KeyboardInterrupt("out of luck")])
def test_a_block_that_raises_stores_its_thoughts_with_the_error(store, error):
    def propose(_):
        yield "paid for"
        raise error

    with pytest.raises(type(error)), store.record() as run:
        run.generate(run.add("root", score=1), propose)
    trace = store.get(run.trace_id)
    assert [node.text for node in trace.nodes] == ["root", "paid for"]
    assert (trace.finish_reason, trace.answer) == ("error", None)
    assert trace.meta["error"] == f"{type(error).__name__}: out of luck"


def test_a_function_that_changes_its_argument_does_not_change_the_thought(run):
    root = run.add([2, 1])
    [child] = run.generate(root, lambda numbers: [numbers.sort() or numbers])
    assert (root.state, child.state) == ([2, 1], [1, 2])


@pytest.mark.parametrize(
    ("proposed", "made"), [("one", ["one"]), ({"a": 1}, [{"a": 1}]), (0, [0]), (" ", []), (None, [])]
)
def test_a_proposal_that_is_not_a_list_is_one_thought_or_none(run, proposed, made):
    assert states(run.generate(run.add("root"), lambda _: proposed)) == made


def test_refining_hands_on_the_feedback_until_the_check_passes(run):
    last = run.refine(run.add("a"), lambda text, feedback: text + feedback, lambda t: len(t) == 3 or "!")
    assert (last.state, last.parents[0].state) == ("a!!", "a!")
    assert [(node.status, node.meta) for node in run.trace().nodes] == [
        ("invalidated", {"feedback": "!"}),
        ("invalidated", {"feedback": "!"}),
        ("validated", {}),
    ]


@pytest.mark.parametrize("limit", [0, 2])
def test_refining_stops_at_its_limit(run, limit):
    last = run.refine(run.add(0), lambda n, _: n + 1, lambda _: False, limit=limit)
    assert (last.state, last.status) == (limit, "invalidated")


def test_pruned_thoughts_are_never_best_and_unscored_ones_come_last(run):
    top, unscored, low, lower = (run.add("x", score=score) for score in (9, None, -1, -2))
    assert run.prune([top, low], lambda thought: thought.score > 5) == [low]
    assert run.keep_best([top, unscored, lower, low], 2) == [low, lower]
    assert (run.best(), unscored.status) == (low, "pruned")


def test_lower_is_better_turns_every_ranking_around(scratch):
    with scratch.record(lower_is_better=True) as run:
        thoughts = run.vote([run.add(answer) for answer in "abbb"])
        assert [thought.score for thought in thoughts] == [0.75, 0.25, 0.25, 0.25]
        assert run.best() is thoughts[1]
        assert run.keep_best(thoughts) == [thoughts[1]]


def test_value_flows_back_with_a_discount(run):
    root = run.add("root")
    assert (run.best(), run.best_path(), run.values()) == (None, [], {})
    weak = run.add("weak", root, score=0.1)
    strong = run.add("strong", weak, score=1)
    assert run.values(0.5) == {root: 0.25, weak: 0.5, strong: 1}


def test_a_vote_scores_the_share_that_agree_and_no_answer_agrees_with_nothing(run):
    thoughts = [run.add({"answer": answer}) for answer in ([24], [24.0], [7], None, None)]
    run.vote(thoughts, lambda state: state["answer"])
    assert [thought.score for thought in thoughts] == [0.4, 0.4, 0.2, 0, 0]


def test_a_sampled_score_is_the_mean_of_the_opinions_given(run):
    opinions = iter([True, None, False, True, True])
    [thought] = run.score(run.add("x"), lambda _: next(opinions), samples=5)
    assert thought.score == 0.75


def test_each_call_is_kept_once_with_its_thought_and_tokens_are_summed(scratch):
    def model(prompt):
        tokens = {"input_tokens": 10, "output_tokens": 5, "reasoning_tokens": 3}
        return Reply("" if prompt == "mute" else "1 2", "hmm", **tokens, model="m")

    with scratch.record() as run:
        root = run.add("root")
        run.generate(root, Prompt(model, lambda _: "mute"))
        one, two = run.generate(root, Prompt(model, lambda state: f"split {state}", str.split))
        run.score(two, Prompt(model, lambda state: f"judge {state}", len))
        run.add(run.ask(model, "by hand"), one)
    trace = scratch.get(run.trace_id)
    prompts = [[call["prompt"] for call in node.meta.get("calls", [])] for node in trace.nodes]
    assert prompts == [[], ["split root"], ["judge 2"], ["by hand"]]
    assert [(call["prompt"], call["reasoning"]) for call in trace.meta["other_calls"]] == [("mute", "hmm")]
    assert (trace.input_tokens, trace.output_tokens, trace.reasoning_tokens) == (40, 20, 12)
    assert (trace.model, trace.meta["model_calls"]) == ("m", 4)


def test_a_reply_that_the_parser_fails_on_is_kept(scratch):
    with pytest.raises(json.JSONDecodeError), scratch.record() as run:
        run.generate(run.add("root"), Prompt(lambda _: "not JSON", str, json.loads))
    assert scratch.get(run.trace_id).meta["other_calls"][0]["text"] == "not JSON"


def test_threads_can_share_a_recorder(run):
    root = run.add(0)
    with ThreadPoolExecutor(8) as pool:
        made = list(pool.map(lambda n: run.generate(root, Prompt(str, lambda _: n))[0], range(200)))
    nodes = {node.id: node for node in run.trace().nodes}
    assert [(nodes[t.id].text, nodes[t.id].meta["calls"][0]["prompt"]) for t in made] == [
        (str(n), n) for n in range(200)
    ]


def endless():
    state = []
    state.append(state)
    return state


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (lambda run: run.add({1, 2}), "type set is not JSON"),
        (lambda run: run.add(endless()), "holds itself"),
        (lambda run: run.generate([1, 2], list), r"run\.add"),
        (lambda run: run.merge([], sum), "no thoughts"),
        (lambda run: run.score(run.add(1), str), "must be a number"),
        (lambda run: run.refine(run.add(1), max, lambda _: None), "True, False or feedback"),
        (lambda run: run.keep_best([], 0), "at least 1"),
        (lambda run: run.set(anwser=1), "did you mean answer"),
        (lambda run: run.set(reward="high"), "reward must be a number"),
        (lambda run: Prompt(str, str)("state"), "part of an operation"),
    ],
)
def test_a_slip_is_explained_at_once_and_the_run_is_still_stored(scratch, slip, message):
    with scratch.record() as run, pytest.raises(UsageError, match=message):
        slip(run)
    assert scratch.ids() == [run.trace_id]


def test_a_recorder_works_only_inside_its_block_and_on_its_own_thoughts(scratch):
    with scratch.record() as first:
        old = first.add("old")
    with pytest.raises(UsageError, match="not being recorded"):
        first.ask(pytest.fail, "never sent")
    with pytest.raises(UsageError, match="one run"), first:
        pass
    with scratch.record() as second, pytest.raises(UsageError, match="another run"):
        second.add("new", old)
    assert [finding.code for finding in dotstore.validate(second.trace())] == ["empty"]
