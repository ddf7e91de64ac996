import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotstore import split_reasoning


@pytest.mark.parametrize(
    ("text", "reasoning", "answer"),
    [
        ("Just working.", None, "Just working."),
        ("<think>A</think>B", "A", "B"),
        ("<think> A </think> <answer> B </answer>", "A", "B"),
        ("<THINKING>A</THINKING>B<|im_end|>", "A", "B"),
        ("A\n</think>\nB", "A", "B"),
        ("<think>\nA", "A", None),
        ("<think>\nA,<think>\nB", "A,\n\nB", None),
        ("<think>A<answer>B</answer>", "A", "B"),
        ("<think>A</think><answer>B", "A", "B"),
        ("<think>\n\n</think>B", None, "B"),
        ("<think>A</think><think>B</think>C", "A\n\nB", "C"),
        ("<think>A\n<think>B</think>\nC</think>D", "A\n\nB\n\nC", "D"),
        ("<think>\n<think>\nA</think>B", "A", "B"),
        ("A\n</think>\nB\n</think>\nC", "A\n\nB", "C"),
        ("Sure. <think> A </think> B", "A", "Sure.\n\nB"),
        ("<think>A `</think>` B</think>C", "A `</think>` B", "C"),
        ('<think>A "</think>" B</think>C', 'A "</think>" B', "C"),
        ("<think>A\n```\n</think>\n```\nB</think>C", "A\n```\n</think>\n```\nB", "C"),
        ("<think>A\n```py\nB\n</think>\n```py\nC\n```", "A\n```py\nB", "```py\nC\n```"),
        ("<think>A stray ` mark.</think>Use `x`.", "A stray ` mark.", "Use `x`."),
        ("<think>Use <think> and </think> tags.</think>B", "Use <think> and </think> tags.", "B"),
        ("<think>The <think> tag opens it.</think>B", "The <think> tag opens it.", "B"),
        ("<think>A</think>It writes <think>...</think> first.", "A", "It writes <think>...</think> first."),
        ("The <think> tag opens it.", None, "The <think> tag opens it."),
        ("<think>A <reasoning>B</reasoning></think>C", "A <reasoning>B</reasoning>", "C"),
        ("<|channel>thought\nA<channel|>B", "A", "B"),
        ("<|START_THINKING|>A<|END_THINKING|><|START_RESPONSE|>B<|END_RESPONSE|>", "A", "B"),
        ("<think>A</think>So: <answer>B</answer>", "A", "So: <answer>B</answer>"),
    ],
)
def test_reasoning_is_told_from_the_answer(text, reasoning, answer):
    assert split_reasoning(text) == (reasoning, answer)


TAGS = ["<think>", "</think>", "[THINK]", "[/THINK]", "<answer>", "</answer>", "`", "```", "\n", " ", '"']


@given(st.lists(st.sampled_from([*TAGS, "7", "7"]), max_size=20))
def test_no_arrangement_of_tags_loses_or_repeats_text(pieces):
    text = "".join(pieces)
    assert "".join(part or "" for part in split_reasoning(text)).count("7") == text.count("7")
