"""Visitors' own SQL, within a time and a row limit."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from dotstore.db.query import Rows
from dotstore.errors import UsageError
from dotstore.escape import row_lines
from dotstore.parameters import typed_params
from dotstore.store import Store

CSV_ROWS = 100_000

# Strings, comments and Postgres casts are matched only to be passed over.
_PARAMETER = re.compile(r"""'[^']*'?|"[^"]*"?|--[^\n]*|::|:([A-Za-z_]\w*)""")
_TRACE_COLUMN = re.compile(r"(\w+_)?trace(_id)?(_[0-9ab])?")
_FROM = re.compile(r"\bfrom\s+(\w+)", re.IGNORECASE)


@dataclass(frozen=True)
class SqlLimits:
    seconds: float = 10
    rows: int = 1000


def parameters(args: Mapping[str, str]) -> dict[str, str | None]:
    """Each `:name` in the query `q`, with the value of `param.name` if there is one."""
    return {name: args.get(f"param.{name}") for name in _PARAMETER.findall(args.get("q", "")) if name}


def run(store: Store, args: Mapping[str, str], limits: SqlLimits) -> Rows:
    if not args.get("q", "").strip():
        raise UsageError("there is no query: give it as q")
    texts = {name: text for name, text in parameters(args).items() if text is not None}
    params = typed_params(store, args["q"], texts)
    return store.sql(args["q"], params, limit=limits.rows, timeout=limits.seconds)


def as_csv(store: Store, args: Mapping[str, str], limits: SqlLimits) -> str:
    """The whole result or an error, since a file cannot say that it was cut short."""
    most = max(limits.rows, CSV_ROWS)
    rows = run(store, args, SqlLimits(limits.seconds, most))
    if rows.truncated:
        raise UsageError(f"the result has more than {most:,} rows: use `dotstore sql --format csv`")
    return "".join(row_lines(rows, "csv", rows.columns))


def trace_columns(sql: str, columns: list[str]) -> set[str]:
    """Those that hold trace ids, going by their names. A bare `id` counts if the query reads `traces` first."""
    first = _FROM.search(sql)
    bare = "id" if first and first[1].lower() == "traces" else None
    return {column for column in columns if column == bare or _TRACE_COLUMN.fullmatch(column)}
