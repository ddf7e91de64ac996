"""When named theorems, formulas and methods first appear: in one trace, or across many."""

from collections import defaultdict
from statistics import median

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from dotstore.compare.index import stored_signatures
from dotstore.errors import NotFoundError
from dotstore.export.drawing import title_of
from dotstore.model.results import Signature
from dotstore.model.trace import Trace
from dotstore.plots.figure import GREY, PALETTE, colour_legend, label, new_figure, type_colours
from dotstore.plots.selection import Selection

_MOST_ROWS = 30


def draw(subject: Selection | Trace) -> Figure:
    if isinstance(subject, Selection) and len(subject.ids) > 1:
        return _across(subject)
    trace = subject.only() if isinstance(subject, Selection) else subject
    if trace.signature is None:
        raise NotFoundError(
            "there is nothing to plot: the trace has no signature (`dotstore analyze` adds it)"
        )
    return _within(trace.signature, label(title_of(trace), 80))


def _within(signature: Signature, title: str) -> Figure:
    entities, steps = signature.entities[: 2 * _MOST_ROWS], signature.steps
    colours = type_colours(steps)
    total = len(signature.entities)
    cut = f" (the first {len(entities)} of {total:,})" if len(entities) < total else ""
    rows = max(3, len(entities))
    figure = new_figure(12, 2.2 + 0.3 * rows, f"{title}: first use of each entity{cut}")
    axes, strip = figure.subplots(2, sharex=True, height_ratios=[rows, 1.3])
    length = max(len(steps), *(index + 1 for _, index in entities), 1)
    for row, (_, index) in enumerate(entities):
        axes.hlines(row, index + 1, length + 0.5, color=GREY, alpha=0.35, linewidth=3)
        axes.plot(index + 1, row, "o", color=PALETTE[0], clip_on=False)
        axes.annotate(str(index + 1), (index + 1, row), (5, 4), textcoords="offset points", size=8)
    if not entities:
        axes.text(0.5, 0.5, "This trace names no known entity.", ha="center", transform=axes.transAxes)
    axes.set_yticks(range(len(entities)), [label(name) for name, _ in entities])
    axes.set_ylim(max(1, len(entities)) - 0.5, -0.8)
    strip.broken_barh(
        [(n + 0.5, 1) for n in range(len(steps))], (0, 1), facecolors=[colours[s] for s in steps]
    )
    strip.set(xlim=(0.5, length + 0.5), ylim=(0, 1), xlabel="step")
    strip.set_yticks([0.5], ["step type"])
    strip.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    colour_legend(figure, colours)
    return figure


def _across(chosen: Selection) -> Figure:
    places = defaultdict(list)
    for batch in stored_signatures(chosen.store, chosen.ids):
        for steps, entities, _, _ in batch.values():
            for name, index in entities:
                places[name].append(min(1.0, (index + 0.5) / max(1, len(steps.split()))))
    commonest = sorted(places, key=lambda name: (-len(places[name]), name))[:_MOST_ROWS]
    names = sorted(commonest, key=lambda name: median(places[name]))
    which = (
        "each entity"
        if len(names) == len(places)
        else f"the {len(names)} commonest of {len(places):,} entities"
    )
    figure = new_figure(
        10, 1.8 + 0.28 * max(3, len(names)), f"First use of {which} in {len(chosen.ids):,} traces"
    )
    axes = figure.subplots()
    for row, name in enumerate(names):
        xs = places[name]
        alpha = min(0.8, max(0.05, 4 / len(xs) ** 0.55))
        axes.scatter(xs, [row] * len(xs), 90, PALETTE[0], marker="|", alpha=alpha, rasterized=len(xs) > 1000)
        axes.plot(median(xs), row, "D", color=PALETTE[3], markersize=5)
    if not names:
        axes.text(0.5, 0.5, "These traces name no known entity.", ha="center", transform=axes.transAxes)
    axes.set_yticks(range(len(names)), [f"{label(name)} ({len(places[name]):,})" for name in names])
    axes.set(xlim=(-0.01, 1.01), ylim=(max(1, len(names)) - 0.5, -0.5))
    axes.set_xlabel("way through the trace: a tick for each trace, and a diamond at the median")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure
