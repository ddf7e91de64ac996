"""Read the value that one step puts forward. Thousands of steps are read, so each reading is quick."""

import re

from dotstore_plugins.answers import same_answer, stated_answer

#: How much is read of a step, and how much is quoted of one whose value has no name.
_READ, _QUOTED = 2000, 100
_PHRASE = re.compile(
    r"(?i)answer(?: is| (?:would|should|must|might|could) be| seems to be|\**:)[\s:*]{1,4}"
    r"(?:(?:likely|probably|still|just|simply|indeed|actually|supposed to be) ){0,2}"
    r"""(?:["“*]{1,2}([^"“”*]{1,40}?)[.,]?["”*]"""
    r"|((?:[\w'-]{1,20} ){0,2}[\w'-]{1,20})(?:[.,;!?](?: |$)|$| because| since))"
)
#: What follows "the answer is" without being an answer.
_COMMENT = re.compile(
    r"(?i)\b(?:not|that|this|it|is|as|or|but|to|in|something|like|same|different|wrong|right|(?:in)?correct"
    r"|clear|simple|obvious|straightforward|trivial|expected|there|here|what|maybe|perhaps|acceptable|fine)\b|n't"
)
_PREAMBLE = re.compile(r"(?i)(?:[*#\s]|- |\d+[.)] |(?:so|therefore|thus|hence|then|but|wait|okay|hmm)\b,?)*")
_FILLER = re.compile(r"\b(?:an?|the|your|my)\b|[\"'“”*$]")
_MATHEMATICS = re.compile(r"[\d\\]")


def declared_value(text: str, problem: str | None) -> str | None:
    """The few words, or the formula, that a step calls the answer."""
    text = text[-_READ:]
    if "boxed" in text or "<answer>" in text:
        return stated_answer(text, problem)
    phrases = _PHRASE.findall(text)
    phrase = "".join(phrases[-1]) if phrases else ""
    return phrase if phrase and not _COMMENT.search(phrase) else None


def has_words(text: str, answer: str) -> bool:
    """Whether a step has an answer in words or symbols, and not just inside another word or number."""
    text, words = text[-_READ:].lower(), " ".join(_words(answer[:_READ])) or answer
    before, found, after = text.partition(words)
    return bool(found) and not any(side.isalnum() and side.isascii() for side in (before[-1:], after[:1]))


def is_same(a: str, b: str, problem: str | None) -> bool:
    """Of two phrases, one may say more than the other, as "a wax candle" does."""
    if _MATHEMATICS.search(a) and _MATHEMATICS.search(b):
        return bool(same_answer(a, b, problem))
    first, second = set(_words(a)), set(_words(b))
    return bool(first and second) and (first <= second or second <= first)


def quoted(text: str) -> str:
    preamble = _PREAMBLE.match(text, 0, _QUOTED)
    words = " ".join(text[preamble.end() if preamble else 0 :][:_READ].split()) or text.strip()
    return words if len(words) <= _QUOTED else words[: _QUOTED - 1].rstrip() + "…"


def _words(text: str) -> list[str]:
    return [text.lower()] if len(text) == 1 else _FILLER.sub("", text.lower()).split()
