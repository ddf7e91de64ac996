"""The list of traces: filters, search, order and pages. Values from the URL are only ever bound."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from dotstore.db.annotations import FROM_LOG
from dotstore.errors import UsageError
from dotstore.model.trace import Trace
from dotstore.store import Store
from dotstore.web import arguments
from dotstore.web.search import SearchHits, search
from dotstore.web.served import id_list, select

#: When a trace was made, as far as is known.
WHEN = "coalesce(created_at, ingested_at)"
STRIP_STRETCHES = 60
_FACET_VALUES = 200


def _text(_: str, text: str) -> str:
    return text


def _has(table: str, condition: str) -> str:
    return f"exists (select 1 from {table} x where x.trace_id = traces.id and {condition})"


_TEXT_COLUMNS = (
    "model",
    "run",
    "dataset",
    "kind",
    "format",
    "problem_key",
    "episode",
    "reasoning_from",
    "graded_by",
)
_FILTERS: dict[str, tuple[str, Callable[[str, str], Any]]] = {
    **{column: (f"{column} = :{column}", _text) for column in _TEXT_COLUMNS},
    "checkpoint": ("checkpoint = :checkpoint", arguments.integer),
    "ingest": ("ingest_id = :ingest", arguments.integer),
    "correct": ("correct = :correct", arguments.boolean),
    "valid": ("valid = :valid", arguments.boolean),
    "since": (f"{WHEN} >= :since", arguments.day_start),
    "until": (f"{WHEN} <= :until", arguments.day_end),
    "min_steps": ("node_count >= :min_steps", arguments.integer),
    "max_steps": ("node_count <= :max_steps", arguments.integer),
    "step_type": (_has("nodes", "x.step_type = :step_type"), _text),
    "finding": ("code = :finding", _text),
    "severity": ("severity = :severity", _text),
    "ran": (_has("plugin_runs", "x.plugin = :ran and x.state <> 'failed'"), _text),
    "failed": (_has("plugin_runs", "x.plugin = :failed and x.state = 'failed'"), _text),
    "missing": ("not " + _has("plugin_runs", "x.plugin = :missing"), _text),
}
_OF_ONE_FINDING = ("finding", "severity")
_UNSET = {column: f"coalesce({column}, '') = ''" for column in ("model", "run", "dataset")} | {
    "correct": "correct is null"
}
_SORTS = {
    **{column: column for column in ("id", "model", "correct", "reward")},
    "steps": "node_count",
    "time": WHEN,
}
#: The arguments that choose traces or order them.
CHOICES = (*_FILTERS, "q", "unset", "labelled", "sort")
_ARGUMENTS = (*CHOICES, "page", "per_page")


@dataclass(frozen=True)
class Listing:
    traces: list[dict[str, Any]]
    total: int
    page: int
    pages: int
    #: Whether a search matched more steps than it looks at, so that `total` may be too low.
    truncated: bool
    #: The arguments that mean nothing here.
    ignored: list[str]


def list_traces(store: Store, args: Mapping[str, str]) -> Listing:
    ignored = _ignored(args)
    page, size = arguments.count(args, "page", 1), arguments.count(args, "per_page", 50, 500)
    order = _order(*_sort(args))
    where, params, hits = _chosen(store, args)
    total = select(store, f"select count(*) as n from traces where {where}", params)[0]["n"]
    sql = f"select id from traces where {where} order by {order} limit :size offset :skip"
    ids = [row["id"] for row in select(store, sql, params | {"size": size, "skip": (page - 1) * size})]
    rows = [row | {"match": hits.steps.get(row["id"])} for row in summaries(store, ids)]
    return Listing(rows, total, page, arguments.pages_of(total, size), hits.truncated, ignored)


def place_in_list(store: Store, trace_id: int, args: Mapping[str, str]) -> dict[str, Any]:
    """The traces before and after one, and how many. Labelling may have taken the trace itself off the list."""
    column, descending = _sort(args)
    where, params, hits = _chosen(store, args)
    params |= {"own": trace_id}
    beyond, own = "<" if descending else ">", f"(select {column} from traces where id = :own)"
    later = f"""case when {column} = {own} or ({column} is null and {own} is null) then id {beyond} :own
                     else coalesce({column} {beyond} {own}, {column} is null) end"""
    if column == "id":
        later = f"id {beyond} :own"
    others = f"from traces where {where} and id <> :own"
    [counts] = select(
        store, f"select count(*) as n, count(*) filter (where {later}) as later {others}", params
    )

    def nearest(condition: str, order: str) -> int | None:
        rows = select(store, f"select id {others} and {condition} order by {order} limit 1", params)
        return rows[0]["id"] if rows else None

    return {
        "number": counts["n"] - counts["later"] + 1,
        "of": counts["n"] + 1,
        "truncated": hits.truncated,
        "previous": nearest(f"not ({later})", _order(column, not descending, nulls="first")),
        "next": nearest(later, _order(column, descending)),
    }


def _ignored(args: Mapping[str, str]) -> list[str]:
    """Mail and chat programs add arguments to a link. A misspelt filter, though, must not pass for none."""
    unknown = [name for name in args if name not in _ARGUMENTS]
    for name in unknown:
        if near := get_close_matches(name.lower(), _ARGUMENTS, 1, 0.8):
            raise UsageError(f"there is no filter {name!r:.60}: did you mean {near[0]}?")
    return unknown


def _chosen(store: Store, args: Mapping[str, str]) -> tuple[str, dict[str, Any], SearchHits]:
    where, params = _conditions(args)
    if words := args.get("q", "").strip():
        hits = search(store, words, where, params)
        return f"id in ({id_list(hits.ids)})", {}, hits
    return where, params, SearchHits(set(), {}, False)


def _conditions(args: Mapping[str, str]) -> tuple[str, dict[str, Any]]:
    params = {name: read(name, args[name]) for name, (_, read) in _FILTERS.items() if args.get(name)}
    conditions = [_FILTERS[name][0] for name in params if name not in _OF_ONE_FINDING]
    if found := [_FILTERS[name][0] for name in params if name in _OF_ONE_FINDING]:
        conditions.append(f"id in (select trace_id from findings where {' and '.join(found)})")
    if args.get("unset"):
        conditions.append(_UNSET[arguments.choice("unset", args["unset"], _UNSET)])
    if args.get("labelled"):
        by_people = f"select trace_id from annotations where coalesce(author, '') not like '{FROM_LOG}%'"
        conditions.append(
            f"id {'in' if arguments.boolean('labelled', args['labelled']) else 'not in'} ({by_people})"
        )
    return " and ".join(conditions) or "1 = 1", params


def _sort(args: Mapping[str, str]) -> tuple[str, bool]:
    """The column, and whether it descends."""
    sort = args.get("sort") or "-id"
    return _SORTS[arguments.choice("sort", sort.removeprefix("-"), _SORTS)], sort.startswith("-")


def _order(column: str, descending: bool, nulls: str = "last") -> str:
    """The databases disagree on where NULL sorts, so say it; the id keeps pages from overlapping."""
    direction = "desc" if descending else "asc"
    return f"id {direction}" if column == "id" else f"{column} {direction} nulls {nulls}, id {direction}"


def summaries(store: Store, ids: list[int]) -> list[dict[str, Any]]:
    """A row for each of these traces that exists, in their order.

    A trace is cut into stretches. `step_mix` counts each one's step types, and `step_types` has its first.
    """
    rows = select(
        store,
        f"""select id, digest, name, kind, format, model, run, checkpoint, dataset, created_at, ingested_at,
                   node_count, valid, correct, reward, final_answer, substr(problem, 1, 240) as problem
            from traces where id in ({id_list(ids)})""",
    )
    stretches: dict[int, dict[int, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for row in select(
        store,
        f"""select n.trace_id, n.position * {STRIP_STRETCHES} / nullif(t.node_count, 0) as stretch,
                   coalesce(n.step_type, '') as step_type, count(*) as steps
            from traces t join nodes n on n.trace_id = t.id
            where t.id in ({id_list(ids)}) and n.trace_id in ({id_list(ids)})
            group by 1, 2, 3 order by 1, min(n.position)""",
    ):
        stretches[row["trace_id"]][row["stretch"]][row["step_type"]] = row["steps"]
    for row in rows:
        row["step_mix"] = list(stretches[row["id"]].values())
        row["step_types"] = [next(iter(mix)) or None for mix in row["step_mix"]]
    by_id = {row["id"]: row for row in rows}
    return [by_id[trace_id] for trace_id in ids if trace_id in by_id]


def facets(store: Store) -> dict[str, list[str]]:
    """The commonest values of the filters that the list offers as menus."""

    def commonest(table: str, column: str) -> list[str]:
        sql = f"select {column} from {table} where {column} <> '' group by 1 order by count(*) desc, 1"
        return sorted(row[column] for row in select(store, f"{sql} limit {_FACET_VALUES}"))

    columns = {column: commonest("traces", column) for column in ("model", "run", "dataset")}
    return columns | {"finding": commonest("findings", "code")}


def provenance(store: Store, trace: Trace) -> dict[str, Any]:
    """What the store knows of a trace and `Trace` does not carry: its file, and the plugins that ran on it."""
    runs = "select plugin, version, state, error from plugin_runs where trace_id = :id order by plugin"
    origin = "select s.path, t.place from traces t join sources s on s.id = t.source_id where t.id = :id"
    return {
        "runs": select(store, runs, {"id": trace.id}),
        "origin": next(iter(select(store, origin, {"id": trace.id})), None),
    }
