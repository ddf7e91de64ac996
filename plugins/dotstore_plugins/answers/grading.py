"""Grade an answer against a reference."""

import ast
import json
from functools import lru_cache

from dotstore_plugins.answers.comparing import Verdict, compare
from dotstore_plugins.answers.finding import FoundAnswer, find_answer
from dotstore_plugins.answers.notation import plain
from dotstore_plugins.answers.values import LONGEST, Wording, read

#: A reference that is longer than this, and marks no answer, is an essay.
_LONGEST_PHRASE = 200


@lru_cache(1024)
def reference_answers(expected: str) -> tuple[str, ...]:
    """The short answers that `expected` accepts: itself, the end of a worked solution, or each one of a list."""
    return tuple(filter(None, map(_short, _listed(expected.strip()) or [expected.strip()])))


def is_correct(answer: str, expected: str, problem: str | None = None) -> bool | None:
    """Whether a short answer is right, or None where there is no telling."""
    return judge(FoundAnswer(answer, answer, "whole"), expected, problem)[0]


def judge(found: FoundAnswer, expected: str, problem: str | None = None) -> Verdict:
    """Whether what was found is right, and as what it was compared."""
    references = reference_answers(expected)
    if found.text.startswith("[") and _listed(expected.strip()):
        references = (expected,)  # The list is the answer.
    verdicts = [_against(found, reference, problem or "") for reference in references]
    return min(verdicts, key=lambda verdict: (True, None, False).index(verdict[0]), default=(None, "text"))


def _against(found: FoundAnswer, reference: str, problem: str) -> Verdict:
    if found.offered:
        return compare(found.text, reference, problem)[0] or False, "several"
    wants_words = len(reference) <= LONGEST and isinstance(read(plain(reference)), Wording)
    if (
        found.sentence
        and wants_words
        and (verdict := compare(found.sentence, reference, problem))[0] is not False
    ):
        return verdict if verdict[0] else (compare(found.text, reference, problem)[0] or None, verdict[1])
    return compare(found.text, reference, problem)


def _listed(expected: str) -> list[str]:
    """The members of a list of strings, as JSON or Python writes it."""
    if (
        not expected.startswith("[")
        or expected[1:].lstrip()[:1] not in ("'", '"')
        or len(expected) > 20 * LONGEST
    ):
        return []
    for parse in (json.loads, ast.literal_eval):
        try:
            members = parse(expected)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(members, list):
            return [str(member).strip() for member in members]
    return []


def _short(reference: str) -> str | None:
    is_line = "\n" not in reference and len(reference) <= _LONGEST_PHRASE
    found = find_answer(reference)
    if found and (found.method in ("tag", "boxed", "marker", "statement") or not is_line):
        return found.text
    return reference if len(reference) <= LONGEST else None
