"""Traces and query results as files, in the format that is named or that the file's suffix suggests."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from dotstore.db.query import References, Rows
from dotstore.errors import UsageError
from dotstore.escape import json_line, row_lines
from dotstore.export.builtin import GRAPHS, drawn
from dotstore.export.output_file import Target, replacing, suffix_of
from dotstore.export.parquet import write_parquet
from dotstore.model.trace import Trace
from dotstore.store import Store

_QUERY_FORMATS = ("csv", "parquet", "jsonl", "json")
_QUERY_SUFFIXES = {**{format: format for format in _QUERY_FORMATS}, "ndjson": "jsonl", "pq": "parquet"}
# Suffixes that promise what no export gives. Any other unknown suffix gets the default format.
_MISLEADING = re.compile("png|svg|pdf|jpe?g|html|xlsx?|tsv|gz|zst|zip|xml|ya?ml")


def graph_text(trace: Trace, format: str) -> str:
    """One trace as `mermaid`, `dot` (Graphviz) or `graphml`."""
    return "".join(drawn(_known(format, GRAPHS, "a graph"), [trace]))


@dataclass(frozen=True)
class StoredTraces:
    """What an exporter is given."""

    store: Store
    ids: Sequence[int]
    as_logged: bool

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Trace]:
        return self.store.traces(among=self.ids, as_logged=self.as_logged)


def export_traces(
    store: Store,
    file: Target,
    traces: References | None = None,
    *,
    format: str | None = None,
    where: str | None = None,
    sample: int | None = None,
) -> int:
    """Write traces, by default all, in an exporter's format, such as `jsonl` or `mermaid`. Returns how many."""
    exporters = store._config.registry.exporters
    exporter = exporters[_known(format or _guess(store, file) or "jsonl", exporters, "traces")]
    ids = store.ids(where, sample=sample, among=traces)
    with replacing(file) as opened:
        pieces = exporter.run(StoredTraces(store, ids, exporter.as_logged))
        opened.writelines(piece if isinstance(piece, str) else f"{json_line(piece)}\n" for piece in pieces)
    return len(ids)


def export_query(
    store: Store,
    file: Target,
    query: str,
    params: Mapping[str, Any] | None = None,
    *,
    format: str | None = None,
) -> int:
    """Write a query's rows as `csv`, `parquet`, `jsonl` or `json`, a batch at a time. Returns how many."""
    format = _known(format or _guess(store, file) or "csv", _QUERY_FORMATS, "a query's rows")
    count = 0

    def batches() -> Iterator[Rows]:
        nonlocal count
        for rows in store.sql_batches(query, params):
            count += len(rows)
            yield rows

    with replacing(file, binary=format == "parquet") as opened:
        if format == "parquet":
            write_parquet(batches(), opened)
        else:
            pieces = batches()
            first = next(pieces)
            rows = chain(first, chain.from_iterable(pieces))
            opened.writelines(row_lines(rows, format, first.columns, terminal=opened.isatty()))
    return count


def _guess(store: Store, file: Target) -> str | None:
    suffix = suffix_of(file)
    exporters = store._config.registry.exporters.values()
    format = _QUERY_SUFFIXES.get(suffix) or next((x.name for x in exporters if suffix in x.suffixes), None)
    if format is None and _MISLEADING.fullmatch(suffix):
        raise UsageError(
            f"no export is a .{suffix} file: name a format, or use `dotstore plot` for a picture"
        )
    return format


def _known(format: str, formats: Collection[str], what: str) -> str:
    if format in formats:
        return format
    hint = ", or give a query: --query 'select * from trace_summary'" if format in _QUERY_FORMATS else ""
    raise UsageError(f"{what} cannot be written as {format}: choose from {', '.join(formats)}{hint}")
