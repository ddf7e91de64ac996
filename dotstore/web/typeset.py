"""A trace's maths and basic Markdown as HTML. Its own markup, links and images stay text."""

import re
from collections.abc import Sequence
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup, escape

from dotstore.escape import printable
from dotstore.web.mathml import mathml
from dotstore.wording import clipped

#: A longer text is shown as it is.
_LONGEST = 50_000

_ANY_NOTATION = re.compile(r"[\\$`#|]|\*\S|^[ \t]*(?:[-+*]|\d+[.)])\s", re.MULTILINE)
_BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\}){1,200}\}"
# Code comes first, only to be passed over. No formula holds its own opening, so that one pass is enough.
_FORMULA = re.compile(
    rf"""```.*?(?:```|\Z) | `[^`\n]*` | \\[\\$]
    | \\\[ (?P<block>(?:(?!(?<!\\)\\\[).){{1,4000}}?) \\\]
    | \$\$ (?P<dollars>[^$]{{1,4000}}) \$\$
    | \\\( (?P<inline>(?:(?!\\\().){{1,2000}}?) \\\)
    | (?P<environment>\\begin\{{(?P<name>[a-z]+\*?)\}}(?:(?!\\begin).){{1,4000}}?\\end\{{(?P=name)\}})
    | (?P<boxed>\\boxed{_BRACED})
    | (?<![0-9A-Za-z]) \$ (?P<dollar>(?:[^$\\\n`]|\\.){{1,1000}}) \$ (?![0-9A-Za-z<{{]|\.[0-9])""",
    re.VERBOSE | re.DOTALL,
)
_PROSE = re.compile(r"[A-Za-z]{3,} [A-Za-z]{2,}|[=+*/(,-] ?$")
#: `printable` leaves no control character in a text, so these can stand for its formulas.
_PLACEHOLDER = re.compile("\x02([0-9]+)\x03")
_STARS = re.compile(r"_+|(?<=[0-9A-Za-z)\]])\*+(?=[0-9A-Za-z(\[]|[-.][0-9])")


def typeset(text: str | None) -> Markup:
    text = printable((text or "").replace("\r\n", "\n"))
    if len(text) > _LONGEST or not _ANY_NOTATION.search(text):
        return Markup('<p class="text">{}</p>').format(text)
    formulas: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        if not match.lastgroup or (match["dollar"] and _is_money(match["dollar"])):
            return match[0]
        block = match.lastgroup in ("block", "dollars", "environment")
        formulas.append(mathml(match[match.lastgroup], block) or escape(match[0]))
        return f"\x02{len(formulas) - 1}\x03"

    page = _MARKDOWN.render(_FORMULA.sub(set_aside, text))
    return Markup(_PLACEHOLDER.sub(lambda match: formulas[int(match[1])], page))


def short_answer(text: str) -> Markup:
    """A final answer or a candidate, which is LaTeX without delimiters if it has a command in it."""
    is_latex = len(text) <= 200 and re.search(r"\\[A-Za-z]|\^\{", text) and not re.search(r"\$|\\[(\[]", text)
    formula = mathml(text) if is_latex else None
    return Markup(formula) if formula else escape(printable(clipped(text, 120)))


def _is_money(between: str) -> bool:
    """Whether two dollar signs are those of prices, going by what stands between them."""
    return between[0].isspace() != between[-1].isspace() or (
        "\\" not in between and bool(_PROSE.search(between))
    )


def _operator(state: StateInline, silent: bool) -> bool:
    """In `2*3*4` and `__init__` the signs mean themselves, and must not vanish into emphasis."""
    if not (match := _STARS.match(state.src, state.pos)):
        return False
    if not silent:
        state.pending += match[0]
    state.pos = match.end()
    return True


def _list_item(_: Any, tokens: Sequence[Token], index: int, *__: Any) -> str:
    """An item keeps its own number, and a plus its sign, as either may be part of a sum."""
    token = tokens[index]
    return (
        f'<li value="{token.info}">' if token.info else '<li class="plus">' if token.markup == "+" else "<li>"
    )


def _markdown() -> MarkdownIt:
    parser = MarkdownIt("zero", {"breaks": True, "maxNesting": 100})
    parser.enable(["backticks", "emphasis", "fence", "heading", "list", "newline", "table"])
    parser.inline.ruler.before("emphasis", "operator", _operator)
    parser.add_render_rule("list_item_open", _list_item)
    parser.add_render_rule(
        "fence", lambda _, tokens, index, *__: f"<pre>{escape(tokens[index].content)}</pre>"
    )
    # A trace's headings are not the page's, and the policy forbids the style that aligns a cell.
    tags = {
        "heading_open": '<p class="title">',
        "heading_close": "</p>",
        "th_open": "<th>",
        "td_open": "<td>",
    }
    for rule, tag in tags.items():
        parser.add_render_rule(rule, lambda *_, tag=tag: tag)
    return parser


_MARKDOWN = _markdown()
