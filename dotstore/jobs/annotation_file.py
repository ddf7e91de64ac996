"""Annotations from a table whose rows name their traces by id, by digest, or by columns such as model and problem."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import select

from dotstore.db import annotations, problems, query
from dotstore.db import schema as s
from dotstore.db.dialects import Connection, Database
from dotstore.db.load import load_annotations
from dotstore.db.statements import transact
from dotstore.errors import NotFoundError, ReadError, UsageError
from dotstore.model.annotation import GRADES, Annotation
from dotstore.model.trace import FIELDS
from dotstore.reading.fields import coerce
from dotstore.reading.table import read_rows

_REFERENCES = ("trace_id", "trace", "digest", "id")
_KEYS = (
    "model",
    "problem",
    "problem_id",
    "problem_key",
    "dataset",
    "run",
    "checkpoint",
    "temperature",
    "episode",
    "turn",
    "sample",
)
_NODE = ("node_id", "node")

Row = dict[str, Any]


def annotate_from(database: Database, path: Path, key: Sequence[str], author: str | None) -> int:
    """Record all of the file's annotations or, if a row is wrong, none. Returns how many were new."""
    if not path.is_file():
        raise NotFoundError(f"{path}: no such file")
    key = [name.lower() for name in ([key] if isinstance(key, str) else key)]
    if unknown := [name for name in key if name not in s.traces.c and name not in _REFERENCES]:
        raise UsageError(f"the key {unknown[0]} is no column of traces")
    rows = [(place, {str(name).strip().lower(): row[name] for name in row}) for place, row in read_rows(path)]
    notes: list[tuple[str, int, Annotation]] = []
    for (place, row), (names, ids) in zip(rows, _matches(database, path, rows, key), strict=True):
        with _blamed_on(path, place):
            notes += [
                (place, trace_id, note) for note in _annotations(row, names, author) for trace_id in ids
            ]
    # The table `annotations`, written out, is a history in which a later row corrects an earlier one.
    if not all(row.keys() >= {"trace_id", "name", "value", "created_at"} for _, row in rows):
        _refuse_conflicts(path, notes)

    def record(connection: Connection) -> int:
        missing = annotations.missing_nodes(connection, [note[1:] for note in notes])
        for place, trace_id, note in notes:
            if (trace_id, note.node_id) in missing:
                with _blamed_on(path, place):
                    raise NotFoundError(f"trace {trace_id} has no node {note.node_id}")
        new = _unsaid(connection, [note[1:] for note in notes])
        annotations.append(connection, new)
        return len(new)

    return transact(database, record)


def _refuse_conflicts(path: Path, notes: Sequence[tuple[str, int, Annotation]]) -> None:
    """Rows that are meant for several samples of a problem would each apply to all, and the last would stand."""
    first: dict[tuple[Any, ...], tuple[str, str]] = {}
    for place, trace_id, note in notes:
        other, value = first.setdefault((trace_id, note.node_id, note.name, note.author), (place, note.value))
        if value != note.value:
            raise ReadError(
                f"{path}: {other} and {place} give trace {trace_id} different values of {note.name} "
                f"({value!r:.40} and {note.value!r:.40}): tell their traces apart with a column such as sample "
                "or trace_id; nothing was recorded"
            )


@contextmanager
def _blamed_on(path: Path, place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, NotFoundError) as error:
        raise ReadError(f"{path}: {place}: {error}; nothing was recorded") from None


def _unsaid(connection: Connection, notes: Sequence[tuple[int, Annotation]]) -> list[tuple[int, Annotation]]:
    """Loading a file again, as from cron, adds nothing and so does not undo another author's correction."""

    def subject(trace_id: int, note: Annotation) -> tuple[Any, ...]:
        return trace_id, note.node_id, note.name, note.author

    held = load_annotations(connection, {trace_id for trace_id, _ in notes})
    before = {subject(trace_id, note): note.value for trace_id, listed in held.items() for note in listed}
    after = {subject(*pair): pair[1].value for pair in notes}
    return [pair for pair in notes if before.get(subject(*pair)) != after[subject(*pair)]]


def _matches(
    database: Database, path: Path, rows: Sequence[tuple[str, Row]], key: Sequence[str]
) -> list[tuple[Sequence[str], list[int]]]:
    """For each row, the columns that name its traces, and those traces."""
    finder = _Finder(database)
    # From the whole file: a row that leaves out its problem does not mean every trace of its model.
    settings = [name for name in _KEYS if any(name in row for _, row in rows)]
    matches = []
    for place, row in rows:
        with _blamed_on(path, place):
            names = key or _key_of(row, settings)
            matches.append((names, finder.find(names, _filled(row))))
    # A column `id` may be the log's own numbering. It is the trace's if it agrees with the rest in every row.
    own = [
        [trace_id for trace_id in ids if str(trace_id) == _reference(row.get("id"))]
        for (_, row), (_, ids) in zip(rows, matches, strict=True)
    ]
    if key or not all(own):
        return matches
    return [(names, ids) for (names, _), ids in zip(matches, own, strict=True)]


def _key_of(row: Row, settings: Sequence[str]) -> Sequence[str]:
    names = [name for name in _REFERENCES[:-1] if name in row][:1] or settings
    if not names and "id" not in row:
        raise ReadError(
            f"no column names a trace: add trace_id, digest or some of {', '.join(_KEYS)}, or give --key"
        )
    return names or ["id"]


def _filled(row: Row) -> Row:
    return {name: value for name, value in row.items() if value not in (None, "")}


def _reference(value: Any) -> str:
    return str(value).strip().removesuffix(".0")


def _annotations(row: Row, key: Sequence[str], author: str | None) -> Iterator[Annotation]:
    """One from the columns `name` and `value`, or else one from each column that is not part of the key."""
    is_pair = "name" in row and "value" in row and "name" not in key
    row = _filled(row)
    node = next((row[name] for name in _NODE if name in row), None)
    node_id = None if node is None else _integer(node)
    if is_pair:
        values = {str(row.get("name", "")).strip(): row["value"]} if "value" in row else {}
    else:
        reserved = (*key, *_REFERENCES, *_KEYS, *_NODE, "name", "author", "created_at")
        values = {name: value for name, value in row.items() if name not in reserved}
    for name, value in values.items():
        is_grade = name in GRADES
        yield Annotation(
            name,
            coerce(name, value) if is_grade else value,
            None if is_grade else node_id,
            row.get("author", author),
        )


def _integer(value: Any) -> int:
    try:
        return int(_reference(value))
    except ValueError:
        raise ReadError(f"node_id must be an integer, not {value!r:.60}") from None


class _Finder:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._indexes: dict[tuple[str, ...], Mapping[tuple[Any, ...], list[int]]] = {}

    def find(self, names: Sequence[str], row: Row) -> list[int]:
        if len(names) == 1 and names[0] in _REFERENCES:
            if names[0] not in row:
                raise ReadError(f"{names[0]} is empty")
            reference, is_digest = _reference(row[names[0]]), names[0] == "digest"
            whole = self._index(("digest" if is_digest or len(reference) == 64 else "id",)).get((reference,))
            return whole or [query.resolve(self._database, reference, digest=is_digest)]
        values = tuple(
            _comparable(coerce(n, row[n]) if n in row and n in FIELDS else row.get(n)) for n in names
        )
        if ids := self._index(tuple(names)).get(values):
            return ids
        raise NotFoundError("no trace has " + ", ".join(f"{name}={row.get(name)!r:.60}" for name in names))

    def _index(self, names: tuple[str, ...]) -> Mapping[tuple[Any, ...], list[int]]:
        """One pass over `traces`, where a query for each row would scan it each time."""
        if names not in self._indexes:
            index = self._indexes[names] = defaultdict(list)
            named = {"trace": s.traces.c.id, "trace_id": s.traces.c.id, "problem": problems.WHOLE}
            columns = [named[name] if name in named else s.traces.c[name] for name in names]
            with self._database.reading() as connection:
                for trace_id, *values in connection.execute(
                    select(s.traces.c.id.label("_"), *columns).order_by(s.traces.c.id)
                ):
                    index[tuple(map(_comparable, values))].append(trace_id)
        return self._indexes[names]


def _comparable(value: Any) -> str | None:
    """Spreadsheets change line ends and spaces, and turn every value into text."""
    return None if value is None else " ".join(str(value).split())
