"""Compare two values part by part: equations, assignments, tuples, sets and intervals."""

from collections.abc import Sequence

from dotstore_plugins.answers.formulas import Formula, are_close, evaluate
from dotstore_plugins.answers.phrases import same_phrase
from dotstore_plugins.answers.quantities import same_quantity
from dotstore_plugins.answers.questions import asks_for_order
from dotstore_plugins.answers.values import (
    Assignment,
    Collection,
    Equation,
    Quantity,
    Value,
    Wording,
    unnamed,
)
from dotstore_plugins.answers.verdicts import all_of, any_of

#: These read as variables.
_NUMBER_SETS = ("R", "Z", "N")
#: Matching two sets takes time by the square of their size.
_LARGEST_SET = 40


def same_value(a: Value, b: Value, problem: str) -> bool | None:
    if (
        isinstance(a, Equation)
        and isinstance(a.right, Quantity)
        and isinstance(b, Quantity)
        and not b.formula.variables
    ):
        return same_value(a.right, b, problem)  # `a + b = 7`, where the sum was asked for.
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
    if isinstance(a, Collection) and isinstance(b, Quantity) and not a.brackets:
        return _is_one_answer(a, b, problem)
    if isinstance(a, Quantity) and isinstance(b, Collection) and b.brackets == "[]" and b.members:
        # `[17, 18]` is an interval, a sequence, or a list of accepted answers.
        verdicts = {same_value(a, member, problem) for member in b.members}
        return False if verdicts == {False} else None
    one = b if isinstance(a, Collection) else a
    return False if isinstance(one, Quantity) and one.text not in _NUMBER_SETS else None


def _is_one_answer(listed: Collection, reference: Quantity, problem: str) -> bool | None:
    """`1/3, or 0.333` is one answer. So may be `x = 3, y = 4`, where only y was asked for."""
    verdicts = [same_value(member, reference, problem) for member in listed.members]
    if False not in verdicts:
        return all_of(verdicts)
    units = {member.unit for member in listed.members if isinstance(member, Quantity)}
    return None if (len(units - {""}) > 1 or len(_names(listed)) > 1) and True in verdicts else False


def _names(collection: Collection) -> set[str]:
    return {member.name for member in collection.members if isinstance(member, Assignment)}


def _same_renamed(a: Assignment, b: Assignment, problem: str) -> bool | None:
    if isinstance(a.value, Quantity) and isinstance(b.value, Quantity):
        first, second = a.value.formula, b.value.formula
        if "(" in a.name and "(" in b.name and len(first.variables) == len(second.variables) == 1:
            return all(map(are_close, first.values, second.values))
        if first.variables or second.variables:
            return _same_equation(_difference(a), _difference(b)) or same_value(a.value, b.value, problem)
    verdict = same_value(a.value, b.value, problem)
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
    in_order = all_of(same_value(x, y, problem) for x, y in zip(a.members, b.members, strict=True))
    if brackets <= {"", "{}"}:
        if in_order or ("{}" not in brackets and asks_for_order(problem)):
            return in_order
        names = [_names(a), _names(b)]
        if len(names[0]) == len(a.members) and names[0] == names[1]:
            return all_of(map(same_value, _by_name(a), _by_name(b), [problem] * len(a.members)))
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
        verdicts = [same_value(member, other, problem) for other in left]
        if True not in verdicts:
            return any_of(verdicts)
        del left[verdicts.index(True)]
    return True
