"""Read the file of weights that an analyzer's `model` option names."""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from dotstore import UsageError

Model = TypeVar("Model")


def read_model(path: Path, parse: Callable[[bytes], Model], *, plugin: str, made_by: str) -> Model:
    """The file is read each time, so that a retrained model takes effect."""
    try:
        return parse(path.read_bytes())
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}; {plugin}.model must name a model file") from None
    except (ValueError, TypeError, KeyError, EOFError, BadZipFile):
        raise UsageError(
            f"{path}: not a model for this version of `{plugin}`; make one with `{made_by}`"
        ) from None


def saved_arrays(content: bytes, expected_format: str) -> dict[str, NDArray[Any]]:
    with np.load(BytesIO(content), allow_pickle=False) as saved:
        if str(saved["format"]) != expected_format:
            raise ValueError("another format")
        return {name: saved[name] for name in saved.files if name != "format"}
