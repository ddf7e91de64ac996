"""Rows whose columns have usual names: native chains, and tables of any origin."""

import re
from collections.abc import Iterator
from dataclasses import replace

from dotstore import FIELDS, Reader, ReadError, Record, Sample
from dotstore_plugins.readers.cells import error_in
from dotstore_plugins.readers.column_names import key_of, meaning
from dotstore_plugins.readers.columns import Row, inherited_fields
from dotstore_plugins.readers.guess import TEXTS
from dotstore_plugins.readers.json_access import decoded, mapping
from dotstore_plugins.readers.profiles import users_reader
from dotstore_plugins.readers.rows import samples_of
from dotstore_plugins.readers.tool_calls import results_in

#: Objects beside a problem whose text is no model's attempt.
_NO_MODEL = re.compile(
    "choices|options|answers|context|passage|judge|judge?ment|grader|evaluation|metadata|config"
)


def recognises(record: Record) -> bool:
    if not isinstance(record.value, dict):
        return False
    row = _row(record)
    if not row.has_text:
        return _is_failure(row) or bool(_by_model(record))
    if ("role" in record.value or "type" in record.value) and not record.mapped and results_in(record.value):
        return False
    return "problem" in row.plan.columns or bool(record.mapped) or not _is_settings(row, record)


def _is_failure(row: Row) -> bool:
    """Whether a row has an error in place of a reply."""
    error = error_in(row)
    names_a_problem = "problem" in row.plan.columns or "problem_id" in row.plan.columns
    return error is not None and (names_a_problem or "message" in mapping(error))


def _row(record: Record) -> Row:
    """The record as a row, cached because both recognising and reading it need the guess."""
    last = record.cache.get("row")
    if last is None or last[0] is not record.value:
        last = record.cache["row"] = (record.value, Row(record.value, record))
    row: Row = last[1]
    return row


def _is_settings(row: Row, record: Record) -> bool:
    """Whether a lone object is a run's configuration, such as {"output": "out/", "reasoning": "high"}."""
    if record.previous is not None or record.parent or "problem_id" in row.plan.columns:
        return False
    reply, reasoning = row.take("reply"), row.take("reasoning")
    if row.take("steps") is not None or reasoning is not None:
        return False
    if row.plan.columns.get("reply", "").lower() in ("response", "reply", "completion"):
        return False
    if reply is None:
        return row.plan.columns.get("reasoning") != "reasoning"
    return isinstance(reply, str) and reply.isascii() and len(reply.split(None, 1)) == 1 and "<" not in reply


def _by_model(record: Record) -> dict[str, Row]:
    """Each model's attempt, where they sit side by side under the models' names."""
    if "problem" not in _row(record).plan.columns:
        return {}
    inner = {
        name: held for name, held in record.value.items() if type(held) is dict and _may_name_a_model(name)
    }
    rows = {name: Row(held, record) for name, held in inner.items()}
    attempts = {name: row for name, row in rows.items() if row.has_text}
    is_passage = len(attempts) == 1 and not any(row.plan.fields for row in attempts.values())
    return {} if is_passage else attempts


def _may_name_a_model(name: str) -> bool:
    return not (meaning(name) or _NO_MODEL.fullmatch(key_of(name)))


def read(record: Record) -> Iterator[Sample]:
    if not isinstance(record.value, dict):
        raise ReadError("this is not a row: it has no columns")
    row = _row(record)
    if row.has_text or _is_failure(row):
        return samples_of(row, record, inherited_fields(record))
    return _read_by_model(record)


def _read_by_model(record: Record) -> Iterator[Sample]:
    attempts = _by_model(record)
    if not attempts:
        columns = ", ".join(record.value)
        raise ReadError(f"no reasoning found in the columns {columns:.400}: try --map reasoning=COLUMN")
    outer = Row({name: held for name, held in record.value.items() if name not in attempts}, record)
    shared = inherited_fields(record) | outer.fields()
    if "answer" in shared:
        shared.setdefault("expected", shared.pop("answer"))
    meta = outer.meta()
    for name, attempt in attempts.items():
        named = {"meta.attempt" if "model" in shared else "model": name}
        for sample in samples_of(attempt, record, shared | named):
            guessed = {
                **dict.fromkeys(named, "the key of each attempt"),
                **outer.plan.guessed,
                **sample.guessed,
            }
            yield replace(sample, meta={**meta, **sample.meta}, guessed=guessed)


def _is_native(record: Record) -> bool:
    value = record.value
    if (
        not isinstance(value, dict)
        or not ("reasoning" in value or "steps" in value)
        or not recognises(record)
    ):
        return False
    plan = _row(record).plan
    return not plan.columns.keys().isdisjoint(TEXTS) and plan.guessed.keys().isdisjoint(("problem", *TEXTS))


def _read_native(record: Record) -> Iterator[Sample]:
    """Every key that is no column goes to `meta`, whatever its size, and even if it is also guessed at."""
    samples, plan = read(record), _row(record).plan
    if not plan.unused and not plan.guessed and "usage" not in record.value:
        return samples
    known = plan.columns
    meta = {
        name: held
        for name, held in record.value.items()
        if name not in FIELDS and known.get(name) != name and name not in record.mapped.values()
    }
    if not meta:
        return samples
    if inner := mapping(decoded(meta.get("meta"))):
        meta = {name: held for name, held in meta.items() if name != "meta"} | inner
    return (replace(sample, meta=meta) for sample in samples)


READERS = [
    Reader(
        "native",
        "2",
        _read_native,
        recognises=_is_native,
        description="dotstore's own JSON for chains, with steps or reasoning",
        priority=-10,
        keys=("reasoning", "steps"),
    ),
    Reader(
        "table",
        "2",
        read,
        recognises=recognises,
        description="Any rows with usual column names, or those given by --map",
        priority=-20,
        from_profile=users_reader,
    ),
]
