"""Traces and query results as files, in the format that is named or that the file's suffix suggests."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from dotstore.db.query import References, Rows
from dotstore.errors import UsageError
from dotstore.escape import row_lines
from dotstore.export.diagrams import graphviz, mermaid
from dotstore.export.graphml import graphml
from dotstore.export.output_file import Target, replacing, suffix_of
from dotstore.export.parquet import write_parquet
from dotstore.model.native import to_native
from dotstore.model.trace import Trace
from dotstore.store import Store

_GRAPHS = {"mermaid": mermaid, "dot": graphviz, "graphml": graphml}
_TRACE_FORMATS = ("jsonl", "json", *_GRAPHS)
_QUERY_FORMATS = ("csv", "parquet", "jsonl", "json")
_SUFFIXES = {
    **{format: format for format in (*_TRACE_FORMATS, *_QUERY_FORMATS)},
    **{"gv": "dot", "mmd": "mermaid", "ndjson": "jsonl", "pq": "parquet"},
}
# Suffixes that promise what no export gives. Any other unknown suffix gets the default format.
_MISLEADING = re.compile("png|svg|pdf|jpe?g|html|xlsx?|tsv|gz|zst|zip|xml|ya?ml")


def graph_text(trace: Trace, format: str) -> str:
    """One trace as `mermaid`, `dot` (Graphviz) or `graphml`."""
    return "".join(f"{line}\n" for line in _GRAPHS[_known(format, _GRAPHS, "a graph")]([trace], False))


def export_traces(
    store: Store,
    file: Target,
    traces: References | None = None,
    *,
    format: str | None = None,
    where: str | None = None,
    sample: int | None = None,
) -> int:
    """Write traces, by default all, as `jsonl`, `json`, `mermaid`, `dot` or `graphml`. Returns how many."""
    format = _known(format or _guess(file) or "jsonl", _TRACE_FORMATS, "traces")
    ids = store.ids(where, sample=sample, among=traces)
    if format in _GRAPHS:
        lines: Iterable[str] = (
            f"{line}\n" for line in _GRAPHS[format](store.traces(among=ids), len(ids) > 1)
        )
    else:
        lines = row_lines(map(to_native, store.traces(among=ids, as_logged=True)), format)
    with replacing(file) as opened:
        opened.writelines(lines)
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
    format = _known(format or _guess(file) or "csv", _QUERY_FORMATS, "a query's rows")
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


def _guess(file: Target) -> str | None:
    suffix = suffix_of(file)
    if _MISLEADING.fullmatch(suffix):
        raise UsageError(
            f"no export is a .{suffix} file: name a format, or use `dotstore plot` for a picture"
        )
    return _SUFFIXES.get(suffix)


def _known(format: str, formats: Collection[str], what: str) -> str:
    name = "dot" if format == "graphviz" else format  # To a reader, `dot` is Diagram of Thought.
    if name in formats:
        return name
    hint = ", or give a query: --query 'select * from trace_summary'" if name in _QUERY_FORMATS else ""
    raise UsageError(f"{what} cannot be written as {format}: choose from {', '.join(formats)}{hint}")
