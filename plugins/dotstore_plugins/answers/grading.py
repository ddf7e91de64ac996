"""Grade an answer against a reference."""

import ast
import json
import re
from collections.abc import Callable
from functools import lru_cache

from dotstore_plugins.answers.choices import question_in
from dotstore_plugins.answers.comparing import Verdict, compare
from dotstore_plugins.answers.finding import FoundAnswer, find_answer
from dotstore_plugins.answers.notation import plain
from dotstore_plugins.answers.values import LONGEST, Wording, read

#: Says whether an answer is algebraically a reference, or None.
Algebra = Callable[[str, str], bool | None]

#: A reference on one line that is no longer than this, and declares no answer, is the answer itself.
_LONGEST_PHRASE = 200
_WORKED = re.compile(r"\$[.,]? (?:Therefore|Thus|Hence|[Ss]o|we (?:get|have|find))\b")
_LIST_OF_STRINGS = re.compile(r"""\[\s*["']""")
_WORDS = re.compile(r"\\(?:text|mathrm|mbox)|^[^\\^]*$")
_PROSE = re.compile(r"(?<![\\A-Za-z])(?!sqrt|sin|cos|tan|log|[pb]matrix|cases|array)[A-Za-z]{3}")


@lru_cache(128)
def reference_answers(expected: str) -> tuple[str, ...]:
    """The short answers that `expected` accepts: itself, the end of a worked solution, or each one of a list."""
    return tuple(
        short for each in _listed(expected.strip()) or [expected.strip()] for short in _short(each) if short
    )


def is_correct(answer: str, expected: str, problem: str | None = None) -> bool | None:
    """Whether a short answer is right, or None where there is no telling."""
    return judge(FoundAnswer(answer, answer, "whole"), expected, problem)[0]


def judge(
    found: FoundAnswer, expected: str, problem: str | None = None, algebra: Algebra | None = None
) -> Verdict:
    """Whether what was found is right, and as what it was compared."""
    references = reference_answers(expected)
    if found.text.startswith("[") and _listed(expected.strip()):
        references = (expected,)  # The list is the answer.
    best: Verdict | None = None
    for reference in references:
        verdict = _against(found, reference, question_in(problem))
        if algebra and not verdict[0] and found.value:
            verdict = _second_opinion(verdict, found.text, reference, algebra)
        if verdict[0]:
            return verdict
        if not best or verdict[0] is None:
            best = verdict
    return best or (None, "text")


def _against(found: FoundAnswer, reference: str, problem: str) -> Verdict:
    verdict = compare(found.text, reference, problem)
    if verdict[0]:
        return verdict
    if found.offered:
        verdicts = {verdict[0], *(compare(each, reference, problem)[0] for each in found.offered)}
        return None if verdicts == {None} else False, "several"
    if found.sentence and len(reference) <= LONGEST and isinstance(read(plain(reference)), Wording):
        # The reference is in words, which the sentence may hold outside the part that was taken for its answer.
        whole = compare(found.sentence, reference, problem)
        return whole if whole[0] or (verdict[1] == "text" and found.text[:1].isdigit()) else verdict
    if verdict == (None, "choice") and found.beside:  # "It is \boxed{12}, which is choice \boxed{B}."
        return compare(found.beside[-1], reference, problem)
    if verdict[0] is False and found.beside:
        if compare(", ".join([*found.beside, found.text]), reference, problem)[0]:
            return True, "collection"
        if any(compare(other, reference, problem)[0] for other in found.beside):
            return None, "several"
    return verdict


def _second_opinion(verdict: Verdict, answer: str, reference: str, algebra: Algebra) -> Verdict:
    """Algebra settles what could not be read, and may find two formulas equal.

    It is not asked about words, which it would multiply out, nor where units, order or rounding have decided.
    """
    correct, compared_as = verdict
    is_open = compared_as in ("text", "formula") or (
        correct is None and compared_as in ("number", "collection")
    )
    if not is_open or max(len(answer), len(reference)) > LONGEST:
        return verdict
    if compared_as == "text" and any(_PROSE.search(text) for text in map(plain, (answer, reference))):
        return verdict
    same = algebra(answer, reference)
    is_settled = same or (same is False and compared_as == "text" and not _WORDS.search(answer + reference))
    return (same, "algebra") if is_settled else verdict


def _listed(expected: str) -> list[str]:
    """The members of a list of strings, as JSON or Python writes it."""
    if not _LIST_OF_STRINGS.match(expected) or len(expected) > 20 * LONGEST:
        return []
    for parse in (json.loads, ast.literal_eval):
        try:
            members = parse(expected)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(members, list):
            return [str(member).strip() for member in members]
    return []


def _short(reference: str) -> list[str]:
    if reference.isalnum():
        return [reference]
    is_phrase = "\n" not in reference and len(reference) <= _LONGEST_PHRASE
    found = find_answer(reference)
    if not found or (is_phrase and not found.is_declared and not (found.value and _WORKED.search(reference))):
        return [reference]
    # A solution may box each part of its answer as it comes to it.
    return [found.text, ", ".join([*found.beside, found.text])] if found.beside else [found.text]
