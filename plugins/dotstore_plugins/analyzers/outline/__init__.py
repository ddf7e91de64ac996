"""The outline of a chain: what was tried, what was dropped, and which answers came up."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dotstore import Analyzer, Trace, hookimpl

if TYPE_CHECKING:
    from dotstore import Window


def outline(traces: Sequence[Trace], model: str | None = None) -> Sequence[Any]:
    from dotstore_plugins.analyzers.outline.network import load_model
    from dotstore_plugins.analyzers.outline.results import outline_all

    return outline_all(traces, load_model(model))


def train(windows: "Sequence[Window]", path: str | Path) -> None:
    from dotstore_plugins.training.outline import fit

    fit(windows).save(Path(path))


@hookimpl
def dotstore_analyzers() -> list[Analyzer]:
    return [
        Analyzer(
            "outline",
            version="1",
            run=outline,
            description="A chain's attempts, checks and candidate answers",
            requires=("classifier",),
            uses=("grade",),
            options={"model": None},
            files=("model",),
            applies=lambda trace: trace.kind == "chain" and bool(trace.nodes),
            batch=True,
            train=train,
        )
    ]
