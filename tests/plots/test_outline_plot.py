import pytest

import dotstore
from outline_samples import DECLARED, chain


def test_each_trace_is_a_bar_of_its_segments_with_a_dot_at_each_answer(url, opened):
    store = opened(url, DECLARED)
    for model, size in (("a", 9), ("a", 4), ("b", 5)):
        meta = {"segments": [(1, 2, "setup"), (3, size, "attempt", "kept")], "candidates": [(size, "7")]}
        store.add(chain(["A step."] * size, model=model, meta=meta))
    first, second = dotstore.plot("outlines", store).axes
    assert (first.get_title(), second.get_title()) == ("a (2)", "b (1)")
    assert [text.get_text() for text in first.get_yticklabels()] == ["2", "1"]
    bars, dots = first.collections
    assert [tuple(path.get_extents().intervalx) for path in bars.get_paths()] == [
        (0, 2),
        (2, 4),
        (0, 2),
        (2, 9),
    ]
    assert dots.get_offsets().tolist() == [[3.5, 0], [8.5, 1]]


def test_without_outlines_there_is_nothing_to_plot(url, opened):
    store = opened(url, DECLARED)
    store.add(chain(["A step."]))
    with pytest.raises(dotstore.NotFoundError, match="no chosen trace has an outline"):
        dotstore.plot("outlines", store)
