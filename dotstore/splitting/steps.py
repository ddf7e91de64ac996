"""Split reasoning text into steps of about one sentence.

One pass finds each place that may end a step, and jumps over formulas and code. The pattern settles the
common ends itself, and `_ends_sentence` judges the few that are in doubt.
"""

import re
from itertools import groupby, pairwise

#: Abbreviations that never end a sentence.
_LEADING = """Mr Mrs Ms Dr Prof St Mt Jr Sr Gen Gov Sen Rev Capt Lt Col Sgt
    vs cf Cf viz approx Approx resp incl excl esp e.g E.g i.e I.e eg ie w.r.t s.t a.k.a w.l.o.g W.l.o.g"""
#: These do not end a sentence when a number, a bracket or a lone letter follows, as in "Fig. 2" or "Eq. (4)".
_NUMBERED = """No Nos Fig Figs fig figs Eq Eqs Eqn eq eqs eqn Sec Sect Ch ch Chap Vol vol pp Ref Refs Thm Lem
    Prop Def Cor Ex Art Tab Rs ca Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec"""
#: These end a sentence only before a word that usually opens one.
_TRAILING = "al Inc Ltd Co Corp Bros Dept Univ Ave Blvd Ph.D"
#: These, and any word of one or two letters, end no sentence before a small letter: "5 lbs. of sand".
_UNITS = "etc lbs min mins max sec secs hrs yrs gal tsp tbsp doz avg est temp mol deg const coeff prob vol"
_ROMAN = "ii iii iv vi vii viii ix xi xii"
_LEADING_WORDS, _NUMBERED_WORDS, _TRAILING_WORDS, _UNIT_WORDS = (
    frozenset(words.split()) for words in (_LEADING, _NUMBERED, _TRAILING, _UNITS)
)

_OPENER = re.compile(
    r"""(?:A(?= )|I(?=[ '’])|Actually|After|Again|Ah|All|Also|Alternatively|An|And|Another|Answer|As|Assume|At
    |Because|Before|Both|But|By|Check|Consider|Correct|Does|Each|Finally|First|For|From|Given|He|Hence|Here
    |Hmm+|How|However|If|In|Is|It|Its|Let|Maybe|Next|No|Not|Note|Now|Oh|OK|Okay|On|Option|Or|Otherwise|Our
    |Perhaps|Right|She|Similarly|Since|So|Substituting|Suppose|That|The|Their|Then|There|Therefore|These
    |They|This|Those|Thus|To|Total|Using|Wait|We|What|When|Which|While|Why|With|Yes|You)\b""".replace(
        "\n    ", ""
    )
)
_MARKER = re.compile(
    r"(?:[-*+•#>_(]|\s)*(?:(?i:step|case|part|option|statement) )?"
    r"(?:\d{1,7}(?:\.\d{1,3})*|[A-Za-z]|[ivx]{1,4}|[IVX]{1,4})[.)][*_]*|[-*+•]"
)
_LAST_WORD = re.compile(r"(?<![\w'’°/^])[^\W\d_]+(?:\.[^\W\d_]+)*\Z")
_DOTTED = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_]")
_BEFORE_SYMBOL = re.compile(
    r"(?:[\d=+/<>→×-]|(?<!\*)\*|\b(?i:option|choice|point|side|door|vitamin|answer is)) ?\Z"
)
_REFERENCE = re.compile(r"[\d(\[]|[A-HJ-Z]\b|[IVX]{2,}\b|\\(?:eq)?ref")
_WRAPPED = re.compile(r"(?<=[a-z,])[ \r]?\n[a-z]{2,},? [a-z]+\b")
_WRAP_WIDTHS = range(50, 121)


def _not_after(words: str) -> str:
    """A regex lookbehind must have a fixed width, so the words get one for each length."""
    by_length = groupby(sorted(words.split(), key=len), key=len)
    return "".join(rf"(?<!\b(?:{'|'.join(map(re.escape, same))})\.)" for _, same in by_length)


_CLOSERS = r"""["'”’»)\]*_]"""
_CJK_CLOSERS = r"[」』）】》”’)\"]"
_ENVIRONMENTS = (
    r"(?:equation|align|alignat|aligned|eqnarray|gather|gathered|multline|split|cases|array|tabular"
    r"|[pbvBV]?matrix|math|displaymath|verbatim)\*?"
)
_NEW_PARAGRAPH = r"\s{0,8}\n[#* ]{0,8}[A-Za-z]+,?[ ][A-Za-z]{2}"
_AMOUNT = r"[\d,.]+[?!]?[ ][A-Za-z]{2}"
# The search for a closing delimiter stops at the next opening one, which keeps the pass linear.
# The engine needs memory for each repeat of a group, so those have limits.
_PROTECTED = rf"""
    (?<=\\)(?: [\\$`]
        | \( [^\\]* (?:\\[^()][^\\]*){{0,4000}} \\\)
        | \[ [^\\]* (?:\\[^\[\]][^\\]*){{0,4000}} \\\]
        | begin\{{(?P<env>{_ENVIRONMENTS})\}}
            (?:(?!\\begin\{{(?P=env)\}})[\s\S]){{0,20000}}? \\end\{{(?P=env)\}} )
  | (?<=\$)(?: \$ (?:[^$\n]|(?<=\\)\$|\n(?!{_NEW_PARAGRAPH})){{1,20000}} \$\$
        | \$
        | (?<!\d\$) (?!{_AMOUNT}) (?=\S) (?:[^$\n\\]|\\.){{1,2000}} (?<=\S)\$ (?![0-9A-Za-z])
        | (?<!\d\$) (?<!\d[ ]\$) [ ](?!{_AMOUNT}) [^$\n]+ [ ]\$ (?![ ]?\d) )
  | (?<=`)(?: (?P<ticks>`{{2,5}})(?!`) (?>[\s\S]*? `(?P=ticks)`*) (?![A-Za-z])
        | `(?!`) (?:[^`\n]|`(?!`)){{1,2000}} ``
        | [^`\n]+ `(?!\w)
        | `+ )
  | (?<=~)(?<![^\n ]~) ~~\w{{0,20}}\r?\n [\s\S]*? ~~~
  | (?<=「) [^「」\n]{{0,100}} [^「」\n。！？] (?=[。！？]{{0,3}}」)
"""
# Starting with one set of characters lets the engine skip plain text quickly.
_EVENT = re.compile(
    rf"""[.\n\r?!\\$`~「。！？．｡।؟](?:
        (?P<sure>
            (?<=[^\n]{{7}}[a-zA-Z0-9][.?]) \n+(?=\S)
          | (?<=[a-z]:\n) \n*(?=\S)
          | (?<=[a-z][a-z]\.) {_not_after(f"{_LEADING} {_NUMBERED} {_TRAILING} {_ROMAN}")}
            [ ]+(?=[A-Z])
          | (?<=[a-zA-Z0-9]\?) [ ]+(?=[A-Z]) )
      | (?P<line> (?<=[\n\r]) \s* )
      | (?P<doubt> (?<=[.?!]) (?<![.?!]{{2}}) [.?!]* {_CLOSERS}* (?P<gap>[^\S\n\r]+) (?=\S) )
      | (?P<wide>
            (?: (?<=[。｡।؟？]) | (?<=[！．])(?<![\dA-Za-z)].) | (?<=[\u3040-\u9fff][?!])(?=[\u3040-\u9fff]) )
            [。！？]{{0,8}} (?:\*\*(?=\s))?
            (?:{_CJK_CLOSERS}+(?![とっのをはがにで、，」』）”]) | (?!{_CJK_CLOSERS}))
            (?![。！？]) \s* )
      | (?P<glued> (?<=[.?!]) ["”’)]? (?=\*\*[A-Z][^*\n.]+(?<=\S)\*\*\r?\n) )
      | {_PROTECTED} )""",
    re.VERBOSE,
)
_CONTENT = re.compile(r"[^\s\-=_*#|:~.,;`>\"'”’)\]}]")


def split_steps(text: str) -> list[tuple[int, str]]:
    """Each step with the index of its first character. Only whitespace lies between steps."""
    return list(zip(*step_columns(text), strict=True))


def step_columns(text: str) -> tuple[list[int], list[str]]:
    """`split_steps` as two lists: the starts and the steps."""
    start = len(text) - len(text.lstrip())
    starts = [start]
    may_have_tables, has_scraps = "|" in text, False
    for event in _EVENT.finditer(text, start):
        kind = event.lastgroup
        if kind == "sure":
            if may_have_tables and text[start] == "|" and text[event.end() - 1] == " ":
                continue
        elif kind == "line":
            if _line_goes_on(text, start, event.start()):
                continue
        elif kind == "doubt":
            if not _ends_sentence(text, start, event):
                continue
        elif kind not in ("wide", "glued"):
            continue
        if kind != "sure" and not has_scraps:
            has_scraps = not (text[start].isalnum() or _CONTENT.search(text, start, event.end()))
        starts.append(start := event.end())
    steps = [text[start:end].rstrip() for start, end in pairwise([*starts, len(text)])]
    if not steps[-1]:
        del starts[-1], steps[-1]
    if has_scraps or (steps and not _CONTENT.search(steps[-1])):
        return _join_scraps(text, starts, steps)
    return starts, steps


def _line_goes_on(text: str, start: int, end: int) -> bool:
    """Whether a line break is no end of a step: it follows a lone list marker, or wraps a sentence."""
    if end - start < 8 and _MARKER.fullmatch(text[start:end].rstrip()):
        # A lone "B.", or a "42." that ends its paragraph, is more often an answer.
        return not text[start].isalpha() and not text.startswith(("\n\n", "\r\n\r\n"), end)
    if not _WRAPPED.match(text, end - (text[end - 1] == " ")):
        return False
    return len(text[max(0, end - _WRAP_WIDTHS.stop) : end].rpartition("\n")[2]) in _WRAP_WIDTHS


def _ends_sentence(text: str, start: int, event: re.Match[str]) -> bool:
    stop, gap, after = event.start(), event.start("gap"), event.end()
    mark, following = text[stop:gap], text[after]
    if text[start] == "|" or following in "=+×·÷/^<>≈≤≥≠,;:.)]}|—–":
        return False
    if mark[0] == "?":
        return mark == "?" or not following.islower()
    if mark[0] == "!":
        is_factorial = not text[max(start, stop - 2) : stop].isalpha()
        return bool(_OPENER.match(text, after)) if is_factorial else not following.islower()
    if mark.startswith("..") or text[stop - 1 : stop] == " ":
        return bool(_OPENER.match(text, after)) and not text[max(start, stop - 2) : stop].endswith(
            ("+ ", ", ")
        )
    if gap - start < 24 and _MARKER.fullmatch(text, start, gap):
        return False
    if mark != ".":
        return not following.islower()
    return _period_ends_sentence(text, start, stop, after)


def _period_ends_sentence(text: str, start: int, stop: int, after: int) -> bool:
    if text[stop - 1].isdigit():
        opens_list = text.endswith(": 1", start, stop) and " 2. " in text[after : after + 200]
        return not opens_list or bool(_OPENER.match(text, after))
    found = _LAST_WORD.search(text, max(start, stop - 10), stop)
    if not found:
        return True
    word = found[0]
    if word == "No" and (found.start() == start or not text[after].isdigit()):
        return True
    if word in _LEADING_WORDS or (word in _NUMBERED_WORDS and _REFERENCE.match(text, after)):
        return False
    is_initial = len(word) == 1 and word.isupper()
    if is_initial and _BEFORE_SYMBOL.search(text, max(start, stop - 12), stop - 1):
        return True
    if is_initial or word in _TRAILING_WORDS or word == "v" or _DOTTED.fullmatch(word):
        return bool(_OPENER.match(text, after))
    return not (text[after].islower() or text[after] == "(") or (len(word) > 2 and word not in _UNIT_WORDS)


def _join_scraps(text: str, starts: list[int], steps: list[str]) -> tuple[list[int], list[str]]:
    """A ruled line or stray punctuation is no step: it joins the step before, or else the first."""
    kept = [
        start
        for start, step in zip(starts, steps, strict=True)
        if step[:1].isalnum() or _CONTENT.search(step)
    ]
    kept[:1] = starts[:1]
    return kept, [text[start:end].rstrip() for start, end in pairwise([*kept, len(text)])]
