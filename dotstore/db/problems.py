"""Long prompts, which are kept once however many turns or samples share them. The view `traces` puts them back."""

from collections.abc import Iterable

from sqlalchemy import delete, exists, func, select

from dotstore.db import schema as s
from dotstore.db.dialects import Connection
from dotstore.db.records import record_hash
from dotstore.db.statements import execute_in, select_in
from dotstore.db.tabulate import ColumnLists, by_column

#: A prompt of more characters than this is kept apart.
LONGEST_INLINE = 1000

_problems = s.problems.c

#: A trace's prompt, wherever it is kept.
WHOLE = func.coalesce(
    s.traces.c.problem,
    select(_problems.text).where(_problems.hash == s.traces.c.problem_hash).scalar_subquery(),
)


def set_apart(connection: Connection, traces: ColumnLists) -> None:
    """Store the long prompts of these rows, and leave a hash in place of each."""
    hash_of = {
        text: record_hash(text.encode())
        for text in set(traces["problem"])
        if text and len(text) > LONGEST_INLINE
    }
    if not hash_of:
        return
    held = {key for (key,) in select_in(connection, select(_problems.hash), _problems.hash, hash_of.values())}
    if new := sorted((key, text) for text, key in hash_of.items() if key not in held):
        connection.bulk_insert(s.problems.name, by_column(("hash", "text"), new))
    traces["problem_hash"] = list(map(hash_of.get, traces["problem"]))
    traces["problem"] = [None if text in hash_of else text for text in traces["problem"]]


def read(connection: Connection, hashes: Iterable[str]) -> dict[str, str]:
    return dict(map(tuple, select_in(connection, select(s.problems), _problems.hash, hashes)))


def drop_unused(connection: Connection, hashes: Iterable[str]) -> None:
    unused = ~exists().where(s.traces.c.problem_hash == _problems.hash)
    execute_in(connection, delete(s.problems).where(unused), _problems.hash, hashes)
