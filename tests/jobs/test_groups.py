"""A plugin with `group_by` sees all the stored traces that share a key."""

import json

import pytest

import dotstore
from jobs.rows import by_digest, column, count, tuples

# With a file named fuse beside it, it kills its whole command on meeting the problem p3.
PLUGIN = """
import os, pathlib, dotstore

def agreement(traces):
    if traces[0].problem == "p3" and pathlib.Path(__file__).with_name("fuse").exists():
        os.killpg(0, 9)
    answers = [trace.answer for trace in traces]
    return [[dotstore.Metric("agreement", answers.count(answer) / len(answers))] for answer in answers]

@dotstore.hookimpl
def dotstore_analyzers():
    return [dotstore.Analyzer("agreement", version="1", run=agreement, group_by=("problem_key",))]
"""
QUICK = {"without": "all", "with_": ["agreement"]}
FLAGS = ("--without", "all", "--with", "agreement")


def sample(problem, answer, **more):
    return {"problem": problem, "reasoning": f"It is {answer}.", "answer": answer, **more}


def append(path, *records):
    with path.open("a") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def shares(store):
    return column(store, "select value from metrics where plugin = 'agreement' order by trace_id")


def states(store):
    [row] = (row for row in store.plugins() if row["name"] == "agreement")
    return {state: row[state] for state in ("fresh", "stale", "missing", "failed") if row[state]}


@pytest.fixture
def calls():
    return []


@pytest.fixture
def agreeing(opened, url, calls):
    def make(*others, before=lambda traces: None, **more):
        def run(traces):
            calls.append([trace.id for trace in traces])
            before(traces)
            answers = [trace.answer for trace in traces]
            return [[dotstore.Metric("agreement", answers.count(a) / len(answers))] for a in answers]

        return opened(url, dotstore.Analyzer("agreement", "1", run, group_by="problem_key", **more), *others)

    return make


@pytest.fixture
def plugin(tmp_path):
    (path := tmp_path / "agreement.py").write_text(PLUGIN)
    return path


def test_an_ingest_runs_only_the_groups_that_it_touched(agreeing, log, calls, tiny_batches):
    store = agreeing()
    append(log, sample("p", "1"), sample("q", "1"), {"reasoning": "No problem."}, sample("p", "1", model="m"))
    store.ingest(log, **QUICK)
    assert (calls, shares(store)) == ([[1, 4], [2]], [1, 1, 1])
    assert column(store, "select state from plugin_runs where trace_id = 3") == ["skipped"]
    store.ingest(append(log, sample("p", "2"), sample("p", "3")), **QUICK)
    assert (calls[2:], shares(store)) == ([[1, 4, 5, 6]], [0.5, 1, 0.5, 0.25, 0.25])
    assert count(store, "metrics_history") == 2
    store.ingest(log, **QUICK)
    assert not store.analyze(**QUICK).plugins
    assert (len(calls), states(store), count(store, "_touched"), store.check()) == (3, {"fresh": 6}, 0, [])


def test_a_group_is_stale_when_a_member_goes_or_is_regraded(agreeing, log, calls):
    seen = []
    store = agreeing(before=lambda traces: seen.append([(t.correct, t.graded_by) for t in traces]))
    store.ingest(append(log, sample("p", "1"), sample("p", "2"), sample("p", "3"), sample("q", "1")), **QUICK)
    store.delete(3)
    assert states(store) == {"stale": 2, "fresh": 1}
    assert store.analyze(dry_run=True, **QUICK).ran == store.analyze(**QUICK).ran == 2
    assert shares(store) == [0.5, 0.5, 1]
    store.annotate(1, {"correct": True})
    store.analyze(where="id = 2", **QUICK)
    assert (calls[-1], seen[-1]) == ([1, 2], [(True, "annotation"), (None, None)])
    store.ingest(append(log.with_name("graded.jsonl"), sample("q", "1", correct=False)), **QUICK)
    assert (calls[-1], seen[-1][0][0], len(calls)) == ([4], False, 5)


def test_a_new_input_runs_the_group_and_then_what_reads_it(agreeing, log):
    def double(trace):
        return dotstore.Metric("double", 2 * trace.results["agreement"].metric("agreement"))

    def opened_with(version):
        first = dotstore.Analyzer("first", version, lambda trace: None)
        return agreeing(
            first, dotstore.Analyzer("double", "1", double, requires="agreement"), requires="first"
        )

    flags = {"without": "all", "with_": ["double"]}
    store = opened_with("1")
    store.ingest(append(log, sample("p", "1")), **flags)
    store.ingest(append(log.with_name("other.jsonl"), sample("p", "2")), **flags)
    assert column(store, "select value from metrics where name = 'double'") == [1, 1]
    assert opened_with("2").analyze(where="id = 1", **flags).plugins == {
        "first": 1,
        "agreement": 2,
        "double": 2,
    }


def test_a_failure_costs_one_group_and_is_tried_again(agreeing, log):
    store = agreeing(before=lambda traces: 1 / (len(traces) - 2))
    receipt = store.ingest(append(log, sample("p", "1"), sample("p", "2"), sample("q", "1")), **QUICK)
    assert (receipt.failed, states(store)) == (2, {"failed": 2, "fresh": 1})
    assert agreeing().analyze(**QUICK).ran == 2


def test_a_group_that_another_writer_changes_meanwhile_is_run_again(agreeing, opened, url, log, calls):
    def race(traces):
        if len(calls) == 1:
            opened(url).ingest(append(log.with_name("late.jsonl"), sample("p", "2")), without="all")

    store = agreeing(before=race)
    store.ingest(append(log, sample("p", "1")), **QUICK)
    assert (calls, shares(store), count(store, "metrics_history")) == ([[1], [1, 2]], [0.5, 0.5], 0)


def test_an_ingest_that_ended_before_its_groups_leaves_them_to_the_next(agreeing, log):
    def interrupt(traces):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        agreeing(before=interrupt).ingest(append(log, sample("p", "1"), sample("p", "2")), **QUICK)
    store = agreeing()
    assert (count(store), shares(store)) == (2, [])
    assert store.ingest(log, **QUICK).stored == 0
    assert shares(store) == [0.5, 0.5]


@pytest.mark.parametrize("concurrency", [1, 3])
def test_an_opt_in_group_plugin_runs_when_named(agreeing, log, concurrency):
    store = agreeing(default=False, concurrency=concurrency)
    store.ingest(append(log, *(sample(f"p{n // 2}", str(n)) for n in range(8))), without="all")
    assert store.analyze(only=["agreement"]).ran == 8
    assert shares(store) == [0.5] * 8


def test_add_updates_the_siblings(agreeing):
    store = agreeing()
    for answer in "12":
        store.add(dotstore.Trace([dotstore.Node(1, "So.")], problem="p", answer=answer))
    assert shares(store) == [0.5, 0.5]


def test_groups_need_no_store(plugin):
    traces = [dotstore.Trace(problem=problem, answer=answer) for problem, answer in ("p1", "q1", "p2")]
    results = dotstore.run_plugin("agreement", [*traces, "No problem."], plugins=plugin)
    assert [found.metric("agreement") for found in results] == [0.5, 1, 0.5, None]


def test_check_plugin_tries_a_group_of_several():
    first_only = dotstore.Analyzer("first", "1", lambda traces: [[]], group_by="problem_key")
    with pytest.raises(AssertionError, match="1 lists of results for 3 traces"):
        dotstore.check_plugin("first", plugins=[first_only])
    with pytest.raises(ValueError, match="cannot group by correct"):
        dotstore.Analyzer("first", "1", list, group_by="correct")


@pytest.mark.parametrize("jobs", [1, 2])
def test_kills_and_workers_change_no_row(start, opened, url, new_url, plugin, log, jobs):
    append(log, *(sample(f"p{n % 7}", str(n % 3), model=str(n)) for n in range(14)))
    undisturbed = opened(new_url("sqlite"), plugin)
    undisturbed.ingest(log, **QUICK)
    command = ("--plugin", plugin, "ingest", log, *FLAGS, "--jobs", jobs)
    (fuse := plugin.with_name("fuse")).touch()
    start(url, *command).finish(-9)
    fuse.unlink()
    assert tuples(opened(url), "select count(*), (select count(*) from metrics) from traces") == [(14, 0)]
    start(url, *command).finish()
    assert by_digest(opened(url)) == by_digest(undisturbed)
