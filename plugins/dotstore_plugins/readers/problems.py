"""The whole of a problem, when a row keeps its choices, its passage or a template's values apart."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from dotstore_plugins.readers.column_names import key_of
from dotstore_plugins.readers.json_access import decoded, first, mapping

PARTS = ("choices", "passage", "variables")

_USUAL_NAMES = {
    "choices": re.compile("choices|options|answer(?:choices|options)|endings"),
    "choice": re.compile(r"(?:choice|option|op|answer|ending|sol)(?:[a-j]|\d)"),
    "passage": re.compile("passage|context|article|story|paragraph|premise"),
    "variables": re.compile("vars|variables|template(?:vars|variables|values)"),
}
_LETTERS = ("A", "B", "C", "D", "E", "F", "G", "H", "I", "J")
_SLOT = re.compile(r"\{\{\s{0,9}(\w+)\s{0,9}\}\}|\{(\w+)\}")


def parts_in(values: Mapping[str, Any]) -> dict[str, Any]:
    """The `choices`, `passage` and `variables` among a row's columns."""
    columns = _columns(tuple(values))
    if not columns:
        return {}
    parts = {part: decoded(values[names[0]]) for part, names in columns.items()}
    if len(each := columns.get("choice", ())) > 1 and not parts.get("choices"):
        parts["choices"] = [values[name] for name in each if values[name] not in (None, "")]
    if (
        isinstance(passage := parts.get("passage"), str)
        and len(passage.split(None, 3)) < 4
        and passage.isascii()
    ):
        del parts["passage"]  # A setting, such as the length of the context.
    return parts


@lru_cache(256)
def _columns(names: tuple[str, ...]) -> dict[str, list[str]]:
    found = {
        part: [name for name in names if usual.fullmatch(key_of(name))]
        for part, usual in _USUAL_NAMES.items()
    }
    if {"A", "B", "C"} <= set(names):
        found["choice"] = [letter for letter in _LETTERS if letter in names]
    return {part: columns for part, columns in found.items() if columns}


def whole_problem(problem: str, parts: Mapping[str, Any]) -> str:
    """The problem with each of the parts that it does not already include."""
    if variables := mapping(parts.get("variables")):
        problem = _SLOT.sub(lambda slot: str(variables.get(slot[1] or slot[2], slot[0])), problem)
    choices = _labelled(parts.get("choices"))
    # A lone choice is the reference, as in lighteval's generative tasks.
    if len(choices) > 1 and not all(text in problem for _, text in choices):
        problem = "\n".join([problem, "", *(f"{label}) {text}" for label, text in choices)])
    passage = parts.get("passage")
    if isinstance(passage, str) and passage.strip() not in problem:
        problem = f"{passage.strip()}\n\n{problem}"
    return problem


def _labelled(choices: Any) -> list[tuple[str, str]]:
    """From a list, an object by letter, parallel lists of labels and texts, or a list of such pairs."""
    if isinstance(choices, dict) and isinstance(texts := choices.get("text"), list):
        pairs = list(zip(choices.get("label") or _LETTERS, texts, strict=False))
    elif isinstance(choices, dict):
        pairs = list(choices.items()) if all(len(label) < 3 for label in choices) else []
    elif isinstance(choices, list):
        pairs = [
            (first(item, "label", "key") or _letter(index), first(item, "text", "value") or item)
            for index, item in enumerate(choices)
            if not isinstance(item, dict) or first(item, "label", "key")
        ]
    else:
        return []
    return [(str(label), str(text)) for label, text in pairs if isinstance(text, str | int | float)]


def _letter(index: int) -> str:
    return chr(ord("A") + index) if index < 26 else str(index + 1)
