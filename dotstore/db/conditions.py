"""A user's condition on traces, as `--where` takes it."""

import re

from dotstore.db.dialects import Database


def condition(database: Database, where: str | None) -> str:
    """SQL for a query on `traces`, from a condition that may also name the columns of `trace_summary`."""
    if not where or not where.strip():
        return "1 = 1"
    bracketed = f"(\n{where}\n)"  # On lines of its own, so that a trailing comment ends with it.
    # Only the columns that it names are joined, as most cost a look-up for each trace.
    added = _columns(database, "trace_summary") - _columns(database, "traces")
    if not (named := sorted(added.intersection(re.findall(r"\w+", where.lower())))):
        return bracketed
    summary = f"(select trace_id as _id, {', '.join(named)} from trace_summary) trace_summary"
    return f"id in (select id from traces join {summary} on _id = id where {bracketed})"


def _columns(database: Database, view: str) -> set[str]:
    with database.query(f"select * from {view} where 1 = 0", {}, None) as cursor:
        return {column[0] for column in cursor.description or ()}
