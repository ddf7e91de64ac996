"""Which plugins run, in what order, and the fingerprints that say when a result is stale."""

import hashlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from dotstore.hooks.plugin import ALL, ANNOTATIONS, CLASSIFIER, Classifier, Plugin
from dotstore.model.annotation import Annotation, annotated_step_types
from dotstore.model.clean import clean_json
from dotstore.model.identity import sha256_of
from dotstore.pipeline.settings import Settings, require_known

_KINDS = ("validator", "classifier", "analyzer")


@dataclass(frozen=True)
class PlannedPlugin:
    """A plugin with its options settled, and `classifier` in its needs replaced by the chosen one."""

    plugin: Plugin
    options: Mapping[str, Any]
    #: A hash of its name, version and options.
    identity: str
    requires: tuple[str, ...]
    #: What it requires or uses.
    inputs: tuple[str, ...]
    reads_step_types: bool
    reads_annotations: bool
    timeout: float | None = None
    #: Why it cannot run at all.
    fault: str | None = None

    @cached_property
    def name(self) -> str:
        return self.plugin.name

    @cached_property
    def group_by(self) -> Sequence[str]:
        return self.plugin.group_by

    @cached_property
    def uses_alias(self) -> bool:
        """Whether it asks for the chosen classifier by the name `classifier`."""
        return CLASSIFIER in (*self.plugin.requires, *self.plugin.uses)

    @cached_property
    def declares_nothing(self) -> bool:
        return not (self.inputs or self.reads_annotations or self.group_by)

    @cached_property
    def fingerprint_alone(self) -> str:
        """Of a group plugin's run on a trace that is in no group, which is skipped whatever its inputs."""
        return _short_hash(self.identity, "in no group")

    def fingerprint(self, held: Mapping[str, str], annotations: Sequence[Annotation] = ()) -> str:
        """Of a run on a trace that has these annotations, and results with the fingerprints in `held`."""
        seen = None
        if annotations and self.reads_annotations:
            seen = sha256_of([(note.name, note.node_id, note.value) for note in annotations])
        elif annotations and self.reads_step_types and (corrections := annotated_step_types(annotations)):
            seen = sha256_of(sorted(corrections.items()))
        return _short_hash(self.identity, seen, *map(held.get, self.inputs))


@lru_cache(maxsize=4096)
def _short_hash(*parts: str | None) -> str:
    return sha256_of(parts)[:16]


@dataclass(frozen=True)
class Plan:
    #: Every loaded plugin, each after its inputs.
    plugins: Mapping[str, PlannedPlugin]
    #: The names of those that are to run, in the same order.
    active: tuple[str, ...]
    classifier: str

    def stages(self) -> tuple[list[PlannedPlugin], list[PlannedPlugin]]:
        """The plugins that run with the batch, then those that are slow, paid or by group, and what waits for them."""
        waiting: set[str] = set()
        for name in self.active:
            planned = self.plugins[name]
            if not planned.plugin.default or planned.group_by or waiting.intersection(planned.inputs):
                waiting.add(name)
        return (
            [self.plugins[name] for name in self.active if name not in waiting],
            [self.plugins[name] for name in self.active if name in waiting],
        )

    @property
    def by_group(self) -> list[PlannedPlugin]:
        return [self.plugins[name] for name in self.active if self.plugins[name].group_by]


def make_plan(
    plugins: Mapping[str, Plugin],
    settings: Settings,
    *,
    with_: Collection[str] = (),
    without: Collection[str] = (),
    only: Collection[str] = (),
    timeout: float | None = None,
) -> Plan:
    """Plan the default plugins, or those in `only` and what they need, plus `with_` and less `without`."""
    stage = _ordered([_planned(plugin, plugins, settings, timeout) for plugin in plugins.values()])

    def resolved(names: Collection[str], *also_known: str) -> set[str]:
        names = [names] if isinstance(names, str) else names
        for name in names:
            require_known("plugin", name, [*plugins, CLASSIFIER, *also_known])
        return {settings.classifier if name == CLASSIFIER else name for name in names}

    named, excluded = resolved(with_) | resolved(only), resolved(without, ALL)
    automatic = {name for name, plugin in plugins.items() if plugin.default or name == settings.classifier}
    wanted = set(named)
    if not only and ALL not in excluded:
        wanted |= {n for n in automatic if not isinstance(plugins[n], Classifier) or n == settings.classifier}
    for planned in reversed(stage.values()):
        if planned.name in wanted - excluded:
            wanted |= automatic.intersection(planned.inputs)
    if settings.classifier not in plugins:
        excluded.add(settings.classifier)
    for planned in stage.values():
        if excluded.intersection(planned.requires) and planned.name not in named:
            excluded.add(planned.name)
    return Plan(stage, tuple(name for name in stage if name in wanted - excluded), settings.classifier)


def _planned(
    plugin: Plugin, plugins: Mapping[str, Plugin], settings: Settings, timeout: float | None
) -> PlannedPlugin:
    def resolved(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(settings.classifier if n == CLASSIFIER else n for n in names if n != ANNOTATIONS)

    options = settings.options_of(plugin)
    inputs = resolved([*plugin.requires, *plugin.uses])
    absent = [n for n in plugin.requires if n not in plugins and n not in (CLASSIFIER, ANNOTATIONS)]
    fault = f"requires {absent[0]}, which is not loaded" if absent else None
    try:
        # A file counts by its content, so that moving it changes nothing and editing it does.
        files = {
            key: hashlib.sha256(Path(options[key]).read_bytes()).hexdigest()
            for key in plugin.files
            if options[key]
        }
        identity = sha256_of([plugin.name, plugin.version, clean_json(options | files)])
    except (OSError, ValueError) as error:
        identity, fault = plugin.name, f"its options cannot be used: {error}"
    return PlannedPlugin(
        plugin,
        options,
        identity,
        resolved(plugin.requires),
        inputs,
        reads_step_types=settings.classifier in inputs,
        reads_annotations=ANNOTATIONS in (*plugin.requires, *plugin.uses),
        timeout=timeout or plugin.timeout,
        fault=fault,
    )


def _ordered(stage: Iterable[PlannedPlugin]) -> dict[str, PlannedPlugin]:
    """Validators, classifiers, then analyzers, each by name, except that inputs come first."""
    pending = {s.name: s for s in sorted(stage, key=lambda s: (_KINDS.index(s.plugin.kind), s.name))}
    ordered: dict[str, PlannedPlugin] = {}
    while pending:
        ready = next((s for s in pending.values() if not pending.keys() & s.inputs), None)
        if ready is None:
            stuck = f"its requirements form a cycle, among {', '.join(pending)}"
            return ordered | {name: replace(planned, fault=stuck) for name, planned in pending.items()}
        ordered[ready.name] = pending.pop(ready.name)
    return ordered
