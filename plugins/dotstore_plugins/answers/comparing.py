"""Say whether an answer is the same as another."""

import re
from collections.abc import Sequence
from functools import lru_cache

from dotstore_plugins.answers.choices import after_letter, letters_of, options_of
from dotstore_plugins.answers.formulas import Formula, are_close, evaluate
from dotstore_plugins.answers.notation import plain
from dotstore_plugins.answers.phrases import ORDERING, same_phrase, yes_or_no
from dotstore_plugins.answers.quantities import same_quantity
from dotstore_plugins.answers.values import (
    LONGEST,
    Assignment,
    Collection,
    Equation,
    Quantity,
    Value,
    Wording,
    read,
    unnamed,
)
from dotstore_plugins.answers.verdicts import all_of, any_of

_SPACE = re.compile(r"(?<!\d) | (?!\d)")
_WHOLE = re.compile("0|-?[1-9][0-9]*")
_STRING = re.compile(r"'[^']*'")
_GROUPED = re.compile(r"\d{1,3}(?:,\d{3})+")
_DOLLARS = re.compile(r"^\\?\$([\d.,]*\d)$")
_NO_VALUE = re.compile(
    r"(?i)\(?(?:none|no (?:real )?solutions?|undefined|impossible|does not exist|(?:it )?cannot be determined"
    r"|(?:not enough|insufficient) information)\b[^\d]*"
)
_EMPTY = Collection((), "{}")
#: Matching two sets takes time by the square of their size.
_LARGEST_SET = 40

Verdict = tuple[bool | None, str]


def compare(answer: str, reference: str, problem: str) -> Verdict:
    """Whether a short `answer` matches a short `reference`, and as what the two were compared."""
    if answer == reference:
        return True, "exact"
    if _WHOLE.fullmatch(answer) and _WHOLE.fullmatch(reference):
        return False, "number"
    if max(len(answer), len(reference)) > LONGEST:
        return answer.split() == reference.split() or None, "exact"
    if _STRING.fullmatch(answer) and _STRING.fullmatch(reference):
        return answer[1:-1] == reference[1:-1], "exact"
    # Beside a list, `100,200` is one too.
    if _GROUPED.fullmatch(answer) and ", " in reference and isinstance(read(plain(reference)), Collection):
        answer = answer.replace(",", ", ")
    elif _GROUPED.fullmatch(reference) and ", " in answer and isinstance(read(plain(answer)), Collection):
        reference = reference.replace(",", ", ")
    answer, reference = (plain(_DOLLARS.sub(r"\1 dollars", text)) for text in (answer, reference))
    if _SPACE.sub("", answer) == _SPACE.sub("", reference):
        return bool(answer) or None, "exact"
    return _as_choices(answer, reference, problem) or _as_values(answer, reference, problem)


def same_answer(a: str, b: str, problem: str | None = None) -> bool | None:
    """Whether two short answers are one, whichever is the more exact. None where there is no telling."""
    return compare(a, b, problem or "")[0] or any_of(
        compare(*pair, problem or "")[0] for pair in ((b, a), (a, b))
    )


@lru_cache(1024)
def choice_of(answer: str, problem: str) -> str | None:
    """The letters of the options that an answer in plain notation picks, by letter or by text."""
    options = options_of(problem)
    texts = {letter: plain(text) for letter, text in options.items() if len(text) <= LONGEST}
    if answer not in options and (
        quoted := [letter for letter in texts if texts[letter].lower() == answer.lower()]
    ):
        return quoted[0] if len(quoted) == 1 else None
    if letters := letters_of(answer, options):
        return letters
    same = [letter for letter, text in texts.items() if _as_values(answer, text, problem)[0]]
    return same[0] if len(same) == 1 else None


def _as_choices(answer: str, reference: str, problem: str) -> Verdict | None:
    a, b = letters_of(answer, {}), letters_of(reference, {})
    options = options_of(problem)
    if not options:
        if a and b:
            return a == b, "choice"
        if a and len(a) == 1 and (rest := after_letter(answer)):
            return _as_values(rest, reference, problem)
        if b and len(b) == 1 and (rest := after_letter(reference)):
            return _as_values(answer, rest, problem)
        # A letter may stand for whatever the other says.
        return (None, "choice") if (a and not answer.islower()) or (b and not reference.islower()) else None
    if (
        not (a or b or letters_of(answer, options) or letters_of(reference, options))
        and (verdict := _as_values(answer, reference, problem))[0] is not None
    ):
        return verdict  # What looks like options may be the parts of a question.
    a, b = choice_of(answer, problem) or a, choice_of(reference, problem) or b
    if a and b:
        return a == b, "choice"
    if b and b in options:
        is_none = _NO_VALUE.fullmatch(answer) and not _NO_VALUE.fullmatch(plain(options[b]))
        value = unnamed(read(answer))
        if is_none or not isinstance(value, Wording):
            return False if is_none else _as_values(answer, plain(options[b]), problem)[0], "choice"
    return None, "choice"


def _as_values(answer: str, reference: str, problem: str) -> Verdict:
    a, b = read(answer), read(reference)
    bare_a, bare_b = unnamed(a), unnamed(b)
    if not isinstance(bare_a, Wording) and not isinstance(bare_b, Wording):
        if answer != reference and answer.replace(",", ".") == reference.replace(",", "."):
            return None, "number"  # A decimal comma, or a list of two.
        return _same(a, b, problem), _kind(bare_b)
    if isinstance(bare_b, Quantity | Collection) and bare_b != _EMPTY and _NO_VALUE.fullmatch(answer):
        return False, _kind(bare_b)
    if isinstance(bare_a, Quantity) and _NO_VALUE.fullmatch(reference):
        return False, "text"
    return same_phrase(answer, reference, problem), "text" if yes_or_no(reference) is None else "yes-no"


def _kind(value: Value) -> str:
    if isinstance(value, Quantity):
        return "formula" if value.formula.variables else "number"
    return "collection" if isinstance(value, Collection) else "formula"


def _same(a: Value, b: Value, problem: str) -> bool | None:
    if (
        isinstance(a, Equation)
        and isinstance(a.right, Quantity)
        and isinstance(b, Quantity)
        and not b.formula.variables
    ):
        return _same(a.right, b, problem)  # `a + b = 7`, where the sum was asked for.
    if isinstance(a, Equation) or isinstance(b, Equation):
        return _same_equation(_difference(a), _difference(b))
    if isinstance(a, Assignment) and isinstance(b, Assignment) and a.name != b.name:
        return _same_renamed(a, b, problem)
    a, b = unnamed(a), unnamed(b)
    if isinstance(a, Quantity) and isinstance(b, Quantity):
        return same_quantity(a, b, problem)
    if isinstance(a, Collection) and isinstance(b, Collection):
        return _same_collection(a, b, problem)
    if isinstance(a, Wording | Quantity) and isinstance(b, Wording | Quantity):
        return a.text == b.text or (
            None if a.text.lower() == b.text.lower() else same_phrase(a.text, b.text, problem)
        )
    several, one = (a, b) if isinstance(a, Collection) else (b, a)
    if isinstance(several, Collection) and isinstance(one, Quantity) and one.text not in ("R", "Z", "N"):
        # `2 hours, or 120 minutes` is one answer, and so may be `x = 3, y = 4` when only y was asked for.
        verdicts = [_same(member, one, problem) for member in several.members]
        is_named = any(isinstance(member, Assignment) for member in several.members)
        names = {member.name for member in several.members if isinstance(member, Assignment)}
        units = {member.unit for member in several.members if isinstance(member, Quantity)}
        is_one = several is a and not several.brackets and (len(units) > 1 or (is_named and len(names) > 1))
        return None if is_one and any_of(verdicts) is not False else False
    return None


def _same_renamed(a: Assignment, b: Assignment, problem: str) -> bool | None:
    if isinstance(a.value, Quantity) and isinstance(b.value, Quantity):
        first, second = a.value.formula, b.value.formula
        if "(" in a.name and "(" in b.name and len(first.variables) == len(second.variables) == 1:
            return all(map(are_close, first.values, second.values))
        if first.variables or second.variables:
            return _same_equation(_difference(a), _difference(b)) or _same(a.value, b.value, problem)
    verdict = _same(a.value, b.value, problem)
    return None if verdict and {a.name, b.name} <= set("xyz") else verdict


def _difference(value: Value) -> Formula | None:
    if isinstance(value, Assignment) and isinstance(value.value, Quantity):
        return evaluate(f"{value.name}-({value.value.text})")
    return value.difference if isinstance(value, Equation) else None


def _same_equation(a: Formula | None, b: Formula | None) -> bool | None:
    if not a or not b or a.variables != b.variables or not (a.values[0] and b.values[0]):
        return None
    try:
        return all(
            are_close(x * b.values[0], y * a.values[0]) for x, y in zip(a.values, b.values, strict=True)
        )
    except OverflowError:
        return None


def _same_collection(a: Collection, b: Collection, problem: str) -> bool | None:
    brackets = {a.brackets, b.brackets}
    if len(a.members) != len(b.members):
        is_nested = any(isinstance(unnamed(member), Collection) for member in (*a.members, *b.members))
        is_named = any(isinstance(member, Assignment) for member in (*a.members, *b.members))
        return None if (is_nested or is_named) and _leaves(a) == _leaves(b) else False
    in_order = all_of(_same(x, y, problem) for x, y in zip(a.members, b.members, strict=True))
    if brackets <= {"", "{}"}:
        if in_order or ("{}" not in brackets and ORDERING.search(problem)):
            return in_order
        names = [
            {member.name for member in each.members if isinstance(member, Assignment)} for each in (a, b)
        ]
        if len(names[0]) == len(a.members) and names[0] == names[1]:
            return all_of(map(_same, _by_name(a), _by_name(b), [problem] * len(a.members)))
        verdict = _same_set(a.members, b.members, problem)
        # `p = 4, q = 3` against `3, 4` may be swapped, or only listed in another order.
        return (
            None if verdict and any(len(each) > 1 and max(map(len, each)) < 3 for each in names) else verdict
        )
    if len(brackets) == 1:
        return in_order
    if len(a.members) == 2 and not brackets & {"", "{}"}:
        return False  # Intervals with different ends.
    if "{}" in brackets or brackets & {"(]", "[)"}:
        return in_order and None
    return in_order


def _by_name(collection: Collection) -> list[Assignment]:
    return sorted(
        (member for member in collection.members if isinstance(member, Assignment)),
        key=lambda member: member.name,
    )


def _leaves(value: Value) -> int:
    value = unnamed(value)
    return sum(map(_leaves, value.members)) if isinstance(value, Collection) else 1


def _same_set(a: Sequence[Value], b: Sequence[Value], problem: str) -> bool | None:
    if len(a) > _LARGEST_SET:
        return set(a) == set(b) or None
    left = list(b)
    for member in a:
        verdicts = [_same(member, other, problem) for other in left]
        if True not in verdicts:
            return any_of(verdicts)
        del left[verdicts.index(True)]
    return True
