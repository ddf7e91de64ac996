import pytest

import dotstore

RECORDS = [
    {"steps": "DEF CAL CAL SYN", "model": "a"},
    {"steps": "HYP BCK HYP", "model": "a"},
    {"steps": "DEF CAL SYN", "model": "b"},
    {"steps": "DEF CAL CAL SYN", "model": "b"},
    {"steps": "DEF CAL CAL SYN", "model": "c"},
]


def ids(rows):
    return [row["trace_id"] for row in rows]


def test_the_nearest_other_traces_come_first_and_ties_go_by_id(fill, store, cli):
    fill(*RECORDS)
    rows = cli.json("similar", 1)
    assert ids(rows) == [4, 5, 3, 2]
    expected = [dotstore.simstruct(store.get(1), store.get(other)).simstruct for other in ids(rows)]
    assert [row["simstruct"] for row in rows] == pytest.approx(expected)
    assert ids(cli.json("similar", store.get(5).digest, "-n", 1)) == [1]
    assert ids(cli.json("similar", 1, "--where", "model like 'b%' -- a comment")) == [4, 3]
    assert cli.json("similar", 1, "--where", "model = 'none'") == []


def test_a_text_is_analysed_under_the_stores_settings_and_not_stored(fill, store, cli, plugin):
    fill(*RECORDS)
    text = "HYP is one idea.\n\nBCK drops it.\n\nHYP is another."
    [row] = dotstore.similar(store, text=text, n=1)
    assert (row["trace_id"], row["steps"]) == (2, 1)
    for encoding in ("utf-8-sig", "utf-16"):
        assert cli.json(
            "--plugin", plugin, "similar", "--file", "-", "-n", 1, input=text.encode(encoding)
        ) == [row]
    assert len(store.ids()) == len(RECORDS)


def test_a_loaded_index_answers_as_the_store_would(fill, store):
    fill(*RECORDS)
    index = dotstore.SignatureIndex.load(store)
    for flags in ({}, {"where": "model = 'b'"}, {"sample": 2}, {"weights": "shape"}):
        assert dotstore.similar(store, 1, index=index, **flags) == dotstore.similar(store, 1, **flags)
    assert index.matrix([2, 1])[0].tolist() == [1, index.scores(1)[1]]
    with pytest.raises(dotstore.NotFoundError, match="trace 9"):
        index.matrix([1, 9])


def test_types_first_met_in_a_later_batch_are_comparable(new_url, fill, plugin):
    with dotstore.open(new_url("sqlite"), plugins=[plugin]) as store:
        fill(*[{"steps": "DEF CAL"}] * 1000, {"steps": "new DEF CAL"}, into=store)
        [row] = dotstore.similar(store, 1001, n=1)
        assert row["simstruct"] == pytest.approx(dotstore.simstruct(store.get(1), store.get(1001)).simstruct)


def test_similar_says_what_it_cannot_use(fill, cli, cycle):
    fill(*RECORDS, cycle)
    assert "left out 1 trace without a signature" in cli("similar", 1).stderr
    assert "trace 6 has no signature" in cli("similar", 6, code=1).stderr
    assert "give one of" in cli("similar", code=2).stderr
    assert "the text is empty" in cli("similar", "--text", " ", code=2).stderr
    assert "not UTF-8" in cli("similar", "--file", "-", input=b"caf\xe9", code=1).stderr
