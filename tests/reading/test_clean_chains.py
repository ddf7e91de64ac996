"""A chain is made without `Trace`'s cleaning, as reading has typed its values already."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dotstore

text = st.text(st.sampled_from("a 1.é\0\r\n\ud800"), max_size=6)
odd = st.sampled_from(
    [2**63, -(2**63) - 1, 1e308, "1e999", "2025-03-14T12:00+02:00", "9999-12-31T23:59-23:00"]
)
cells = st.one_of(text, odd, st.integers(), st.floats(), st.booleans(), st.lists(text, max_size=2))
bodies = st.one_of(
    st.fixed_dictionaries({"steps": st.lists(text, min_size=1, max_size=3), "response": text}),
    st.fixed_dictionaries({"response": text.map("<think>So.</think>{}".format)}),
)


@pytest.mark.slow
@given(bodies, st.dictionaries(st.sampled_from([*dotstore.FIELDS, "other"]), cells))
def test_cleaning_a_chain_that_was_read_changes_nothing(tmp_path, body, fields):
    path = tmp_path / "log.jsonl"
    path.write_text(json.dumps({"problem": "Why?", **fields, **body}) + "\n")
    [trace] = dotstore.read(path)
    assert repr(replace(trace)) == repr(trace)
