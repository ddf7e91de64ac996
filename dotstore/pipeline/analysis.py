"""What has run on a trace, what is due, and what each plugin may see of it."""

import pickle
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple

from dotstore.hooks.plugin import CLASSIFIER
from dotstore.model.annotation import Annotation, annotated_step_types
from dotstore.model.grading import grades_in_force
from dotstore.model.results import Results
from dotstore.model.trace import Trace
from dotstore.pipeline.collect import NO_RESULTS
from dotstore.pipeline.plan import PlannedPlugin

State = Literal["ok", "failed", "skipped"]

#: A group plugin sees these as they stand in the store, whoever gave them, and runs again when they change.
IN_FORCE = ("correct", "reward", "final_answer", "graded_by")


class Outcome(NamedTuple):
    state: State
    results: Results = NO_RESULTS
    error: str | None = None
    seconds: float = 0.0
    traceback: str | None = None


@dataclass
class Analysis:
    """A trace on its way through the plugins, starting from whatever a store holds of it."""

    trace: Trace
    #: By plugin, the fingerprint of its newest good run, `ok` or `skipped`.
    held: dict[str, str] = field(default_factory=dict)
    #: By plugin, the results of that run if it was `ok`.
    results: dict[str, Results] = field(default_factory=dict)
    #: Plugins whose newest run failed.
    failed: set[str] = field(default_factory=set)
    #: When the store last wrote the trace itself, which tells whether it has been rebuilt since.
    stored_at: datetime | None = None
    #: What has run since, as (planned, fingerprint, outcome).
    runs: list[tuple[PlannedPlugin, str, Outcome]] = field(default_factory=list)
    #: For group plugins: its digest, its key and its grades in force; and by plugin, a hash of its whole group.
    columns: Mapping[str, Any] = field(default_factory=dict)
    group_hashes: dict[str, str] = field(default_factory=dict)
    _main_labels: tuple[Results, dict[int, str]] | None = None

    def recall(
        self,
        plugin: str,
        state: str,
        fingerprint: str,
        kept_state: str | None,
        kept_fingerprint: str | None,
        *,
        results: Results = NO_RESULTS,
    ) -> None:
        """Take in a stored run. A failed one names the earlier good run, if any, whose results stand."""
        if state == "failed":
            self.failed.add(plugin)
            if not (kept_state and kept_fingerprint):
                return
            state, fingerprint = kept_state, kept_fingerprint
        self.held[plugin] = fingerprint
        if state == "ok":
            self.results[plugin] = results

    def is_due(self, planned: PlannedPlugin) -> bool:
        held = self.held.get(planned.name)
        return held is None or planned.name in self.failed or held != self.fingerprint(planned)

    def should_run(self, planned: PlannedPlugin, force: Collection[str] = ()) -> bool:
        # With a requirement missing it could only be skipped, which would throw away the results it has.
        blocked = planned.name in self.results and any(name not in self.held for name in planned.requires)
        return not blocked and (planned.name in force or self.is_due(planned))

    def fingerprint(self, planned: PlannedPlugin) -> str:
        if planned.group_by:
            return self.group_hashes.get(planned.name, planned.fingerprint_alone)
        return planned.fingerprint(self.held, self.trace.annotations)

    def record(self, planned: PlannedPlugin, outcome: Outcome) -> None:
        fingerprint = self.fingerprint(planned)
        self.runs.append((planned, fingerprint, outcome))
        if outcome.state == "failed":
            self.failed.add(planned.name)
            return
        self.failed.discard(planned.name)
        self.held[planned.name] = fingerprint
        if outcome.state == "ok":
            self.results[planned.name] = outcome.results
        else:
            self.results.pop(planned.name, None)

    @property
    def failures(self) -> dict[str, Outcome]:
        return {planned.name: outcome for planned, _, outcome in self.runs if outcome.state == "failed"}

    def rehearse(self, stage: Iterable[PlannedPlugin], force: Collection[str] = ()) -> list[str]:
        """The names of the plugins that would run if each succeeded. It is changed as if they had."""
        due = []
        for planned in stage:
            if self.should_run(planned, force):
                self.record(planned, Outcome("ok"))
                due.append(planned.name)
        return due

    def step_types(self, classifier: str) -> dict[int, str]:
        results = self.results.get(classifier, NO_RESULTS)
        if results is NO_RESULTS and not self.trace.annotations:
            return {}
        if self._main_labels is None or self._main_labels[0] is not results:
            self._main_labels = results, results.main_labels() | annotated_step_types(self.trace.annotations)
        return self._main_labels[1].copy()

    @cached_property
    def _meta(self) -> bytes:
        """Each plugin gets a copy of `meta` that it cannot spoil for the others, and this makes one quickly."""
        return pickle.dumps(self.trace.meta)

    @cached_property
    def bare(self) -> Trace:
        """The trace as a plugin that declares nothing sees it. All such plugins' `applies` share this one."""
        meta = pickle.loads(self._meta) if self.trace.meta else {}
        return self.trace._with(results={}, step_types={}, annotations=(), meta=meta, **self._grades({}, ()))

    def seen_by(self, planned: PlannedPlugin, classifier: str) -> Trace:
        """The trace as it was read, plus only what the plugin declared: the rest is not in its fingerprint."""
        results = {name: self.results[name] for name in planned.inputs if name in self.results}
        annotations = self.trace.annotations if planned.reads_annotations else ()
        if planned.group_by:
            grades = {name: self.columns[name] for name in IN_FORCE}
        else:
            grades = self._grades(results, annotations) if results or annotations else {}
        return self.bare._with(
            results=_WithAlias(results, classifier)
            if planned.uses_alias and classifier in results
            else results,
            step_types=self.step_types(classifier) if planned.reads_step_types else {},
            annotations=annotations,
            meta=pickle.loads(self._meta) if self.trace.meta else {},
            **grades,
        )

    def analysed(self, classifier: str) -> Trace:
        return self.trace._with(
            results=_WithAlias(self.results, classifier),
            step_types=self.step_types(classifier),
            **self._grades(self.results, self.trace.annotations),
        )

    def _grades(self, results: Mapping[str, Results], annotations: Sequence[Annotation]) -> dict[str, Any]:
        given = {plugin: found.grade for plugin, found in results.items() if found.grade}
        return grades_in_force(self.trace.correct, annotations, given)


class _WithAlias(dict[str, Results]):
    """Results in which the name `classifier` finds the chosen classifier's, without listing them twice."""

    def __init__(self, results: Mapping[str, Results], classifier: str = "") -> None:
        super().__init__(results)
        self._classifier = classifier

    def __missing__(self, name: str) -> Results:
        if name == CLASSIFIER and name in self:
            return self[self._classifier]
        raise KeyError(name)

    def __contains__(self, name: object) -> bool:
        return super().__contains__(self._classifier if name == CLASSIFIER else name)

    def get(self, name: str, default: Any = None, /) -> Any:
        return super().get(self._classifier if name == CLASSIFIER else name, default)
