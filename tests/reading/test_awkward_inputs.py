"""Faults that have been reported against other tools, each on both databases."""

import json
from datetime import UTC, datetime

import pytest

from reading_samples import (
    ASKED,
    QUESTION,
    STEPS,
    TAGGED,
    THOUGHT,
    chat,
    chunk,
    events,
    lm_eval_line,
    row,
    steps,
)


def stored(store, path, rejected=0):
    receipt = store.ingest(path)
    assert (receipt.rejected, receipt.failed) == (rejected, 0), receipt
    return [store.get(found["id"]) for found in store.sql("select id from traces order by id")]


def test_every_way_of_marking_reasoning_gives_the_same_steps_and_answer(store, write):
    first, second = STEPS
    replies = [
        f"{THOUGHT}\n</think>\n77",
        f"<think>{first}\n<think>{second}</think>\n</think>77",
        f"<think>{first}</think>\n<think>{second}</think>\n<answer>77</answer>",
        *(f"<{tag}>{THOUGHT}</{tag}>77" for tag in ("thinking", "reasoning", "thought", "seed:think")),
        f"[THINK]{THOUGHT}[/THINK]77",
        f"◁think▷{THOUGHT}◁/think▷77",
        f"<|begin_of_thought|>{THOUGHT}<|end_of_thought|><|begin_of_solution|>77<|end_of_solution|>",
    ]
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": THOUGHT}]},
        {"type": "text", "text": "77"},
    ]
    records = [
        *(row(response=reply) for reply in replies),
        chat({"reasoning_content": THOUGHT, "content": "77"}),
        chat({"reasoning": THOUGHT, "content": "77"}),
        chat({"reasoning": THOUGHT, "reasoning_content": THOUGHT, "content": TAGGED}),
        chat({"content": parts}),
    ]
    found = [(steps(trace), trace.answer, trace.reasoning_from) for trace in stored(store, write(records))]
    assert found == [(STEPS, "77", "thinking")] * len(records)


def test_a_reply_with_no_marked_reasoning_is_the_reasoning(store, write, tmp_path):
    write(THOUGHT, "a.txt")
    write([row(response=f"<think>\n\n</think>\n{THOUGHT}"), lm_eval_line()], "b.jsonl")
    assert [(steps(trace), trace.reasoning_from) for trace in stored(store, tmp_path)] == [
        (STEPS, "reply")
    ] * 3


def test_reasoning_that_was_cut_off_has_no_answer(store, write):
    [trace] = stored(store, write(chat({"content": f"<think>\n{THOUGHT}"}), "log.json"))
    assert (steps(trace), trace.answer) == (STEPS, None)


def test_a_quoted_tag_does_not_end_the_reasoning(store, write):
    [trace] = stored(store, write([row(response="<think>It ends at `</think>` always.</think>Yes")]))
    assert (steps(trace), trace.answer) == (["It ends at `</think>` always."], "Yes")


def test_characters_that_no_database_holds_are_replaced(store, write):
    [trace] = stored(
        store, write([row(question="a\0b", response="<think>c\0d e\ud83cf 🦉</think>\udc00", note="\0")])
    )
    assert (trace.problem, steps(trace), trace.answer) == ("a�b", ["c�d e�f 🦉"], "�")
    assert trace.meta == {"note": "�"}


def test_unicode_line_separators_do_not_end_a_record(store, write):
    text = json.dumps(row(response="<think>oak\u2028ash\u2029elm\x85fir</think>4"), ensure_ascii=False)
    [trace] = stored(store, write(text + "\n"))
    assert " ".join(steps(trace)).split() == ["oak", "ash", "elm", "fir"]


def test_a_stream_is_one_trace_however_it_was_cut_or_repeated(store, write, tmp_path):
    write(events(*(chunk({"content": TAGGED[at : at + 3]}) for at in range(0, len(TAGGED), 3))), "a.sse")
    twice = [chunk({"reasoning": piece, "reasoning_content": piece}) for piece in (THOUGHT[:5], THOUGHT[5:])]
    write(events(*twice, chunk({"content": "77"}, "stop")), "b.sse")
    assert [(steps(trace), trace.answer) for trace in stored(store, tmp_path)] == [(STEPS, "77")] * 2


def test_nan_and_infinity_are_null(store, write):
    [trace] = stored(store, write([row(temperature=float("nan"), extra={"low": float("-inf")})]))
    assert (trace.temperature, trace.meta) == (None, {"extra": {"low": None}})


def test_epoch_times_in_any_unit_are_the_same_time(store, write):
    traces = stored(store, write([chat(created=1735732800 * 1000**power, id=power) for power in range(4)]))
    assert [trace.created_at for trace in traces] == [datetime(2025, 1, 1, 12, tzinfo=UTC)] * 4


@pytest.mark.parametrize("name", ["log.jsonl", "log.json"])
def test_big_integer_ids_keep_every_digit(store, write, name):
    ids = [2**53 + 1, 10**30 + 7]
    traces = stored(store, write([row(problem_id=number) for number in ids], name))
    assert [trace.problem_id for trace in traces] == list(map(str, ids))


def test_a_byte_order_mark_is_no_part_of_the_first_column(store, write):
    [trace] = stored(store, write(f'\ufeffquestion,response\n{QUESTION},"{TAGGED}"\n', "log.csv"))
    assert (trace.problem, steps(trace)) == (QUESTION, STEPS)


def test_a_half_written_last_line_costs_only_itself(store, write):
    torn = json.dumps(row(2))[:50]
    assert len(stored(store, write(f"{json.dumps(row(1))}\n{torn}"), rejected=1)) == 1
    assert store.sql("select place, text from rejects") == [{"place": "line 2", "text": torn}]


@pytest.mark.slow
def test_messages_written_as_json_inside_json_are_decoded(store, write):
    record = {"input": json.dumps(ASKED), "output": json.dumps({"role": "assistant", "content": TAGGED})}
    [trace] = stored(store, write([record]))
    assert (trace.problem, steps(trace), trace.answer) == (QUESTION, STEPS, "77")


@pytest.mark.slow
def test_five_megabytes_of_reasoning_are_stored_whole(store, write):
    paragraphs = [f"Part {number} {'goes on and ' * 420}ends." for number in range(1000)]
    [trace] = stored(store, write([row(response="<think>{}</think>77".format("\n\n".join(paragraphs)))]))
    assert (" ".join(steps(trace)), trace.answer) == (" ".join(paragraphs), "77")


@pytest.mark.slow
def test_ten_thousand_paragraphs_are_stored_in_order(store, write):
    paragraphs = [f"{number}. Count it." for number in range(1, 10_001)]
    [trace] = stored(store, write([row(response="<think>{}</think>77".format("\n\n".join(paragraphs)))]))
    assert " ".join(steps(trace)) == " ".join(paragraphs)


def test_a_very_long_csv_cell_is_read(store, write):
    long = "word " * 60_000 + "end."
    text = f'question,response\nA?,One.\nB?,"<think>{long}</think>77"\nC?,Three.\n'
    assert [" ".join(steps(trace)) for trace in stored(store, write(text, "log.csv"))] == [
        "One.",
        long,
        "Three.",
    ]
