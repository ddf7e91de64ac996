"""What a classifier said of the steps of each reference label."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from dotstore.errors import UsageError
from dotstore.plots.figure import label, new_figure


def draw(report: Mapping[str, Any]) -> Figure:
    if not (confusion := report.get("confusion")):
        raise UsageError("there is no confusion matrix: the steps that were scored have no labels")
    predicted = list(next(iter(confusion.values())))
    counts = np.array([[row[name] for name in predicted] for row in confusion.values()])
    totals = counts.sum(axis=1)
    shares = counts / totals[:, None]
    title = (
        f"Classifier {label(report['classifier'])}, split {label(report['split'])}\n"
        f"{report['steps']:,} steps, accuracy {report['accuracy']:.1%}, macro F1 {report['macro_f1']:.3f}"
    )
    figure = new_figure(max(6, 3 + 0.5 * len(predicted)), max(4, 2 + 0.45 * len(confusion)), title)
    axes = figure.subplots()
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, column in zip(*counts.nonzero(), strict=True):
        ink = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, f"{counts[row, column]:,}", ha="center", va="center", size=9, color=ink)
    names = [label(name, 24) for name in predicted]
    axes.set_xticks(range(len(names)), names, rotation=90 if max(map(len, names)) > 4 else 0)
    axes.set_yticks(
        range(len(totals)), [f"{label(a, 24)} ({n:,})" for a, n in zip(confusion, totals, strict=True)]
    )
    axes.set(xlabel="predicted", ylabel="reference (steps)")
    figure.colorbar(image, label="share of the row", format=PercentFormatter(1))
    return figure
