"""The outlines of many traces: a bar for each, in a panel for each group."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from dotstore.builtin_names import OUTLINE
from dotstore.errors import NotFoundError
from dotstore.plots.figure import GREY, label, legend, new_figure
from dotstore.plots.selection import Selection

_COLOURS = {
    "setup": "#c9ccd1",
    "kept": "#1d7a55",
    "abandoned": "#d5432f",
    "unfinished": "#e69f00",
    "check": "#8dbde6",
    "conclusion": "#5b3c96",
}
#: A panel has at most this many bars, spread evenly over its traces by length.
_MOST_BARS = 40
_COLUMNS = 3

# Node ids may have gaps, so steps are placed by position.
_SEGMENTS = f"""
    select s.trace_id, a.position as start, b.position + 1 as stop, coalesce(s.outcome, s.kind) as part
    from segments s
    join nodes a on a.trace_id = s.trace_id and a.node_id = s.first_node
    join nodes b on b.trace_id = s.trace_id and b.node_id = s.last_node
    where s.plugin = '{OUTLINE}' and {{}}"""
_CANDIDATES = f"""
    select c.trace_id, n.position from candidates c
    join nodes n on n.trace_id = c.trace_id and n.node_id = c.node_id
    where c.plugin = '{OUTLINE}' and {{}}"""

ByTrace = Mapping[int, Sequence[Mapping[str, Any]]]


def draw(chosen: Selection, by: Sequence[str] = ("model",)) -> Figure:
    outlined = {
        row["trace_id"]
        for row in chosen.rows(f"select distinct trace_id from segments where plugin = '{OUTLINE}' and {{}}")
    }
    if not outlined:
        raise NotFoundError(
            "there is nothing to plot: no chosen trace has an outline (`dotstore analyze` adds them)"
        )
    groups = Selection(chosen.store, sorted(outlined)).groups(by, "node_count")
    panels = {name: _spread(traces) for name, traces in groups.items()}
    shown = Selection(chosen.store, [trace_id for ids in panels.values() for trace_id in ids])
    segments, candidates = (
        _by_trace(shown, _SEGMENTS, "s.trace_id"),
        _by_trace(shown, _CANDIDATES, "c.trace_id"),
    )

    columns = min(len(panels), _COLUMNS)
    rows = -(-len(panels) // columns)
    title = "Outlines" + (f" by {label(', '.join(by))}" if by else "")
    figure = new_figure(max(9, 4.4 * columns), 1.2 + (3.2 if rows > 1 else 5) * rows, title + chosen.caveat())
    for number, (name, ids) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, number)
        count = len(groups[name])
        axes.set_title(
            f"{name} ({count:,})" if count == len(ids) else f"{name} ({len(ids)} of {count:,})", size=10
        )
        _draw_panel(axes, ids, segments, candidates)
    dot = Line2D([], [], marker="o", markersize=4, color="black", linestyle="")
    handles = [*(Patch(color=colour) for colour in _COLOURS.values()), dot]
    legend(figure, handles, [*_COLOURS, "candidate answer"], len(handles))
    return figure


def _spread(traces: Sequence[Mapping[str, Any]]) -> list[int]:
    ids = [trace["id"] for trace in sorted(traces, key=lambda trace: (trace["node_count"], trace["id"]))]
    bars = min(len(ids), _MOST_BARS)
    return [ids[(2 * bar + 1) * len(ids) // (2 * bars)] for bar in range(bars)]


def _by_trace(chosen: Selection, sql: str, id_column: str) -> ByTrace:
    found = defaultdict(list)
    for row in chosen.rows(sql, id_column):
        found[row["trace_id"]].append(row)
    return found


def _draw_panel(axes: Axes, ids: Sequence[int], segments: ByTrace, candidates: ByTrace) -> None:
    bars = [(row, each) for row, trace_id in enumerate(ids) for each in segments[trace_id]]
    boxes = [
        [
            (each["start"], row - 0.42),
            (each["stop"], row - 0.42),
            (each["stop"], row + 0.42),
            (each["start"], row + 0.42),
        ]
        for row, each in bars
    ]
    colours = [_COLOURS.get(each["part"], GREY) for _, each in bars]
    axes.add_collection(PolyCollection(boxes, facecolors=colours, edgecolors="white", linewidths=0.3))
    dots = [
        (each["position"] + 0.5, row) for row, trace_id in enumerate(ids) for each in candidates[trace_id]
    ]
    axes.scatter([x for x, _ in dots], [y for _, y in dots], s=5, color="black", linewidths=0, zorder=3)
    axes.set_yticks(range(len(ids)), list(map(str, ids)), size=5 if len(ids) > 20 else 8)
    axes.tick_params(axis="y", length=0)
    longest = max(each["stop"] for _, each in bars)
    axes.set(xlim=(0, longest), ylim=(len(ids) - 0.5, -0.5), xlabel="step", ylabel="trace")
