"""The mean of a metric over time, checkpoints or any column."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import date, timedelta
from statistics import fmean, stdev
from typing import Any

from matplotlib.figure import Figure

from dotstore.compare.selection import grouped
from dotstore.errors import NotFoundError, UsageError
from dotstore.model.step_types import STEP_TYPES
from dotstore.plots.figure import label, new_figure
from dotstore.plots.lines import draw_lines, hashable, line_legend
from dotstore.plots.selection import Selection

_SPELLINGS = {"accuracy": "correct", "steps": "node_count"}
_PERIODS: Mapping[str, Callable[[date], date]] = {
    "day": lambda day: day,
    "week": lambda day: day - timedelta(day.weekday()),
    "month": lambda day: day.replace(day=1),
}


def draw(
    chosen: Selection, metric: str = "steps", over: str | None = None, by: Sequence[str] = ("model",)
) -> Figure:
    values = _values(chosen, _SPELLINGS.get(metric, metric))
    over, x_of = _positions(chosen, over)
    samples: dict[str, dict[Any, list[float]]] = defaultdict(lambda: defaultdict(list))
    for line, traces in chosen.groups(by).items():
        for trace_id in (trace["id"] for trace in traces):
            if trace_id in values and x_of[trace_id] is not None:
                samples[line][x_of[trace_id]].append(values[trace_id])
    if not samples:
        raise NotFoundError(f"there is nothing to plot: no chosen trace has both {metric} and {over}")
    count = sum(len(numbers) for points in samples.values() for numbers in points.values())
    name = f"share of {metric} steps" if metric in STEP_TYPES else label(metric)
    title = f"Mean {name} by {label(over)}: {count:,} traces, with two standard errors either side"
    figure = new_figure(10, 5.5, title + chosen.caveat())
    axes = figure.subplots()
    draw_lines(
        axes, {line: {x: _mean(ys) for x, ys in points.items()} for line, points in samples.items()}, over
    )
    axes.set(xlabel=label(over), ylabel=name)
    _keep_within_range(axes, list(values.values()))
    if by:
        line_legend(figure, list(samples))
    return figure


def _mean(values: Sequence[float]) -> tuple[float, float]:
    return fmean(values), 2 * stdev(values) / math.sqrt(len(values)) if len(values) > 1 else 0.0


def _keep_within_range(axes: Any, values: Sequence[float]) -> None:
    """The band of a few traces can reach values that none has, such as an accuracy above 1."""
    if margin := (max(values) - min(values)) * 0.03:
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, min(values) - margin), min(high, max(values) + margin))


def _values(chosen: Selection, metric: str) -> dict[int, float]:
    """By trace id: a column's value, a step type's share, or a plugin's metric of the whole trace."""
    store = chosen.store
    if metric in STEP_TYPES:
        sql = f"select trace_id, share as value from step_type_shares where {{}} and step_type = '{metric}'"
        rows = list(chosen.rows(sql))
    elif metric in store.sql("select * from trace_summary where 1 = 0").columns:
        rows = list(chosen.rows(f"select trace_id, {metric} as value from trace_summary where {{}}"))
    elif metric in store.sql("select * from traces where 1 = 0").columns:
        rows = list(chosen.rows(f"select id as trace_id, {metric} as value from traces where {{}}", "id"))
    else:
        rows = _plugin_values(chosen, metric)
    if any(not isinstance(row["value"], int | float | None) for row in rows):
        raise UsageError(f"{metric} is not a number, so it has no mean: did you mean --by {metric}?")
    return {row["trace_id"]: float(row["value"]) for row in rows if row["value"] is not None}


def _plugin_values(chosen: Selection, metric: str) -> list[dict[str, Any]]:
    """Where a plugin gives the metric for nodes alone, a trace's value is their mean."""
    sql = """select trace_id, plugin, name, coalesce(avg(case when node_id is null then value end), avg(value)) as value
             from metrics where {} group by trace_id, plugin, name"""
    names, rows = set(), []
    for row in chosen.rows(sql):
        names.add(full := f"{row['plugin']}.{row['name']}")
        if metric in (full, row["name"]):
            rows.append(row)
    if not rows:
        raise UsageError(
            f"no chosen trace has a metric {metric!r}: give a column of trace_summary, a step type, "
            f"or a plugin's metric ({', '.join(sorted(names)[:20]) or 'there is none'})"
        )
    if len(plugins := sorted({row["plugin"] for row in rows})) > 1:
        raise UsageError(
            f"several plugins record {metric}: write {' or '.join(f'{p}.{metric}' for p in plugins)}"
        )
    return rows


def _positions(chosen: Selection, over: str | None) -> tuple[str, dict[int, Any]]:
    """What the x axis shows, and each trace's place on it. A trace with no time of its own has that of its ingest."""
    traces = list(chosen.rows("select id, checkpoint, created_at, ingested_at from traces where {}", "id"))
    days = {trace["id"]: (trace["created_at"] or trace["ingested_at"]).date() for trace in traces}
    if over is None and len({trace["checkpoint"] for trace in traces} - {None}) > 1:
        over = "checkpoint"
    elif over in (None, "time", "created_at"):
        over = "day" if max(days.values()) - min(days.values()) <= timedelta(42) else "week"
    if over in _PERIODS:
        return over, {trace_id: _PERIODS[over](day) for trace_id, day in days.items()}
    groups = grouped(chosen.store, chosen.ids, over, (), ())
    return str(over), {t["id"]: hashable(*group.key.values()) for group in groups for t in group.traces}
