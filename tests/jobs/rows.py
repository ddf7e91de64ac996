"""What a store holds, in a form that can be compared."""

import json

RESULTS = ("edges", "statuses", "labels", "findings", "metrics", "artifacts", "signatures", "plugin_runs")
RESULTS += ("grades", "segments", "candidates")
PER_TRACE = ("nodes", "tool_calls", "annotations", *RESULTS, *(f"{table}_history" for table in RESULTS))

_OF_THE_RUN = {"id", "trace_id", "ingest_id", "source_id", "seconds", "bookmark", "created_at"}
_OF_THE_RUN |= {"ingested_at", "ran_at", "replaced_at", "read_at"}


def value(store, sql):
    [found] = column(store, sql)
    return found


def column(store, sql):
    return [found for (found,) in tuples(store, sql)]


def tuples(store, sql):
    return [tuple(row.values()) for row in store.sql(sql)]


def count(store, table="traces"):
    return value(store, f"select count(*) from {table}")


def _comparable(rows, left_out):
    kept = ({name: _plain(item) for name, item in row.items() if name not in left_out} for row in rows)
    return sorted(json.dumps(row, sort_keys=True, default=str) for row in kept)


def _plain(item):
    return float(item) if type(item) is int else item


def by_digest(store, *ignored):
    """Every row under its trace's digest or its file's path, without ids and times."""
    queries = {
        table: f"select t.digest, x.* from {table} x left join traces t on t.id = x.trace_id"
        for table in PER_TRACE
    }
    queries |= {table: f"select * from {table}" for table in ("traces", "sources", "rejects")}
    queries["origins"] = "select s.path, o.* from _origins o join sources s on s.id = o.source_id"
    queries["records"] = "select hash from _records"
    return {name: _comparable(store.sql(sql), {*_OF_THE_RUN, *ignored}) for name, sql in queries.items()}


def exactly(store):
    """Every row of every public table, ids and times included."""
    tables = {row["table"] for row in store.schema() if row["kind"] == "table"} | {"traces", *PER_TRACE}
    return {table: _comparable(store.sql(f"select * from {table}"), ()) for table in tables}
