"""What the loaded plugins offer. One pluggy manager asks them all, so wrappers and `tryfirst` work across them."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import click
import pluggy

from dotstore.errors import DotstoreWarning, NotFoundError
from dotstore.hooks import discovery, specs
from dotstore.hooks.exporter import Exporter
from dotstore.hooks.plugin import Analyzer, Classifier, Plugin, Validator
from dotstore.hooks.reader import Reader

#: A path to a Python file, a module with hooks, or one of the things that hooks return.
PluginSource = str | os.PathLike[str] | ModuleType | Plugin | Reader | Exporter

#: For each hook, what it returns and the field of `Registry` in which names must differ.
_HOOKS: dict[str, tuple[type, str]] = {
    "dotstore_readers": (Reader, "readers"),
    "dotstore_validators": (Validator, "plugins"),
    "dotstore_classifiers": (Classifier, "plugins"),
    "dotstore_analyzers": (Analyzer, "plugins"),
    "dotstore_exporters": (Exporter, "exporters"),
    "dotstore_commands": (click.Command, "commands"),
}

#: Objects with hooks, each with a name for messages. pluggy asks the last one first.
_Modules = Sequence[tuple[str, Any]]


@dataclass(frozen=True)
class Registry:
    #: In the order in which they are asked.
    readers: tuple[Reader, ...]
    plugins: Mapping[str, Plugin]
    exporters: Mapping[str, Exporter]
    commands: Mapping[str, click.Command]
    #: What lost its name to another by chance, as no hook asked for an order.
    clashes: tuple[Any, ...] = ()


def listed(sources: Iterable[PluginSource]) -> list[PluginSource]:
    """A lone path is one source, and not one for each of its characters."""
    return [sources] if isinstance(sources, str | os.PathLike) else list(sources)


def load_registry(sources: Iterable[PluginSource] = ()) -> Registry:
    """The installed plugins and those in `sources`, which take the place of any of the same name."""
    installed, registry = _installed()
    given = [module for source in listed(sources) for module in _load(source)]
    return _ask_sound([*installed, *given])[1] if given else registry


@cache
def _installed() -> tuple[_Modules, Registry]:
    # pluggy's own loader stops at the first broken import, and drops a repeated name without a word.
    modules = []
    for point in reversed(discovery.installed()):
        with _only_a_warning(label := f"{point.name} ({point.value})"):
            modules.append((label, point.load()))
    sound, registry = _ask_sound(modules)
    for item in registry.clashes:
        _warn(
            f"an installed {getattr(item, 'kind', 'command')} named {item.name} is ignored: that name is taken"
        )
    return sound, registry


def _load(source: PluginSource) -> _Modules:
    if isinstance(source, str | os.PathLike):
        if not Path(source).is_file():
            raise NotFoundError(f"{source}: no such plugin file")
        with _only_a_warning(str(source)):
            return [(str(source), discovery.import_file(Path(source)))]
        return []
    for hook, (kind, _) in _HOOKS.items():
        if isinstance(source, kind):
            return [(kind.__name__, SimpleNamespace(**{hook: specs.hookimpl(lambda: [source])}))]
    return [(getattr(source, "__name__", repr(source)), source)]


def _ask_sound(modules: _Modules) -> tuple[_Modules, Registry]:
    """The modules that work, and what they offer. If asking them all fails, they are added one at a time."""
    with suppress(Exception, SystemExit):
        return modules, _ask(modules)
    sound: _Modules = []
    registry = _ask(sound)
    for label, module in modules:
        with _only_a_warning(label):
            registry = _ask([*sound, (label, module)])
            sound = [*sound, (label, module)]
    return sound, registry


def _ask(modules: _Modules) -> Registry:
    """Of two things with one name, the first that is offered stands."""
    manager = pluggy.PluginManager("dotstore")
    manager.add_hookspecs(specs)
    for number, (label, module) in enumerate(modules, 1):
        if any(module is later for _, later in modules[number:]):
            continue
        manager.register(module, f"{label} #{number}")
        if not manager.get_hookcallers(module):
            raise TypeError("it has no hook: mark one with @dotstore.hookimpl")
    manager.check_pending()
    found: dict[str, dict[str, Any]] = {field: {} for _, field in _HOOKS.values()}
    clashes = []
    for hook, (kind, field) in _HOOKS.items():
        caller = getattr(manager.hook, hook)
        is_ordered = any(
            x.tryfirst or x.trylast or x.wrapper or x.hookwrapper for x in caller.get_hookimpls()
        )
        for item in _offered(caller, kind):
            if found[field].setdefault(item.name, item) is not item and not is_ordered:
                clashes.append(item)
    readers = sorted(found["readers"].values(), key=lambda reader: (-reader.priority, reader.name))
    return Registry(tuple(readers), found["plugins"], found["exporters"], found["commands"], tuple(clashes))


def _offered(caller: Callable[[], Any], kind: type) -> Iterator[Any]:
    for items in caller():
        for item in items if isinstance(items, Iterable) else [items]:
            if not isinstance(item, kind):
                raise TypeError(f"a hook that returns {kind.__name__}s gave a {type(item).__name__}")
            yield item


@contextmanager
def _only_a_warning(label: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        _warn(f"the plugin {label} cannot be loaded: {type(error).__name__}: {error}")


def _warn(message: str) -> None:
    warnings.warn(message, DotstoreWarning, stacklevel=2)
