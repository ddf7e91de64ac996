"""Visitors' own SQL, within a time and a row limit."""

from collections.abc import Mapping
from dataclasses import dataclass

from dotstore.db.query import Rows
from dotstore.db.sql_text import parameter_names
from dotstore.errors import UsageError
from dotstore.escape import row_lines
from dotstore.parameters import typed_params
from dotstore.store import Store

CSV_ROWS = 100_000


@dataclass(frozen=True)
class SqlLimits:
    seconds: float = 10
    rows: int = 1000


def parameters(args: Mapping[str, str]) -> dict[str, str | None]:
    """Each `:name` in the query `q`, with the value of `param.name` if there is one."""
    return {name: args.get(f"param.{name}") for name in parameter_names(args.get("q", ""))}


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
