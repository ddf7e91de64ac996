import re
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dotstore.web.typeset import typeset

PLAIN = {
    "p",
    "br",
    "strong",
    "em",
    "code",
    "pre",
    "ul",
    "ol",
    "li",
    "table",
    "thead",
    "tbody",
    "tr",
    "th",
    "td",
}


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(str(typeset(text)))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    ("text", "tag"),
    [(r"So $\frac{1}{2}$.", "mfrac"), (r"\(x^2\)", "msup"), ("\\[\na_1\n- b\n\\]", "msub"), (r"$$\sqrt2$$", "msqrt"),
     ("Let $ n $ be odd.", "mi"), (r"It is \boxed{\frac{1}{2}}", "mfrac"), (r"\begin{cases}1\\2\end{cases}", "mtable"),
     ("**Step 1:** go", "strong"), ("an *odd* one", "em"), ("run `ls`", "code"), ("```\n$a$\n```", "pre"),
     ("- a\n- b", "li"), ("|a|b|\n|--:|-|\n|1|2|", "td")],
)  # fmt: skip
def test_maths_and_markdown_are_typeset(text, tag):
    assert tag in Parsed(text).tags


@pytest.mark.parametrize(
    "text",
    ["It costs $5 and then $10.", "From $5-$10", "$2*3=$<<2*3=6>>6", "2*3*4 and 2**3 + 4**2", "(a)*(b)*(c)",
     "5$ or 6$", "__init__ and a_1 + b_2", "cd $HOME/$USER", r"C:\_x\*", "&lt; <b>*</b>", "[a](b) ![c](d) *x",
     r"$\frac{$", r"$\def\a{\a\a}\a$"],
)  # fmt: skip
def test_prices_operators_and_markup_keep_every_character(text):
    parsed = Parsed(text)
    assert (parsed.text.strip(), parsed.tags) == (text, {"p"})


def test_a_list_keeps_its_numbers_and_a_formula_its_percent_sign():
    assert re.findall(r'<li value="(\d+)"', typeset("3. a\n7. b")) == ["3", "7"]
    assert Parsed(r"\(5% + 2\)").text.strip() == "5%+2"


PIECES = ["$", "$$", r"\(", r"\)", "{", "}", r"\text{", r"\href{x}", r"\style{color:red}", r"\color{", "<img src=x>",
          "&#x3C;b&#x3E;", '"', "**", "`", "```", "\n", "- ", "x", "\x020\x03", r"\unicode{3C}", "[a](b)"]  # fmt: skip


@given(st.lists(st.sampled_from(PIECES), max_size=12), st.sampled_from(["{}", r"\({}\)", r"\(\text{{{}}}\)"]))
def test_no_text_brings_its_own_elements_or_attributes(pieces, frame):
    parsed = Parsed(frame.format("".join(pieces)))
    assert {tag for tag in parsed.tags - PLAIN if not tag.startswith("m")} == set()
    assert parsed.attributes & {"href", "src", "style", "mathcolor", "id"} == set()
