"""A query's result as Parquet."""

import pickle
import tempfile
from collections.abc import Callable, Iterable
from datetime import date, datetime
from typing import IO, Any

from dotstore.db.query import Rows
from dotstore.errors import import_extra
from dotstore.escape import cell_text, json_line
from dotstore.model.clean import INT64


def write_parquet(batches: Iterable[Rows], file: IO[bytes]) -> None:
    """A column's type is known only after its last row, so the batches wait in a temporary file until then."""
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    seen: dict[str, set[type]] = {}
    count = 0
    with tempfile.TemporaryFile() as waiting:
        for rows in batches:
            columns = {name: [row[name] for row in rows] for name in rows.columns}
            for name, values in columns.items():
                seen.setdefault(name, set()).update(_kind(value) for value in values if value is not None)
            pickle.dump(columns, waiting)
            count += 1
        types = {name: _column_type(arrow, kinds) for name, kinds in seen.items()}
        schema = arrow.schema([(name, arrow_type) for name, (arrow_type, _) in types.items()])
        waiting.seek(0)
        with parquet.ParquetWriter(file, schema, compression="zstd") as writer:
            for _ in range(count):
                columns = {
                    name: [None if value is None else types[name][1](value) for value in values]
                    for name, values in pickle.load(waiting).items()
                }
                writer.write_table(arrow.table(columns, schema=schema))


def _kind(value: Any) -> type:
    return object if type(value) is int and value not in INT64 else type(value)


def _column_type(arrow: Any, kinds: set[type]) -> tuple[Any, Callable[[Any], Any]]:
    """The type that holds all these kinds of value, and what turns a value into it."""
    exact = {
        bool: arrow.bool_(),
        int: arrow.int64(),
        bytes: arrow.binary(),
        date: arrow.date32(),
        datetime: arrow.timestamp("us", "UTC"),
    }
    if len(kinds) == 1 and kinds <= exact.keys():
        return exact[next(iter(kinds))], lambda value: value
    if not kinds:
        return arrow.null(), str
    if kinds <= {int, float}:
        return arrow.float64(), float
    return arrow.string(), json_line if kinds & {dict, list} else cell_text
