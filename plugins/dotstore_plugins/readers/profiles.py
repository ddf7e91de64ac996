"""Profiles: a tool's records, recognised by their keys and mapped by a few lines of TOML."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dotstore import FIELDS, Reader, ReadError, Record, Sample, UsageError
from dotstore_plugins.readers.columns import Row, inherited_fields
from dotstore_plugins.readers.guess import TEXTS
from dotstore_plugins.readers.json_access import number
from dotstore_plugins.readers.rows import samples_of

#: What a profile may map, beside `meta.NAME` and `added.FIELD`.
_TARGETS = (
    *FIELDS,
    *TEXTS,
    "messages",
    "choices",
    "passage",
    "variables",
    "ratings",
    "grade",
    "error",
    "record_id",
)
_SETTINGS = ("keys", "when", "description", "version", "priority", "warning")
#: Built-in profiles come just before conversations and tables, and a user's before any reader.
_BUILT_IN, _USERS = -1, 100


@dataclass(frozen=True)
class Profile:
    #: A record has all of these paths of keys.
    keys: tuple[tuple[str, ...], ...]
    when: str | None
    #: Target to expression.
    expressions: Mapping[str, str]
    warning: str | None

    def recognises(self, record: Record) -> bool:
        value = self._respelled(record.value)
        if not all(_has(value, path) for path in self.keys):
            return False
        if self._maps_text and not record.mapped.keys().isdisjoint(TEXTS):  # The user says where it is.
            return False
        return self.when is None or bool(_evaluate(self.when, value))

    def _respelled(self, value: Any) -> Any:
        """A row whose header a spreadsheet put in capitals, with the profile's own spelling of its keys."""
        if not isinstance(value, dict) or self.keys[0][0] in value:
            return value
        own = {path[0].lower(): path[0] for path in self.keys}
        return {own.get(name.lower(), name.lower()): held for name, held in value.items()}

    @property
    def _maps_text(self) -> bool:
        return not self.expressions.keys().isdisjoint(TEXTS)

    def read(self, record: Record) -> Iterator[Sample]:
        if not isinstance(record.value, dict):
            raise ReadError("this is not a row: it has no columns")
        if self.warning:
            record.warn(self.warning)
        record = replace(record, value=self._respelled(record.value))
        scope = {**record.parent, **record.value}
        values = {target: _evaluate(expression, scope) for target, expression in self.expressions.items()}
        values |= _graded(values.pop("grade")) if "grade" in values else {}
        # The remaining columns are guessed as a table's are, but never as the model's words.
        taken = dict.fromkeys([*values, *(TEXTS if self._maps_text else ())], "")
        taken |= {target: column for target, column in self.expressions.items() if "added." not in target}
        for target in self.expressions.keys() & TEXTS:  # Or `meta` would hold the text again.
            names = re.findall(r"\w+", self.expressions[target])
            taken[target] = next((name for name in names if name in record.value), taken[target])
        row = Row(record.value, replace(record, mapped={**taken, **record.mapped}), declared=values)
        return samples_of(row, record, inherited_fields(record))


def _has(value: Any, path: tuple[str, ...]) -> bool:
    for key in path:
        if not isinstance(value, dict) or key not in value:
            return False
        value = value[key]
    return True


def _evaluate(expression: str, record: dict[str, Any]) -> Any:
    from dotstore_plugins.readers.expressions import evaluate

    try:
        return evaluate(expression, record)
    except (ValueError, TypeError) as error:
        raise ReadError(f"the profile's {expression} cannot be evaluated: {error!s:.200}") from None


def _graded(grade: Any) -> dict[str, Any]:
    """A score of 0 or 1 is a verdict, and any other is a reward."""
    scores = [number(score) for score in (grade if isinstance(grade, list) else [grade])]
    if all(score is None for score in scores):
        return {}
    return {"correct" if all(score in (0, 1, None) for score in scores) else "reward": grade}


def _expressions(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML makes a table of `meta.seed = ...`."""
    found: dict[str, Any] = {}
    for name, value in table.items():
        if name in ("meta", "added") and isinstance(value, dict):
            found |= {f"{name}.{key}": expression for key, expression in value.items()}
        elif name not in _SETTINGS:
            found[name] = value
    return found


def _reader(name: str, table: Mapping[str, Any], priority: int) -> Reader:
    keys = tuple(tuple(key.split(".")) for key in table["keys"])
    profile = Profile(keys, table.get("when"), _expressions(table), table.get("warning"))
    return Reader(
        name,
        table.get("version", "1"),
        profile.read,
        recognises=profile.recognises,
        description=table.get("description", ""),
        keys=(keys[0][0], keys[0][0].title(), keys[0][0].upper()),
        priority=table.get("priority", priority),
    )


def users_reader(name: str, table: Mapping[str, Any]) -> Reader:
    """The reader for a profile that the user wrote, which is checked first."""
    from dotstore_plugins.readers.expressions import compiled

    keys = table.get("keys")
    if not (isinstance(keys, list) and keys and all(isinstance(key, str) for key in keys)):
        raise UsageError(f'the profile {name} needs the keys that its records have, as in keys = ["riddle"]')
    if not isinstance(table.get("priority", 0), int):
        raise UsageError(f"the profile {name}: priority must be a whole number")
    for target, expression in {"when": table.get("when", "@"), **_expressions(table)}.items():
        if target.removeprefix("added.") not in (*_TARGETS, "when") and not target.startswith("meta."):
            choices = ", ".join(sorted(_TARGETS))
            raise UsageError(
                f"the profile {name}: {target} is no field; use meta.{target}, or one of {choices}"
            )
        try:
            compiled(expression)
        except (ValueError, TypeError):
            raise UsageError(
                f"the profile {name}: {target} = {expression!r} is not a JMESPath expression;"
                """ write a name with spaces as '"my column"'"""
            ) from None
    return _reader(name, table, _USERS)


_TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
READERS = [_reader(name, table, _BUILT_IN) for name, table in _TABLES.items()]
