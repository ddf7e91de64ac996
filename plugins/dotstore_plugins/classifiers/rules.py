"""The `rules` classifier: patterns, then keywords, then prototypes, refined by the step's position."""

import re
from typing import NamedTuple

from dotstore import Label, Trace
from dotstore_plugins.classifiers import patterns
from dotstore_plugins.text.steps import unseen_steps

#: Only this much of each end of a step is read, which bounds the time that the patterns can take.
_EDGE = 250
_PLAIN = str.maketrans({"’": "'", "“": '"', "”": '"'})
_MARKER = re.compile(r"^(?:(?:[-*•>]+|#+|\d{1,3}[.)]) )+")
_HEADING = re.compile(r"#{1,6} [^=]*|(?:\d+\. |- )?\*\*[^*=]+\*\*:?")
_OPTION = re.compile(r"(?:option )?\(?[a-j][.):] ")
_WORD = re.compile(r"[^\W\d]+(?:'\w+)?|\d+")
_PATTERNS = [(label, confidence, re.compile(pattern)) for label, confidence, pattern in patterns.PATTERNS]
_KEYWORDS = {label: frozenset(words.split()) for label, words in patterns.KEYWORDS.items()}
_PROTOTYPES = [(label, frozenset(text.split())) for label, text in patterns.PROTOTYPES]


class Guess(NamedTuple):
    label: str
    confidence: float


_PROBLEM = Guess("RET", 1.0)


def classify(trace: Trace) -> list[Label]:
    """One label for each node, in order."""
    guesses = [_guess(node.text) for node in trace.nodes]
    if trace.kind == "chain":
        guesses = _refine(guesses, trace)
    else:
        guesses = [
            _PROBLEM if node.role == "problem" else guess
            for node, guess in zip(trace.nodes, guesses, strict=True)
        ]
    return [Label(node.id, *guess, "rule") for node, guess in zip(trace.nodes, guesses, strict=True)]


def _guess(text: str) -> Guess:
    if len(text) > 2 * _EDGE:
        text = f"{text[:_EDGE]} {text[-_EDGE:]}"
    marked = " ".join(text.lower().translate(_PLAIN).split())
    text = _MARKER.sub("", marked.replace("**", ""))
    guess = next((Guess(label, sure) for label, sure, pattern in _PATTERNS if pattern.search(text)), None)
    if guess and guess.confidence >= 0.8:
        return guess
    if _HEADING.fullmatch(marked):
        return Guess("PLN", 0.85)
    if not guess and _OPTION.match(text):
        return Guess("RET", 0.7)
    words = {"0" if word.isdigit() else word for word in _WORD.findall(text)}
    return guess or _by_keywords(words) or _by_prototype(words)


def _by_keywords(words: set[str]) -> Guess | None:
    votes = {label: len(words & keywords) for label, keywords in _KEYWORDS.items()}
    best = max(votes, key=votes.__getitem__)
    return Guess(best, 0.4) if votes[best] else None


def _by_prototype(words: set[str]) -> Guess:
    label, nearest = max(
        _PROTOTYPES, key=lambda prototype: len(words & prototype[1]) / len(words | prototype[1])
    )
    # A plain statement is most often something recalled.
    return Guess(label if len(words & nearest) >= 4 else "RET", 0.35)


def _refine(guesses: list[Guess], trace: Trace) -> list[Guess]:
    """A trace opens with its givens and closes with its answer, and a lead-in says what comes next."""
    before, after = unseen_steps(trace)
    refined = []
    for index, guess in enumerate(guesses):
        previous = trace.nodes[index - 1].text[-_EDGE:].lower().rstrip("* \n") if index else ""
        if guess.confidence < 0.8:
            if previous.endswith(("answer", "answer:", "answer is:")):
                guess = Guess("SYN", 0.8)
            elif previous.endswith(":") and re.search("substitut|plug", previous):
                guess = Guess("SUB", 0.8)
            elif previous.endswith(":") and re.search(r"formula|given by|\blaw\b|recall", previous):
                guess = Guess("RET", 0.6)
            elif index and index == len(guesses) - 1 + after and guess.label in ("CAL", "DED", "RET"):
                guess = Guess("SYN", 0.4)
            elif before + index < 3 and guess.confidence <= 0.4 and guess.label not in ("PLN", "CAL"):
                guess = Guess("RET", 0.6)
        refined.append(guess)
    return refined
