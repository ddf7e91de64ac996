import json

import pytest

import agent_samples as samples
import dotstore
from agent_samples import OUTPUTS, TASK, THOUGHTS, claude_line, tool_call

QUERIES = (
    """select id, digest, episode, turn, problem, answer, model, created_at, input_tokens, output_tokens,
              node_count, record_hash, cast(meta as text) as meta from traces order by id""",
    "select trace_id, position, name, call_id, result, is_error from tool_calls order by 1, 2",
    "select trace_id, node_id, text, step_type from nodes order by 1, 2",
    "select trace_id, plugin, code from findings order by 1, 2, 3",
    "select trace_id, place from origins order by 1",
    "select count(*) as records from _records",
    "select count(*) as rejects from rejects",
)


def rows(store):
    return [list(store.sql(query)) for query in QUERIES]


@pytest.mark.parametrize("make", samples.LINE_FORMATS)
def test_a_log_read_a_line_at_a_time_gives_the_rows_of_the_whole(store, new_url, dialect, write, make):
    lines = make()
    for end in range(1, len(lines) + 1):
        store.ingest(path := write(lines[:end]))
    with dotstore.open(new_url(dialect)) as whole:
        whole.ingest(path)
        assert rows(store) == rows(whole)
    assert store.check() == []


@pytest.mark.parametrize(
    ("make", "key"), [(samples.gemini_cli, "messages"), (samples.swe_agent, "trajectory")]
)
def test_a_run_that_is_saved_again_as_it_grows_stays_one_episode(scratch_store, write, make, key):
    run = make()
    for end in range(1, len(run[key]) + 1):
        last = {name: value for name, value in run[key][end - 1].items() if name != "toolCalls"}
        scratch_store.ingest(write(run | {key: [*run[key][: end - 1], last]}, "run.json"))
        scratch_store.ingest(write(run | {key: run[key][:end]}, "run.json"))
    [episode] = scratch_store.sql("select turns, tool_calls, failed_calls, output_tokens from episodes")
    assert list(episode.values()) == [3, 2, 1, 90]


def test_a_half_written_turn_keeps_its_id_and_annotations(store, write):
    lines = samples.claude_code()
    store.ingest(write(lines[:5]))
    store.annotate(1, {"note": "a wrong place"}, node_id=1)
    assert [hit["trace_id"] for hit in store.search("attic")] == [1]
    store.ingest(write(lines))
    turn = store.get(1)
    assert ([note.value for note in turn.annotations], turn.tool_calls[0].result) == (
        ["a wrong place"],
        OUTPUTS[0],
    )
    assert [hit["trace_id"] for hit in store.search("attic")] == [1]


def test_a_run_that_goes_on_no_longer_ends_on_a_failure(scratch_store, write):
    lines, ended = samples.claude_code(), "select trace_id from findings where code = 'ends-on-failure'"
    scratch_store.ingest(write(lines[:8]))
    assert len(scratch_store.sql(ended)) == 1
    scratch_store.ingest(write(lines))
    assert len(scratch_store.sql(ended)) == 0


def test_an_earlier_copy_of_a_log_takes_no_result_away(scratch_store, write):
    scratch_store.ingest(write(samples.claude_code()))
    before = rows(scratch_store)[:3]
    scratch_store.ingest(write(samples.claude_code()[:6], "earlier.jsonl"))
    assert rows(scratch_store)[:3] == before


def test_another_run_saved_over_the_first_does_not_replace_it(scratch_store, write):
    for thought in THOUGHTS:
        said = [{"role": "user", "content": TASK}, {"role": "assistant", "content": thought}]
        scratch_store.ingest(write({"id": 1, "messages": said}, "run.json"))
    assert [trace.answer for trace in scratch_store.traces()] == THOUGHTS


@pytest.mark.parametrize("words", [None, "Let me count."])
def test_turns_that_differ_only_in_their_calls_are_two_traces(scratch_store, write, words):
    for place in ("attic", "loft"):
        said = {"role": "assistant", "reasoning_content": words, "tool_calls": [tool_call(None, place)]}
        scratch_store.ingest(
            write([{"messages": [{"role": "user", "content": TASK}, said]}], f"{place}.jsonl")
        )
    assert len(scratch_store.sql("select * from episodes")) == len(scratch_store.ids()) == 2


def test_a_long_prompt_is_stored_once(scratch_store, write):
    prompt = " ".join(f"word{number}" for number in range(20_000))
    lines = [claude_line("user", prompt), *(claude_line("assistant", "Next.", f"m{n}") for n in range(200))]
    scratch_store.ingest(write(lines), without=["all"])
    assert (
        scratch_store.sql("select count(*) as n from traces where problem = :p", {"p": prompt})[0]["n"] == 200
    )
    scratch_store.backup(copy := scratch_store.path.with_name("copy.db"))
    assert copy.stat().st_size < 10 * len(json.dumps(lines))
