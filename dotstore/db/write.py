"""Insert whole traces, inside the caller's transaction."""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import select

from dotstore.db import problems, run_sets
from dotstore.db import schema as s
from dotstore.db.dialects import Connection
from dotstore.db.statements import select_in
from dotstore.db.tabulate import Tables, with_ids


def stored_ids(connection: Connection, digests: Iterable[str]) -> dict[str, int]:
    traces = s.traces.c
    return dict(map(tuple, select_in(connection, select(traces.digest, traces.id), traces.digest, digests)))


def insert_traces(
    connection: Connection, tables: Tables, heads: Mapping[int, dict[str, Any]]
) -> dict[int, int]:
    """Insert the traces whose indexes are in `heads`, which adds to their columns. Returns their ids.

    Raises `Conflict` if another writer has stored one of them.
    """
    if not heads:
        return {}
    unnumbered = [index for index, head in heads.items() if "id" not in head]
    ids = {index: head["id"] for index, head in heads.items() if "id" in head}
    ids.update(zip(unnumbered, connection.new_ids(s.traces.name, len(unnumbered)), strict=True))
    columns = with_ids(tables["traces"], ids)
    columns["id"] = columns.pop("trace_id")
    order = [index for index in tables["traces"]["trace_id"] if index in heads]
    for name in heads[order[0]].keys() - {"id"}:
        columns[name] = [heads[index][name] for index in order]
    problems.set_apart(connection, columns)
    connection.bulk_insert(s.traces.name, columns)
    for table in tables.keys() - {"traces", s.run_sets.name, s.runs.name}:
        if (columns := with_ids(tables[table], ids))["trace_id"]:
            connection.bulk_insert(table, columns)
    if s.runs.name in tables:
        run_sets.insert(connection, with_ids(tables[s.run_sets.name], ids), tables[s.runs.name])
    return ids
