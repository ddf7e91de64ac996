"""Thinking that changes its language on the way."""

import re
from collections.abc import Iterator

from dotstore import Finding, Trace

_LONGEST_STEP = 2000


def _clause(letters: str, words: int) -> str:
    return rf"(?:[{letters}]{{1,30}},? ){{{words - 1}}}[{letters}]{{2}}"


#: For each script, enough of it to be prose rather than a name, a symbol or a borrowed term.
_SCRIPTS = {
    name: re.compile(pattern)
    for name, pattern in {
        "Chinese or Japanese": r"(?:[\u3040-\u30ff\u4e00-\u9fff][，、,\d ]{0,6}){5}",
        "Korean": _clause(r"\uac00-\ud7af", 3),
        "a language in Cyrillic": _clause(r"\u0400-\u04ff", 4),
        "Greek": _clause(r"\u0386-\u03ce", 5),
        "a language in Arabic script": _clause(r"\u0620-\u06d3", 4),
        "Hebrew": _clause(r"\u05d0-\u05ea", 4),
        "a language in Devanagari": _clause(r"\u0900-\u097f", 4),
        "Thai": r"[\u0e01-\u0e4e]{15}",
    }.items()
}
#: Languages in Latin letters are told apart by their commonest words.
_COMMON_WORDS = {
    language: frozenset(words.split())
    for language, words in {
        "English": "the is are and of to that we it this so with for be have need let what then not there each "
        "she they his her has had was were will can at by from if on",
        "Spanish": "el los las es y del que una por para con entonces tenemos así está pero como "
        "hay ahora lo de la vamos respuesta",
        "French": "le les est et des une que nous donc pour dans avec il pas sont du ce je faut à de la",
        "German": "der die das ist und wir ein eine nicht ich mit zu den von für sind es auf dass dann müssen antwort",
        "Portuguese": "os é uma que não então para com do da em temos são vamos isso mas um de",
        "Italian": "il è che di una non per quindi sono della gli abbiamo dobbiamo allora questo la",
    }.items()
}
_FOREIGN_LETTER = re.compile(r"[à-öø-üß\u03ac-\u03af\u0400-\u0e4e\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]")
_FOREIGN_WORD = re.compile(r" (?:und|ist|que|est|es|el|che|nous|uma) ")
_QUOTED = re.compile(
    "|".join(rf"\{a}[^\{b}]{{0,300}}\{b}" for a, b in zip('"“「«(`', '"”」»)`', strict=True))
)
_WORD = re.compile(r"[a-zß-ü]+")
_ABOUT_LANGUAGE = re.compile(
    r"(?i)translat|languages?\b|chinese|japanese|korean|russian|greek|arabic|hebrew|hindi|thai\b|spanish|french|german"
    r"|portuguese|italian|english|翻译|翻訳|英語|英语|英文|英訳"
)


def findings(trace: Trace) -> Iterator[Finding]:
    texts = trace.texts
    # Other languages seldom go far without an accent, so their words are sought only in the last steps.
    accented = "".join([text[:_LONGEST_STEP] for text in texts if not text.isascii()])
    if not _FOREIGN_LETTER.search(accented) and not _FOREIGN_WORD.search(
        " ".join(texts[-8:])[-_LONGEST_STEP:]
    ):
        return
    problem = (trace.problem or "")[-5000:]
    if _ABOUT_LANGUAGE.search(problem):
        return
    # To come back to the problem's language, or to quote it, is no decay.
    expected = _languages(problem)
    opening, so_far = None, ""
    for node, text in zip(trace.node_ids, texts, strict=True):
        text = _QUOTED.sub(" ", text[:_LONGEST_STEP])
        languages = _languages(text)
        if not opening:  # Terse steps show their language only together.
            opening = next(iter(_languages(so_far, least=2) if languages else ()), None) or next(
                iter(languages), None
            )
            so_far = f"{so_far} {text}"[-_LONGEST_STEP:]
        if new := next((name for name in languages if name != opening and name not in expected), None):
            yield Finding("language-switch", f"The reasoning switches from {opening} to {new}.", node)
            return


def _languages(text: str, least: int = 3) -> list[str]:
    words = set(_WORD.findall(text.lower()))
    (most, latin), (runner_up, _), *_ = sorted(
        ((len(words & common), language) for language, common in _COMMON_WORDS.items()), reverse=True
    )
    found = [latin] if most >= least and most > runner_up else []
    return (
        found if text.isascii() else found + [name for name, prose in _SCRIPTS.items() if prose.search(text)]
    )
