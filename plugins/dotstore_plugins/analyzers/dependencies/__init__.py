"""Infer which earlier steps each step of a chain depends on."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from dotstore import Analyzer, Columns, Link, Trace, hookimpl
from dotstore_plugins.text.steps import bounds_of, node_ids_of

if TYPE_CHECKING:
    from dotstore import Window


def infer(traces: Sequence[Trace], model: str | None = None) -> list[Columns[Link]]:
    """Each trace's links, in the order of their later step."""
    import numpy as np

    from dotstore_plugins.analyzers.dependencies.pairs import candidate_pairs
    from dotstore_plugins.analyzers.dependencies.scorer import load_scorer
    from dotstore_plugins.analyzers.dependencies.steps import describe_steps

    scorer = load_scorer(model)
    steps = describe_steps(traces)
    pairs = candidate_pairs(steps)
    chosen = np.flatnonzero(scorer.choose(pairs))
    src, dst = pairs.src.take(chosen), pairs.dst.take(chosen)
    ids = np.array(node_ids_of(traces), dtype=object)
    links = Columns(Link, src=ids.take(src).tolist(), dst=ids.take(dst).tolist())
    bounds = np.searchsorted(dst, bounds_of(traces))
    return [links[start:stop] for start, stop in pairwise(bounds.tolist())]


def train(windows: "Sequence[Window]", path: str | Path) -> None:
    from dotstore_plugins.training.dependencies import fit

    fit(windows).save(Path(path))


@hookimpl
def dotstore_analyzers() -> list[Analyzer]:
    return [
        Analyzer(
            "dependencies",
            version="2",
            run=infer,
            description="The earlier steps that each step of a chain depends on",
            requires=("classifier",),
            options={"model": None},
            files=("model",),
            applies=lambda trace: trace.kind == "chain" and not trace.edges,
            batch=True,
            train=train,
        )
    ]
