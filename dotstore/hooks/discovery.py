"""Find plugin modules: those in the `dotstore` entry-point group, and files that the user names."""

import hashlib
import importlib.util
import sys
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType


def installed() -> list[EntryPoint]:
    """The built-in ones, then the others."""
    return sorted(entry_points(group="dotstore"), key=lambda point: (not _is_builtin(point), point.value))


def _is_builtin(point: EntryPoint) -> bool:
    return point.module.partition(".")[0] in ("dotstore", "dotstore_plugins")


def import_file(path: Path) -> ModuleType:
    """Compile from source each time: cached bytecode can miss an edit made within the same second."""
    name = f"_dotstore_plugin_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}"
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None, origin=str(path)))
    module.__file__ = str(path.resolve())
    sys.modules[name] = module
    exec(compile(path.read_bytes(), module.__file__, "exec"), module.__dict__)
    return module
