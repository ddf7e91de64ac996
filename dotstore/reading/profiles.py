"""The profiles that a user passes with `--profile`, as readers."""

import os
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from dotstore.errors import NotFoundError, UsageError
from dotstore.hooks.reader import Reader

#: Profiles by name, or the TOML files that hold them.
ProfileSource = Mapping[str, Any] | str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def load_profiles(source: ProfileSource) -> dict[str, Any]:
    if isinstance(source, Mapping):
        profiles = dict(source)
    else:
        paths = [source] if isinstance(source, str | os.PathLike) else source
        profiles = {name: table for path in paths for name, table in _tables_in(Path(path)).items()}
    for name, table in profiles.items():
        if not isinstance(table, Mapping):
            raise UsageError(f"--profile: {name} must come under a profile's name, such as [my-tool]")
    return profiles


def _tables_in(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise NotFoundError(f"--profile {path}: {error.strerror}") from None
    except ValueError as error:
        raise UsageError(f"--profile {path} is not TOML: {error}") from None


def with_profiles(readers: Sequence[Reader], profiles: Mapping[str, Any]) -> Sequence[Reader]:
    """The readers in the order in which they are asked. A profile takes the place of a reader of its name."""
    if not profiles:
        return readers
    make = next((reader.from_profile for reader in readers if reader.from_profile), None)
    if make is None:
        raise UsageError("--profile needs the built-in table reader, which a plugin has replaced")
    own = [make(name, table) for name, table in profiles.items()]
    others = [reader for reader in readers if reader.name not in profiles]
    return sorted([*own, *others], key=lambda reader: -reader.priority)
