"""The means of metrics over time, checkpoints or any column, in a panel each."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dotstore.errors import NotFoundError, UsageError
from dotstore.plots.figure import new_figure
from dotstore.plots.lines import Estimate, draw_lines, line_legend
from dotstore.plots.positions import XAxis, positions
from dotstore.plots.selection import Selection
from dotstore.plots.values import estimate, numbers, title_of

_MOST_PANELS = 4


def draw(
    chosen: Selection,
    metric: Sequence[str] = ("steps",),
    over: str | None = None,
    by: Sequence[str] = ("model",),
) -> Figure:
    if len(metric) > _MOST_PANELS:
        raise UsageError(f"a picture has room for {_MOST_PANELS} metrics")
    values = {name: numbers(chosen, name) for name in metric}
    along = positions(chosen, over)
    for name, found in values.items():
        if found.keys().isdisjoint(along.x):
            raise NotFoundError(f"there is nothing to plot: no chosen trace has both {name} and {along.name}")
    by = [name for name in by if name != over]
    shown = along.x.keys() & set().union(*values.values())
    lines = {name: [trace["id"] for trace in traces] for name, traces in chosen.groups(by).items()}
    lines = {name: ids for name, ids in lines.items() if not shown.isdisjoint(ids)}
    title = f"Mean {' and '.join(map(title_of, metric))} by {along.name}: {len(shown):,} traces, with 95% intervals"
    figure = new_figure(5.5 + 3.5 * len(metric), 5.2, title + chosen.caveat())
    for axes, name in zip(figure.subplots(1, len(metric), squeeze=False)[0], metric, strict=True):
        draw_lines(axes, {line: means(values[name], along, ids) for line, ids in lines.items()}, along.name)
        axes.set(xlabel=along.title, ylabel=title_of(name))
        _keep_within_range(axes, list(values[name].values()))
    if by:
        line_legend(figure, list(lines), by)
    return figure


def means(values: Mapping[int, float], along: XAxis, ids: Iterable[int]) -> dict[Any, Estimate]:
    samples = defaultdict(list)
    for trace_id in ids:
        if trace_id in values and trace_id in along.x:
            samples[along.x[trace_id]].append(values[trace_id])
    is_share = set(values.values()) <= {0, 1}
    return {x: estimate(ys, is_share) for x, ys in samples.items()}


def _keep_within_range(axes: Axes, values: Sequence[float]) -> None:
    """The interval of a few traces can reach values that none has, such as a negative length."""
    if margin := (max(values) - min(values)) * 0.03:
        low, high = axes.get_ylim()
        axes.set_ylim(max(low, min(values) - margin), min(high, max(values) + margin))
