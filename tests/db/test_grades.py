"""Whose grade is in force, and the other additions to a trace."""

import pytest

import dotstore
from dotstore import Analyzer, Candidate, Grade, Node, Segment, ToolCall, Trace


def grader(name, grade, version="1", **more):
    return Analyzer(name, version, lambda trace: grade, **more)


def in_force(store):
    [row] = store.sql("select correct, graded_by, final_answer from traces")
    trace = store.get(1)
    assert (trace.correct, trace.graded_by, trace.final_answer) == tuple(row.values())
    return tuple(row.values())


def test_a_judge_stands_before_the_built_in_and_an_annotation_before_both(url):
    plugins = [grader("grade", Grade(False, "4", "number")), grader("judge", Grade(True), default=False)]
    with dotstore.open(url, plugins=plugins) as store:
        store.add("It is 4.")
        assert in_force(store) == (False, "grade", "4")
        store.analyze(only=["judge"])
        assert in_force(store) == (True, "judge", "4")
        store.annotate(1, {"correct": False})
        assert in_force(store) == (False, "annotation", "4")
        assert next(store.traces(as_logged=True)).correct is None


def test_the_log_stands_before_a_plugin_whose_grade_is_kept(url):
    with dotstore.open(url, plugins=[grader("grade", Grade(False, "4"))]) as store:
        store.add(Trace([Node(1, "It is 4.")], correct=True))
        assert in_force(store) == (True, "log", "4")
        assert store.sql("select plugin, correct from grades") == [{"plugin": "grade", "correct": False}]


def test_a_plugins_grade_never_passes_for_the_logs(url):
    trace = Trace([Node(1, "It is 4.")])
    with dotstore.open(url, plugins=[grader("grade", Grade(True, "4"))]) as store:
        stored = store.get(store.add(trace))
        assert stored.correct and stored == trace and "correct" not in dotstore.to_native(stored)
        assert store.get(store.add(stored)).graded_by == "grade"


@pytest.mark.slow
def test_a_grade_goes_when_its_plugin_can_no_longer_tell(url):
    with dotstore.open(url, plugins=[grader("grade", Grade(True, "4"))]) as store:
        store.add("It is 4.")
    with dotstore.open(url, plugins=[grader("grade", Grade(None), version="2")]) as store:
        store.analyze(only=["grade"])
        assert in_force(store) == (None, None, None)
        assert store.sql("select correct, version from grades_history") == [{"correct": True, "version": "1"}]


def test_a_plugin_sees_a_grade_only_if_it_asks_for_it():
    def look(trace):
        return dotstore.Artifact("seen", [trace.correct, trace.final_answer])

    plugins = [
        grader("grade", Grade(True, "4")),
        Analyzer("asks", "1", look, requires="grade"),
        Analyzer("z", "1", look),
    ]
    results = dotstore.analyze("It is 4.", plugins=plugins).results
    assert (results["asks"].artifact("seen"), results["z"].artifact("seen")) == ([True, "4"], [None, None])


def test_segments_and_candidates_are_stored(url):
    given = (Segment(1, 1, "setup"), Segment(2, 2, "attempt", "kept")), (Candidate(2, "4", True),)
    with dotstore.open(url, plugins=[grader("mine", [*given[0], *given[1]])]) as store:
        results = store.get(store.add(["Add.", "It is 4."])).results["mine"]
        assert (results.segments, results.candidates) == given
        query = "select first_node, last_node from segments where plugin = 'mine' and position = 1"
        assert store.sql(query) == [{"first_node": 2, "last_node": 2}]


@pytest.mark.slow
def test_tool_calls_are_stored_copied_and_deleted(store, new_url):
    calls = (ToolCall("ls", {"path": "."}, "a\0", False, "c1"), ToolCall("stop"))
    store.add(Trace([Node(1, "Look.")], tool_calls=calls))
    store.copy(copy := new_url("sqlite"))
    with dotstore.open(copy) as copied:
        assert copied.get(1).tool_calls == store.get(1).tool_calls == calls
    assert store.sql("select arguments, is_error from tool_calls order by position") == [
        {"arguments": {"path": "."}, "is_error": False},
        {"arguments": None, "is_error": None},
    ]
    store.delete(1)
    assert store.sql("select * from tool_calls") == []


@pytest.mark.slow
def test_a_long_prompt_is_kept_once_and_goes_with_its_last_trace(store):
    prompt = "Mend the test. " * 500
    for _ in range(2):
        store.add(Trace([Node(1, "Look.")], problem=prompt))
    assert store.sql("select problem from traces") == [{"problem": prompt}] * 2
    assert store.sql("select problem from _traces") == [{"problem": None}] * 2
    store.delete(1)
    assert (store.get(2).problem, store.check()) == (prompt, [])
    store.delete(2)
    assert store.sql("select * from _problems") == []


@pytest.mark.parametrize("problem", ["Add.", "Add these numbers.\n" * 5000])
def test_a_traces_repr_is_one_short_line(problem):
    shown = repr(Trace([Node(n, "A step. " * 99) for n in range(500)], problem=problem, model="m" * 999))
    assert "nodes=500" in shown and len(shown) < 200 and "\n" not in shown
