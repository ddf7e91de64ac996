"""The built-in step classifiers."""

import os
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

import dotstore

if TYPE_CHECKING:
    from dotstore import Window


def _late(module: str, function: str) -> Callable[..., Any]:
    """These modules load numpy or compile patterns, so each is imported only when it first runs."""
    return lambda *args, **options: getattr(import_module(f"{__name__}.{module}"), function)(*args, **options)


def _train(windows: "Sequence[Window]", path: str | os.PathLike[str], fine_tune: bool = False) -> None:
    from dotstore_plugins.classifiers import network
    from dotstore_plugins.training import step_types

    step_types.fit(windows, start=network.load(None) if fine_tune else None).save(path)


@dotstore.hookimpl
def dotstore_classifiers() -> list[dotstore.Classifier]:
    with_model: dict[str, Any] = {"version": "2", "files": ["model"], "batch": True, "train": _train}
    return [
        dotstore.Classifier(
            "learned",
            run=_late("learned", "classify"),
            description="Step types from a small model that reads each step in context",
            options={"model": None, "threshold": 0.5},
            **with_model,
        ),
        dotstore.Classifier(
            "rules",
            version="2",
            run=_late("rules", "classify"),
            description="Step types from patterns, keywords and prototypes",
        ),
        dotstore.Classifier(
            "router",
            run=_late("learned", "route"),
            description="The rule's step type where it is confident, else the model's",
            options={"model": None, "threshold": 0.85},
            **with_model,
        ),
        dotstore.Classifier(
            "hybrid",
            run=_late("learned", "combine"),
            description="The rule's step type, and the model's extra labels",
            options={"model": None, "threshold": 0.5, "thresholds": {}, "labels": []},
            **with_model,
        ),
    ]
