"""The list of traces: filters, search, order and pages. Values from the URL are only ever bound."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from dotstore.errors import UsageError
from dotstore.model.trace import Trace
from dotstore.store import Store
from dotstore.web import arguments
from dotstore.web.served import select

#: When a trace was made, as far as is known.
WHEN = "coalesce(created_at, ingested_at)"
SEARCHED_STEPS = 5_000
STRIP_STEPS = 60
_FACET_VALUES = 200


def _text(_: str, text: str) -> str:
    return text


def _has(table: str, condition: str) -> str:
    return f"exists (select 1 from {table} x where x.trace_id = traces.id and {condition})"


_TEXT_COLUMNS = ("model", "run", "dataset", "kind", "format", "problem_key", "episode", "reasoning_from")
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
_OTHER_ARGUMENTS = ("q", "unset", "sort", "page", "per_page")


@dataclass(frozen=True)
class Listing:
    traces: list[dict[str, Any]]
    total: int
    page: int
    pages: int
    #: Whether a search matched more steps than it looks at.
    truncated: bool


def list_traces(store: Store, args: Mapping[str, str]) -> Listing:
    where, params = _conditions(args)
    page, size = arguments.count(args, "page", 1), arguments.count(args, "per_page", 50, 500)
    order = _order(args.get("sort") or "-id")
    hits: dict[int, dict[str, Any]] = {}
    truncated = False
    if words := args.get("q", "").strip():
        hits, truncated = _search(store, words, where, params)
        in_problem, patterns = _in_problem(words)
        where, params = f"{where} and (id in ({_ids(hits)}) or {in_problem})", params | patterns
    total = select(store, f"select count(*) as n from traces where {where}", params)[0]["n"]
    sql = f"select id from traces where {where} order by {order} limit :size offset :skip"
    ids = [row["id"] for row in select(store, sql, params | {"size": size, "skip": (page - 1) * size})]
    rows = [row | {"match": hits.get(row["id"])} for row in summaries(store, ids)]
    return Listing(rows, total, page, max(1, -(-total // size)), truncated)


def _conditions(args: Mapping[str, str]) -> tuple[str, dict[str, Any]]:
    for name in args:
        if name not in _FILTERS and name not in _OTHER_ARGUMENTS:
            raise UsageError(
                f"there is no filter {name!r:.60}: use {', '.join([*_FILTERS, *_OTHER_ARGUMENTS])}"
            )
    params = {name: read(name, args[name]) for name, (_, read) in _FILTERS.items() if args.get(name)}
    conditions = [_FILTERS[name][0] for name in params if name not in _OF_ONE_FINDING]
    if found := [_FILTERS[name][0] for name in params if name in _OF_ONE_FINDING]:
        conditions.append(f"id in (select trace_id from findings where {' and '.join(found)})")
    if args.get("unset"):
        conditions.append(_UNSET[arguments.choice("unset", args["unset"], _UNSET)])
    return " and ".join(conditions) or "1 = 1", params


def _order(sort: str) -> str:
    """The databases disagree on where NULL sorts, so say it; the id keeps pages from overlapping."""
    column = _SORTS[arguments.choice("sort", sort.removeprefix("-"), _SORTS)]
    direction = "desc" if sort.startswith("-") else "asc"
    return f"id {direction}" if column == "id" else f"{column} {direction} nulls last, id {direction}"


def _ids(ids: Iterable[int]) -> str:
    return ", ".join(f"{trace_id:d}" for trace_id in ids) or "null"


def _search(
    store: Store, words: str, where: str, params: Mapping[str, Any]
) -> tuple[dict[int, dict[str, Any]], bool]:
    """Each trace's best matching step, and whether there may be more such traces."""
    # `search` binds no parameters of ours, so it is given the ids that the filters leave.
    among = None if where == "1 = 1" else f"id in ({_ids(store.ids(where, params))})"
    steps = store.search(words, where=among, limit=SEARCHED_STEPS + 1)
    best = {s["trace_id"]: {"node_id": s["node_id"], "snippet": s["snippet"]} for s in reversed(steps)}
    return best, len(steps) > SEARCHED_STEPS


def _in_problem(words: str) -> tuple[str, dict[str, str]]:
    parts = words.split('"')  # Every second part is a quoted phrase.
    terms = [word.removesuffix("*") for part in parts[::2] for word in part.split()] + parts[1::2]
    if len(terms) > 50 or len(words) > 2_000:
        raise UsageError("the search is too long: give at most 50 words and 2,000 characters")
    literal = str.maketrans({"!": "!!", "%": "!%", "_": "!_"})
    patterns = {f"term{i}": f"%{term.translate(literal)}%" for i, term in enumerate(terms) if term.strip()}
    likes = [f"lower(problem) like lower(:{name}) escape '!'" for name in patterns]
    return " and ".join(likes) or "1 = 0", patterns


def summaries(store: Store, ids: list[int]) -> list[dict[str, Any]]:
    """A row for each of these traces that exists, in their order, with evenly spaced step types."""
    rows = select(
        store,
        f"""select id, digest, name, kind, format, model, run, checkpoint, dataset, created_at, ingested_at,
                   node_count, valid, correct, reward, substr(problem, 1, 240) as problem
            from traces where id in ({_ids(ids)})""",
    )
    types = defaultdict(list)
    for node in select(
        store,
        f"""select n.trace_id, n.step_type from traces t join nodes n on n.trace_id = t.id
            where t.id in ({_ids(ids)}) and n.trace_id in ({_ids(ids)})
              and n.position * {STRIP_STEPS} % nullif(t.node_count, 0) < {STRIP_STEPS}
            order by n.trace_id, n.position""",
    ):
        types[node["trace_id"]].append(node["step_type"])
    by_id = {row["id"]: row | {"step_types": types[row["id"]]} for row in rows}
    return [by_id[trace_id] for trace_id in ids if trace_id in by_id]


def facets(store: Store) -> dict[str, list[str]]:
    """The commonest values of the columns that the list offers as menus."""
    return {
        column: sorted(
            row[column]
            for row in select(
                store,
                f"""select {column} from traces where {column} <> ''
                    group by 1 order by count(*) desc, 1 limit {_FACET_VALUES}""",
            )
        )
        for column in ("model", "run", "dataset")
    }


def provenance(store: Store, trace: Trace) -> dict[str, Any]:
    """What the store knows of a trace and `Trace` does not carry: its file, and the plugins that ran on it."""
    runs = "select plugin, version, state, error from plugin_runs where trace_id = :id order by plugin"
    origin = "select s.path, t.place from traces t join sources s on s.id = t.source_id where t.id = :id"
    return {
        "runs": select(store, runs, {"id": trace.id}),
        "origin": next(iter(select(store, origin, {"id": trace.id})), None),
    }
