"""The counts on the front page."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from typing import Any

from dotstore.store import Store
from dotstore.web import ranking
from dotstore.web.listing import WHEN
from dotstore.web.served import select

_PERIODS = 90


def counts(store: Store) -> dict[str, Any]:
    """All that takes a pass over the store."""
    now = datetime.now(UTC)
    [totals] = select(
        store,
        """select count(*) as traces, coalesce(sum(node_count), 0) as steps,
                  count(*) filter (where kind = 'chain') as chains, count(*) filter (where kind = 'graph') as graphs,
                  count(*) filter (where correct) as correct, count(*) filter (where not correct) as wrong,
                  count(*) filter (where not valid) as invalid, count(distinct coalesce(model, '')) as models
           from traces""",
    )
    days = select(
        store, f"select substr(cast({WHEN} as text), 1, 10) as day, count(*) as n from traces group by 1"
    )
    findings = select(
        store,
        """select code, severity, min(plugin) as plugin, count(distinct trace_id) as traces
           from findings group by code, severity
           order by case severity when 'error' then 0 when 'warning' then 1 else 2 end, 4 desc, 1 limit 20""",
    )
    return {
        "counted_at": now,
        "totals": totals,
        "timeline": _timeline({date.fromisoformat(row["day"]): row["n"] for row in days}),
        **ranking.figures(store),
        "findings": findings,
        "plugins": [plugin for plugin in store.plugins() if plugin["kind"] != "reader"],
    }


def activity(store: Store) -> dict[str, Any]:
    """The latest ingests and rejects, which are cheap enough to be always current."""
    shown = ("id", "started_at", "state", "stored", "duplicates", "rejected", "invalid", "paths")
    rejects = "select id, ingest_id, created_at, path, place, cause from rejects"
    return {
        "ingests": [{name: row[name] for name in shown} for row in store.ingests(6)],
        "rejects": select(store, f"{rejects} order by id desc limit 6"),
        "reject_count": select(store, "select count(*) as n from rejects")[0]["n"],
    }


def _period(day: date, unit: str) -> tuple[date, date]:
    """The first and last day of the period that holds `day`."""
    if unit == "day":
        return day, day
    if unit == "week":
        monday = day - timedelta(day.weekday())
        return monday, monday + min(timedelta(6), date.max - monday)
    if unit == "month" and day.month < 12:
        return day.replace(day=1), date(day.year, day.month + 1, 1) - timedelta(1)
    return date(day.year, 12 if unit == "month" else 1, 1), date(day.year, 12, 31)


def _timeline(days: Mapping[date, int]) -> dict[str, Any]:
    """Traces in each period, in the finest unit that fits. Empty periods stay, unless even years are too many."""
    if not days:
        return {"unit": "day", "periods": []}
    span = (max(days) - min(days)).days
    unit = next((u for u, n in (("day", 1), ("week", 7), ("month", 30)) if span < n * _PERIODS), "year")
    traces: Counter[tuple[date, date]] = Counter()
    for day, count in days.items():
        traces[_period(day, unit)] += count
    if span < 365 * _PERIODS:
        traces.update({_period(min(days) + timedelta(n), unit): 0 for n in range(span)})
    periods = [{"since": since, "until": until, "traces": n} for (since, until), n in sorted(traces.items())]
    return {"unit": unit, "periods": periods}
