"""Read traces back, equal to those that were stored."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from sqlalchemy import ColumnElement, Select, select

from dotstore.db import problems
from dotstore.db import schema as s
from dotstore.db.abbreviations import FROM_THE_LOG
from dotstore.db.dialects import Connection, Database
from dotstore.db.result_tables import RESULT_TABLES, column_of
from dotstore.db.statements import chunks, select_in
from dotstore.model.annotation import Annotation
from dotstore.model.graph import Edge, Node
from dotstore.model.result_kinds import ResultKind
from dotstore.model.results import Results, Status
from dotstore.model.tool_call import ToolCall
from dotstore.model.trace import FIELDS, Trace
from dotstore.pipeline.analysis import Analysis

T = TypeVar("T")
Query = Select[*tuple[Any, ...]]

_COPIED = ("id", "digest", "kind", "format", "reader_version", "meta", *FIELDS)


def _by_trace(
    connection: Connection, query: Query, ids: Iterable[int], make: Callable[..., T]
) -> dict[int, list[T]]:
    """Group rows by their first column, a trace's id, making a value of the others."""
    grouped: dict[int, list[T]] = defaultdict(list)
    for trace_id, *values in select_in(connection, query, query.selected_columns[0], ids):
        grouped[trace_id].append(make(*values))
    return grouped


def _ordered(table: Any, columns: str, order: str, *conditions: ColumnElement[bool]) -> Query:
    query = select(table.c.trace_id, *(column_of(table, name) for name in columns.split())).where(*conditions)
    return query.order_by(table.c.trace_id, *(table.c[name] for name in order.split()))


def load_annotations(connection: Connection, ids: Iterable[int]) -> dict[int, list[Annotation]]:
    return _by_trace(
        connection,
        _ordered(s.annotations, "name value node_id author created_at", "created_at id"),
        ids,
        Annotation,
    )


def load_logged(connection: Connection, ids: Sequence[int]) -> dict[int, Trace]:
    """The traces as they were read, with their annotations listed but not applied."""
    node_query = _ordered(s.nodes, "node_id text role char_start name score meta", "position")
    nodes = _by_trace(connection, node_query, ids, _node)
    edge_query = _ordered(s.edges, "src dst kind reader", "position", s.edges.c.plugin == FROM_THE_LOG)
    edges = _by_trace(connection, edge_query, ids, Edge)
    status_query = _ordered(
        s.statuses, "node_id mark by_node set_by", "position", s.statuses.c.plugin.is_(None)
    )
    statuses = _by_trace(connection, status_query, ids, Status)
    call_query = _ordered(s.tool_calls, "name arguments result is_error call_id episode", "position")
    calls = _by_trace(connection, call_query, ids, ToolCall)
    annotations = load_annotations(connection, ids)
    rows = list(select_in(connection, select(s.traces).order_by(s.traces.c.id), s.traces.c.id, ids))
    long: Mapping[str, Any] = problems.read(
        connection, {row.problem_hash for row in rows if row.problem_hash}
    )
    return {
        row.id: Trace(
            nodes[row.id],
            edges[row.id],
            statuses[row.id],
            row.entrypoints or (),
            tool_calls=calls[row.id],
            annotations=annotations[row.id],
            **{name: getattr(row, name) for name in _COPIED}
            | {
                "correct": row.logged_correct,
                "reward": row.logged_reward,
                "problem": long.get(row.problem_hash, row.problem),
            },
        )
        for row in rows
    }


def _node(node_id: int, text: str, role: str, start: int, name: str, score: float, meta: Any) -> Node:
    return Node(node_id, text, role, start, name, None, score, meta or {})


def load_results(
    connection: Connection, ids: Sequence[int], plugins: Collection[str] | None = None
) -> dict[int, dict[str, Results]]:
    """By trace and plugin, the results in force. A plugin that gave none is left out."""
    found: dict[tuple[int, str], dict[ResultKind, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for where in RESULT_TABLES:
        query = _ordered(
            where.table, " ".join(["plugin", *where.columns]), " ".join(where.order), where.is_result
        )
        if plugins is not None:
            query = query.where(where.plugin.in_(plugins))
        for trace_id, name, *values in select_in(connection, query, where.table.c.trace_id, ids):
            found[trace_id, name][where.kind].append(where.kind.type(*values))
    results: dict[int, dict[str, Results]] = defaultdict(dict)
    for (trace_id, name), lists in sorted(found.items()):
        results[trace_id][name] = Results(
            **{kind.field: kind.pack(tuple(items)) for kind, items in lists.items()}
        )
    return results


def load_traces(connection: Connection, ids: Sequence[int]) -> dict[int, Trace]:
    """The traces with all that the store knows: results, step types, and the grades in force."""
    results = load_results(connection, ids)
    query = select(s.traces.c.id, s.traces.c.classifier)
    classifiers = dict(tuple(row) for row in select_in(connection, query, s.traces.c.id, ids))
    return {
        trace_id: Analysis(trace, results=results[trace_id]).analysed(classifiers[trace_id] or "")
        for trace_id, trace in load_logged(connection, ids).items()
    }


def stream(
    database: Database, ids: Iterable[int], load: Callable[[Connection, Sequence[int]], dict[int, Trace]]
) -> Iterator[list[Trace]]:
    """A few traces at a time, holding no transaction while the caller works."""
    for chunk in chunks(ids, 100):
        with database.reading() as connection:
            traces = load(connection, chunk)
        yield [traces[trace_id] for trace_id in chunk if trace_id in traces]
