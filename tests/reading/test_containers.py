import bz2
import csv
import gzip
import io
import json
import lzma
import tracemalloc
from contextlib import closing

import pyarrow
import pyarrow.parquet
import pytest
import yaml
import zstandard

import dotstore
from reading_samples import STEPS, TAGGED, archive, chunk, events, row, steps

ROWS = [
    row(1, question='Is "café", say, 5 €?', temperature=0.7, correct=True),
    row(2, temperature=1.125, correct=False),
    row(2, temperature=1.125, correct=False),
]
LINES = "".join(f"{json.dumps(record, ensure_ascii=False)}\n" for record in ROWS)


def table(delimiter=",", rows=ROWS, end="\n", **options):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), delimiter=delimiter, lineterminator=end, **options)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def parquet():
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), buffer)
    return buffer.getvalue()


GERMAN = [
    {
        **r,
        "temperature": str(r["temperature"]).replace(".", ","),
        "correct": "WAHR" if r["correct"] else "FALSCH",
    }
    for r in ROWS
]
SAVED_AS = {
    "lines.json": LINES,
    "lines.txt": LINES,
    "mark.jsonl": "\ufeff" + LINES,
    "crlf.jsonl": LINES.replace("\n", "\r\n"),
    "blank-lines.jsonl": "\n" + LINES.replace("\n", "\n\n \n\n"),
    "comment.jsonl": "# the first run\n" + LINES,
    "commas.jsonl": LINES.replace("\n", ",\n"),
    "no-newlines.jsonl": LINES.replace("\n", ""),
    "utf-16.jsonl": LINES.encode("utf-16"),
    "utf-16-no-mark.jsonl": LINES.encode("utf-16-be"),
    "utf-32.jsonl": LINES.encode("utf-32"),
    "windows.jsonl": LINES.encode("cp1252"),
    "log.jsonl.gz": gzip.compress(LINES.encode()),
    "gzip-unnamed": gzip.compress(json.dumps(ROWS).encode("utf-16")),
    "log.jsonl.bz2": bz2.compress(LINES.encode()),
    "log.jsonl.xz": lzma.compress(LINES.encode()),
    "log.jsonl.zst": zstandard.compress(LINES.encode()),
    "log.zip": archive({"logs/a.jsonl": LINES.encode(), "README": b"About these logs."}),
    "array.json": json.dumps(ROWS),
    "indented.json": json.dumps(ROWS, indent=2).replace("\n", "\r\n"),
    "documents.json": "\n".join(json.dumps(record, indent=1) for record in ROWS),
    "wrapped.json": json.dumps({"results": ROWS}, indent=1),
    "wrapped-deep.json": json.dumps({"eval": {"graded": ROWS}}),
    "by-column.json": json.dumps({name: dict(enumerate(r[name] for r in ROWS)) for name in ROWS[0]}),
    "split.json": json.dumps({"columns": list(ROWS[0]), "data": [list(r.values()) for r in ROWS]}),
    "log.yaml": yaml.safe_dump(ROWS),
    "yaml-unnamed": yaml.safe_dump_all(ROWS),
    "log.parquet": parquet(),
    "log.csv": table(),
    "csv.txt": table(),
    "log.tsv": table("\t"),
    "pipes.csv": table("|"),
    "quoted.csv": table(quoting=csv.QUOTE_ALL),
    "crlf.csv": table().replace("\n", "\r\n"),
    "cr.csv": table(end="\r", quoting=csv.QUOTE_ALL),
    "excel.txt": table("\t", end="\r\n").encode("utf-16"),
    "german.csv": table(";", GERMAN).encode("cp1252"),
    "declared.csv": "sep=;\n" + table(";", GERMAN),
    "title.csv": "Results of the first run\n\n" + table(),
    "padded-title.csv": "Results,,,\nExported by,the team,,\n,,,\n" + table() + ",,,\nTotal,,2.95,1\n",
    "joined.csv": table(rows=ROWS[:1]) + table(rows=ROWS[1:]),
    "capitals.csv": table().replace("question,response,temperature", " Question ,RESPONSE,Temperature"),
    "log.csv.gz": gzip.compress(table().encode()),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_the_same_rows_are_the_same_traces_however_they_are_saved(read, name):
    clean, saved = read(LINES, "clean.jsonl"), read(SAVED_AS[name], name)
    assert saved == clean
    assert [trace.digest for trace in saved] == [trace.digest for trace in clean]
    assert len({trace.digest for trace in saved}) == 3


@pytest.mark.parametrize(
    "name", ["lines.json", "array.json", "log.csv", "log.parquet", "gzip-unnamed", "log.zip"]
)
def test_standard_input_is_read_by_content(cli, name):
    assert cli.json("ingest", "-", input=SAVED_AS[name])["stored"] == 3


@pytest.mark.parametrize(
    "text",
    [
        "First, add the tens.\nThen, add the ones.\n",
        "Thought: add the tens.\nAction: add the ones.\n",
        "step: add the tens.\nnext: add the ones.\n",
        "[ ] Add the tens.\n[ ] Add the ones.\n",
        "[1] Add the tens.\n[2] Add the ones.\n",
        "{x} is the tens.\n{y} is the ones.\n",
        "| question | response |\n|---|---|\n| tens | ones |\n",
    ],
)
def test_prose_is_not_taken_for_a_table_or_a_document(read, text):
    [trace] = read(text, "completion")
    assert "".join("".join(steps(trace)).split()) == "".join(text.split())


def test_another_encoding_is_refused_until_it_is_named(ingest, read):
    data = "question,response\nСколько будет дважды два?,Дважды два будет четыре.\n".encode("cp1251")
    assert "--encoding" in ingest(data, "log.csv").rejects[0]
    assert steps(read(data, "log.csv", encoding="cp1251")[0]) == ["Дважды два будет четыре."]


DAMAGE = {
    "a bad token": lambda text: text.replace('"Question 2?"', "Question"),
    "a lost quote": lambda text: text.replace('"Question 2?"', '"Question 2?'),
    "a lost brace": lambda text: text.replace('"end": 2}', '"end": 2').replace('"end": 2\n', '"end": [2\n'),
    "a bad escape": lambda text: text.replace("Question 2", "Question \\q"),
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("wrap", [list, lambda rows: {"results": rows, "model": "wren"}])
def test_damage_in_one_item_of_a_document_costs_only_that_item(ingest, scratch_store, wrap, indent, damage):
    text = json.dumps(wrap([row(number, end=number) for number in range(5)]), indent=indent)
    assert ingest(DAMAGE[damage](text), "log.json").rejected == 1
    problems = [found["problem"] for found in scratch_store.sql("select problem from traces order by id")]
    assert problems == [f"Question {number}?" for number in (0, 1, 3, 4)]


@pytest.mark.slow
@pytest.mark.parametrize("wrap", [list, lambda rows: {"results": rows}])
def test_a_document_that_was_cut_short_gives_its_whole_items(ingest, wrap):
    receipt = ingest(json.dumps(wrap([row(number) for number in range(3)]))[:-20], "log.json")
    assert (receipt.stored, receipt.rejected) == (2, 1)
    assert "stops part-way" in receipt.rejects[0]


def test_a_gzip_file_that_was_cut_short_gives_what_it_has(ingest):
    data = gzip.compress("".join(f"{json.dumps(row(number**7))}\n" for number in range(50)).encode())
    receipt = ingest(data[:-60], "log.jsonl.gz")
    assert 30 < receipt.stored < 50
    assert "cut short" in receipt.rejects[-1]


def test_lines_that_are_no_records_are_each_rejected(ingest):
    receipt = ingest('{"torn\n' + LINES + 'Traceback\n42\n"words"\n[1]\n{}\nnull\n')
    assert (receipt.stored, receipt.rejected) == (3, 7)


def test_a_line_of_binary_noise_costs_only_itself(ingest):
    receipt = ingest(bytes(range(14, 256)) + b"\n" + LINES.encode())
    assert (receipt.stored, receipt.rejected) == (3, 1)


def test_following_takes_a_whole_object_with_no_newline_and_waits_for_half_of_one(
    write, tmp_path, scratch_store
):
    write(json.dumps(row(1)), "whole.json")
    write(json.dumps(row(2))[:30], "half.json")
    write(LINES + '{"question": "Wh', "growing.jsonl")
    write(events(chunk({"content": "Still going"})), "streaming.sse")
    with closing(scratch_store.follow(tmp_path)) as receipts:
        receipt = next(receipts)
    assert (receipt.stored, receipt.rejected) == (4, 0)


def test_a_csv_row_with_bad_quotes_or_cells_is_rejected_not_misread(ingest):
    receipt = ingest(
        'question,response\nA?,One.\nB?,Two, three.\nC?,"Say "four" now."\nD?,Five.\nE?,"Six', "log.csv"
    )
    assert (receipt.stored, [reject.split(": ")[1] for reject in receipt.rejects]) == (
        2,
        ["line 3", "line 4", "line 6"],
    )


@pytest.mark.slow
@pytest.mark.parametrize("wrap", [list, lambda rows: {"results": rows, "model": "wren"}])
def test_a_large_document_is_streamed(write, wrap):
    path = write(json.dumps(wrap([row(number, notes="x" * 50_000) for number in range(1200)])), "log.json")
    tracemalloc.start()
    try:
        models = [trace.model for trace in dotstore.read(path)]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert models == [None if wrap is list else "wren"] * 1200
    assert peak < path.stat().st_size * 0.8


def test_yes_and_no_in_yaml_are_text(read):
    [trace] = read(f"question: Is it?\nreasoning: {json.dumps(TAGGED)}\nexpected: no\n", "log.yaml")
    assert (steps(trace), trace.expected) == (STEPS, "no")


def test_a_two_digit_year_is_from_1969_to_2068(read):
    traces = read([row(date="12/31/99"), row(date="31 Dec 68"), row(date="31.12.69")])
    assert [trace.created_at.year for trace in traces] == [1999, 2068, 1969]


@pytest.mark.parametrize("partial", ["March 2025", "14 March", "12:30", "Friday", "14 March 12:30"])
def test_a_partial_date_is_not_filled_in(read, partial):
    with pytest.warns(dotstore.DotstoreWarning, match="created_at"):
        assert read([row(created_at=partial)])[0].created_at is None


@pytest.mark.parametrize(
    "written", ["12:30", "1.10", "010", "0x1F", "1_000", "+5", ".inf", "2025-03-14 12:30:00"]
)
def test_an_unquoted_yaml_answer_is_kept_as_written(read, written):
    text = f"- response: So.\n  final_answer: {written}\n  expected: {written}\n  top_p: 0.90\n"
    [trace] = read(text, "log.yaml")
    assert (trace.answer, trace.expected, trace.meta["top_p"]) == (written, written, 0.9)


@pytest.mark.slow
@pytest.mark.parametrize("closing", ['The board is 12"', 'A 12" board.', "No quote."])
def test_a_stray_quote_does_not_join_the_rows_of_a_tsv(store, write, closing):
    answers = ["Fine.", '"Well, he began.', "Second.", closing, "Last."]
    text = "question\tresponse\n" + "".join(f"q{n}\t{answer}\n" for n, answer in enumerate(answers))
    receipt = store.ingest(write(text, "log.tsv"))
    rows = store.sql("select answer, place from traces order by id")
    assert list(rows) == [{"answer": answer, "place": f"line {n}"} for n, answer in enumerate(answers, 2)]
    assert "lines 3 to" in receipt.warnings[0]


def test_a_quoted_tsv_cell_may_hold_lines_and_tabs(read):
    [trace] = read('question\tresponse\nq\t"def f():\n\treturn 1"\n', "log.tsv")
    assert trace.answer == "def f():\n\treturn 1"


def test_an_unclosed_quote_says_how_many_lines_it_took(ingest):
    receipt = ingest('question,response\nA?,One.\nB?,"Two.\n' + "C?,Three.\n" * 997, "log.csv")
    assert "all 998 lines from 3 to 1000" in receipt.rejects[0]


@pytest.mark.parametrize(
    ("columns", "hint"),
    [
        ({"timestamp": "Fri, 14 Mar 2025 12:30:00 GMT", "uid": "9f8e7d6c" * 8}, "none holds prose"),
        ({"uid": "9f8e7d6c" * 8, "said": "It is four."}, "--map reasoning=said"),
        ({"system": "You are a careful and helpful model.", "said": "2 + 2"}, "--map reasoning=said"),
    ],
)
def test_only_a_column_of_prose_is_suggested(ingest, columns, hint):
    assert hint in ingest([{"question": "Two and two?", **columns}]).rejects[0]
