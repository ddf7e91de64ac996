"""Fit a plugin's model to labelled steps."""

import inspect
import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from dotstore.builtin_names import DEFAULT_CLASSIFIER, DEPENDENCIES, OUTLINE
from dotstore.errors import DotstoreError, UsageError
from dotstore.hooks.registry import PluginSource, load_registry
from dotstore.learning.windows import Labelled, Window, corrected_windows, gather_windows, list_labelled
from dotstore.model.trace import Trace
from dotstore.pipeline.settings import require_known


def train(
    labels: Labelled = (),
    output: str | os.PathLike[str] = "model.npz",
    *,
    annotations: Iterable[Trace] = (),
    name: str | None = None,
    fine_tune: bool = False,
    plugins: Iterable[PluginSource] = (),
) -> dict[str, Any]:
    """Train the plugin `name` on every row not marked `test`, and save its model for the `model` option.

    `labels` and `annotations` are as for `evaluate`. `name` defaults to `learned`; without step types, to
    `dependencies` or `outline`. `fine_tune` starts from the shipped model, which suits a few labels.
    Returns what was trained, and on how much.
    """
    output, labels = Path(output), list_labelled(labels)
    given = gather_windows(labels)
    if output.exists() and any(not isinstance(item, Window) and output.samefile(item) for item in labels):
        raise UsageError(f"{output}: this is the labels file; save the model under another name")
    windows = [window for window in given if window.split != "test"] + corrected_windows(annotations)
    steps = sum(
        len(w.texts) if w.depends_on or w.segments else sum(map(bool, w.labels or ())) for w in windows
    )
    if not steps:
        cause = "every row is marked test" if given and not windows else "no step has labels or a correction"
        raise UsageError(f"there is nothing to train on: {cause}")

    name = name or _usual_plugin(windows)
    trainers = {key: plugin.train for key, plugin in load_registry(plugins).plugins.items() if plugin.train}
    require_known("plugin that can be trained", name, trainers)
    if fine_tune and "fine_tune" not in inspect.signature(trainers[name]).parameters:
        raise UsageError(f"{name} cannot be fine-tuned: train it from nothing")

    # The model appears whole or not at all, and a bad path is found before the work is done.
    with _folder_beside(output) as folder:
        draft = Path(folder, output.name)
        trainers[name](windows, draft, **({"fine_tune": True} if fine_tune else {}))
        if not draft.is_file():
            raise DotstoreError(f"the plugin {name} saved no model at the path that it was given")
        draft.replace(output)
    return {"plugin": name, "output": str(output), "windows": len(windows), "steps": steps}


def _usual_plugin(windows: Sequence[Window]) -> str:
    if any(window.labels for window in windows):
        return DEFAULT_CLASSIFIER
    return DEPENDENCIES if any(window.depends_on for window in windows) else OUTLINE


def _folder_beside(output: Path) -> tempfile.TemporaryDirectory[str]:
    if output.is_dir():
        raise UsageError(f"{output}: this is a folder; name a file to save the model in")
    try:
        return tempfile.TemporaryDirectory(dir=output.parent, prefix=".training-")
    except OSError as error:
        raise UsageError(f"{output.parent}: {error.strerror}; save the model in another folder") from None
