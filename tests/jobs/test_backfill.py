import pytest

import dotstore
from jobs.logs import chains, write
from jobs.rows import by_digest, column, count, exactly, tuples, value

pytestmark = pytest.mark.usefixtures("tiny_batches")


def size(version="1", fails=lambda trace: False, **more):
    def run(trace, scale):
        if fails(trace):
            raise RuntimeError("broken")
        return dotstore.Metric("size", int(version) * scale)

    return dotstore.Analyzer("size", version, run, options={"scale": 1}, **more)


DOUBLE = dotstore.Analyzer(
    "double", "1", lambda t: dotstore.Metric("double", 2 * t.results["size"].metric("size")), requires="size"
)


@pytest.fixture(autouse=True)
def five_traces(store, log):
    store.ingest(write(log, chains(5)), classifier="rules")


def states(store, name):
    [row] = [row for row in store.plugins() if row["name"] == name]
    return {state: row[state] for state in ("fresh", "stale", "missing", "failed") if row[state]}


def values(store, plugin):
    return column(store, f"select value from metrics where plugin = '{plugin}' order by trace_id")


def test_nothing_runs_on_a_fresh_store(cli):
    assert cli.json("analyze") == {"ran": 0, "failed": 0, "skipped": 0}


def test_a_new_plugin_version_or_option_runs_it_and_its_dependents(url, opened):
    store = opened(url, size(), DOUBLE)
    assert states(store, "size") == {"missing": 5}
    assert store.analyze().plugins == {"size": 5, "double": 5}
    store = opened(url, size("2"), DOUBLE)
    assert states(store, "size") == states(store, "double") == {"stale": 5}
    assert store.analyze().plugins == {"size": 5, "double": 5}
    assert store.analyze(options={"size.scale": 10}).plugins == {"size": 5, "double": 5}
    assert store.analyze().plugins == {}
    assert (values(store, "double"), states(store, "double")) == ([40] * 5, {"fresh": 5})
    history = "select version, value from metrics_history where plugin = 'size' and trace_id = 1 order by 2"
    assert tuples(store, history) == [("1", 1), ("2", 2)]
    assert count(store, "plugin_runs_history") == 20


def test_where_sample_only_force_and_dry_run_narrow_it(url, opened):
    store = opened(url, size(), DOUBLE)
    before = exactly(store)
    assert store.analyze(dry_run=True, options={"size.scale": 3}).plugins == {"size": 5, "double": 5}
    assert exactly(store) == before
    assert store.analyze(where="id <= 2", only=["size"]).plugins == {"size": 2}
    assert states(store, "size") == {"fresh": 2, "missing": 3}
    assert store.analyze(where="id >= 2", only=["double"]).plugins == {"size": 3, "double": 4}
    assert store.analyze().plugins == {"double": 1}
    assert store.analyze(only=["double"], force=True, sample=2).plugins == {"double": 2}
    assert column(store, "select trace_id from metrics_history order by 1") == store.ids(sample=2)
    assert values(store, "double") == [2] * 5


def test_a_failed_new_version_loses_nothing_and_piles_nothing_up(url, opened):
    opened(url, size(), DOUBLE).analyze()
    store = opened(url, size("2", fails=lambda trace: trace.id > 3), DOUBLE)
    assert store.analyze().counts() == {"ran": 6, "failed": 2, "skipped": 0}
    kept = count(store, "plugin_runs_history")
    assert store.analyze().counts() == {"ran": 0, "failed": 2, "skipped": 0}
    assert count(store, "plugin_runs_history") == kept
    assert (values(store, "double"), states(store, "size")) == ([4, 4, 4, 2, 2], {"fresh": 3, "failed": 2})
    assert opened(url, size("2"), DOUBLE).analyze().plugins == {"size": 2, "double": 2}
    assert column(store, "select version from metrics_history where plugin = 'size'") == ["1"] * 5


def test_what_was_skipped_for_a_failure_runs_once_that_is_mended(url, opened):
    assert opened(url, size(fails=bool), DOUBLE).analyze().counts() == {"ran": 0, "failed": 5, "skipped": 5}
    assert opened(url, size(), DOUBLE).analyze().counts() == {"ran": 10, "failed": 0, "skipped": 0}


@pytest.mark.parametrize("default", [True, False])
def test_traces_that_always_fail_do_not_keep_the_rest_from_their_turn(url, opened, default):
    store = opened(url, size(fails=lambda trace: trace.id <= 2, default=default))
    [warning] = store.analyze(only=["size"], max_failures=2).warnings
    assert "--max-failures" in warning and states(store, "size")["missing"] >= 2
    store.analyze(only=["size"], max_failures=2)
    assert states(store, "size") == {"fresh": 3, "failed": 2}


def test_results_stay_when_their_plugin_is_not_loaded(url, opened, store):
    opened(url, size(), DOUBLE).analyze()
    store.analyze(force=True)
    assert values(store, "double") == [2] * 5
    assert [row["kind"] for row in store.plugins() if row["name"] == "size"] == ["not loaded"]


def test_a_new_validator_changes_valid_and_status_both_ways(url, opened, store):
    strict = [dotstore.Finding("bad", "Bad.", severity="error"), dotstore.Status(1, "invalidated")]
    for version, results in (("1", strict), ("2", [])):
        opened(url, dotstore.Validator("picky", version, lambda _, results=results: results)).analyze()
        assert value(store, "select distinct valid from traces") == (not results)
        assert count(store, "nodes where status = 'invalidated'") == 5 * bool(results)
        assert store.check() == []


def test_switching_classifier_gives_what_ingesting_with_it_would(url, opened, new_url, log):
    own = dotstore.Classifier("own", "1", lambda trace: [dotstore.Label(n.id, "VER") for n in trace.nodes])

    def in_force(store):
        rows = by_digest(store)
        return [rows[table] for table in ("traces", "nodes", "edges", "signatures", "metrics")]

    store, fresh = opened(url, own), opened(new_url("sqlite"), own)
    before = in_force(store)
    fresh.ingest(log, classifier="own")
    assert {"own", "signature"} <= store.analyze(classifier="own").plugins.keys()
    assert in_force(store) == in_force(fresh) != before
    assert "rules" not in store.analyze(classifier="rules").plugins
    assert in_force(store) == before


def test_a_trace_that_is_deleted_or_rebuilt_meanwhile_gets_no_results(url, opened, store, log):
    def run(trace):
        if trace.id == 1:
            store.delete(1)
            store.ingest(log, set={"seed": 1}, replace=True)
        return dotstore.Metric("late", 1)

    opened(url, dotstore.Analyzer("late", "1", run)).analyze(where="id <= 3")
    assert values(store, "late") == store.check() == []


def test_two_jobs_give_the_same_rows_as_one(start, store, url, new_url, opened):
    store.copy(serial := new_url("sqlite"))
    opened(serial).analyze(classifier="hybrid")
    start(url, "analyze", "--classifier", "hybrid", "--jobs", 2).finish()
    assert by_digest(store) == by_digest(opened(serial))


def test_among_many_traces_just_those_that_are_due_are_found(opened, new_url, dialect, log):
    url = new_url(dialect)

    def counting(version):
        return dotstore.Analyzer("count", version, lambda trace: None, uses="annotations")

    store = opened(url, counting("1"))
    store.ingest(write(log, chains(8)), without="all", with_=["count"])
    store.ingest(write(log.with_name("bare.jsonl"), chains(8, 10)), without="all")
    store.annotate(3, {"remark": "Odd."})
    assert store.analyze(only=["count"]).ran == 3
    assert store.analyze(only=["count"]).ran == 0
    assert opened(url, counting("2")).analyze(only=["count"], where="id > 4").ran == 6
    assert column(store, "select version from plugin_runs order by trace_id") == [*"1111222222"]
    store.delete(where="id > 0")
    assert count(store, "_runs") == count(store, "_run_sets") == 0
