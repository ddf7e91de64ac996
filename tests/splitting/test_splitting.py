import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotstore.splitting.steps import split_steps


def texts(text):
    return [step for _, step in split_steps(text)]


@pytest.mark.parametrize(
    "steps",
    [
        ["Let x be the unknown.", "We calculate 2x + 3 = 11.", "Subtract 3: 2x = 8.", "Therefore, x = 4."],
        ["Is it 3.14?", "No.", "A is larger!", "Try again."],
        ["It costs $5 and $6.", "Together that is $11.", "Then $x$ is known."],
        ["It was 5$.", "Now it is 6$."],
        ["The price is $5.", "So ($x$) holds."],
        ['She said "stop."', "He stopped."],
        ["**That is wrong.**", "Start again."],
        ["The answer is B.", "Both are guilty."],
        ["We integrate at constant T.", "Then we stop."],
        ["Add pens, ink, etc.", "Then pay."],
        ["so x is big.", "then we halve it."],
        ["So x = 4.", "y = 5."],
        ["Hmm...", "Maybe not."],
        ["1. Fill the jug.", "2. Empty it."],
        ["An open \\( bracket.", "It ends nothing.", "Here \\(a. B\\) is whole."],
        ["An open $$ sign.", "It ends nothing."],
        ["An open ` tick.", "It ends nothing."],
        ["Привет, мир.", "Это тест."],
    ],
)
def test_each_sentence_is_a_step(steps):
    for gap in (" ", "  ", "\n", "\r\n\r\n"):
        assert texts(gap.join(steps)) == steps


@pytest.mark.parametrize(
    "step",
    [
        "Dr. Smith met Prof. J. R. Jones in the U.S. Senate, e.g. Monday vs. Tuesday.",
        "See Fig. 2 and Eq. (4) of Lee et al. (2020) for approx. 5 lbs. of sand.",
        "So 5! = 120 and n! ways remain.",
        "The sum 1 + 2 + ... + n is known.",
        'He asked "why?" and left.',
        "We have $a = 1. B = 2$ and $ c. D $ and \\(e? F\\) here.",
        "\\[\na = 1. \\\\[2pt]\n\nB = 2.\n\\]",
        "$$\na = 1.\nB = 2.\n$$",
        "\\begin{align*}\na &= 1. \\\\\nB &= 2.\n\\end{align*}",
        "Call `a. B()` or ``c. `D` e`` now.",
        "```python\nx = 1. Y\n\nprint('Hi. There')\n```",
        "````\n```\nOne. Two.\n```\n````",
        "~~~\nOne. Two.\nThree.\n~~~",
        "1. First item",
        "10000. A late item",
        "- **B. Second item**",
        "### 2.1. A heading",
        "Step 3. Pour",
        "iii. Third item",
        "2.\nThe item is below its marker",
        "| One. Two | three. Four |",
        "This sentence was wrapped by an editor at a fixed width, and so\nit goes on below.",
        "「え？本当？」と彼は言った。",
        "円周率は３．１４です。",
    ],
)
def test_a_step_is_not_cut_inside(step):
    assert texts(f"Start here.\n{step}\nThat is all.") == ["Start here.", step, "That is all."]


@pytest.mark.parametrize(
    "steps",
    [
        ["设x为未知数。", "对吗？", "对！", "他说：“好。”", "所以x=4。"],
        ["まず計算する。", "「はい。」", "答えは4です。"],
        ["That settles it.", "**A new heading**\n"],
    ],
)
def test_some_sentences_end_without_a_space(steps):
    assert texts("".join(steps)) == [step.strip() for step in steps]


def test_an_unclosed_fence_does_not_pair_with_the_next_block():
    assert texts("```\nOne thing. Another.\n```python\nx. Y\n```")[1:] == ["Another.", "```python\nx. Y\n```"]


def test_a_number_that_ends_a_paragraph_is_no_list_marker():
    assert texts("The total:\n1200.\n\nCheck it.") == ["The total:", "1200.", "Check it."]


def test_a_ruled_line_is_no_step_of_its_own():
    assert texts("---\nOne.\n\n---\n\nTwo.") == ["---\nOne.\n\n---", "Two."]


@pytest.mark.parametrize(
    "unit",
    ["\\(", "\\[ a", "$a ", "$$a\n\nb c ", "`", "``a", "\\begin{align}", ".", "。", "「", "1. ", " ", "-\n"],
)
def test_a_long_run_of_one_delimiter_is_split_without_stalling(unit):
    text = unit * 50_000 + "」と"
    assert "".join("".join(texts(text)).split()) == "".join(text.split())


PIECES = [
    *'.?!$`\\()[]*-|"。「」~ \n\r\t\u00a0\u2028',
    ". ",
    "$$",
    "```",
    "\\(",
    "\\)",
    "So",
    "word",
    "e.g",
    "1",
    "A",
]


@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_only_whitespace_lies_between_steps(text):
    end = 0
    for start, step in split_steps(text):
        assert step and step == step.strip()
        assert start >= end and not text[end:start].strip()
        end = start + len(step)
        assert text[start:end] == step
    assert not text[end:].strip()


@given(
    st.sampled_from([("\\(", "\\)"), ("\\[", "\\]"), ("$", "$"), ("$$", "$$"), ("`", "`"), ("```", "```")]),
    st.text("aB1.?!。 =", max_size=30),
)
def test_nothing_between_delimiters_ends_a_step(delimiters, inside):
    step = f"Take {delimiters[0]}x{inside}y{delimiters[1]} as given."
    assert texts(f"Start here. {step} That is all.") == ["Start here.", step, "That is all."]
