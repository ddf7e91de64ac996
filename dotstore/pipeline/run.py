"""Run planned plugins over a batch of traces. A plugin's failure is a value, never an exception."""

import pickle
import random
import time
import traceback
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, NamedTuple

from dotstore.hooks.plugin import CLASSIFIER, Skip
from dotstore.model.annotation import Annotation, annotated_step_types
from dotstore.model.clean import clean_text
from dotstore.model.grading import grades_in_force
from dotstore.model.identity import sha256_of
from dotstore.model.results import Results
from dotstore.model.trace import Trace
from dotstore.pipeline.collect import NO_RESULTS, collect
from dotstore.pipeline.deadline import within
from dotstore.pipeline.plan import Plan, PlannedPlugin
from dotstore.reading.redaction_patterns import redact_text

State = Literal["ok", "failed", "skipped"]

#: A group plugin sees these as they stand in the store, whoever gave them, and runs again when they change.
IN_FORCE = ("correct", "reward", "final_answer", "graded_by")

FIRST_BACKOFF_SECONDS = 0.5
LONGEST_BACKOFF_SECONDS = 30.0
_LONGEST_TRACEBACK = 8000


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


def run_plugins(
    stage: Iterable[PlannedPlugin], analyses: Sequence[Analysis], classifier: str, force: Collection[str] = ()
) -> None:
    """Bring each trace up to date with each plugin in turn."""
    for planned in stage:
        if planned.group_by:
            groups, alone = grouped(planned, analyses)
            _skip_alone(planned, alone)
            due = [
                members for members in groups.values() if any(x.should_run(planned, force) for x in members)
            ]
            for members in due:
                _run(
                    planned,
                    [member for member in members if member.should_run(planned, [planned.name])],
                    classifier,
                )
        else:
            _run(
                planned,
                [analysis for analysis in analyses if analysis.should_run(planned, force)],
                classifier,
            )


def run_before_storing(plan: Plan, analyses: Sequence[Analysis]) -> None:
    """Run the quick plugins on new traces. Groups wait for the store, but a trace that is in none need not."""
    run_plugins(plan.stages()[0], analyses, plan.classifier)
    for planned in plan.by_group:
        _skip_alone(
            planned, [x for x in analyses if any(getattr(x.trace, name) is None for name in planned.group_by)]
        )


def grouped(
    planned: PlannedPlugin, analyses: Iterable[Analysis]
) -> tuple[dict[tuple[Any, ...], list[Analysis]], list[Analysis]]:
    """The groups by key, each member given its group's hash; and the traces that are in none."""
    groups: dict[tuple[Any, ...], list[Analysis]] = {}
    alone: list[Analysis] = []
    for analysis in analyses:
        if analysis.stored_at is None:
            trace = analysis.analysed("")
            analysis.columns = {
                name: getattr(trace, name) for name in ("digest", *IN_FORCE, *planned.group_by)
            }
        key = tuple(analysis.columns[name] for name in planned.group_by)
        (alone if None in key else groups.setdefault(key, [])).append(analysis)
    for members in groups.values():
        states = (
            repr(
                [planned.fingerprint(x.held, x.trace.annotations), *map(x.columns.get, ("digest", *IN_FORCE))]
            )
            for x in members
        )
        group_hash = sha256_of(sorted(states))[:16]
        for member in members:
            member.group_hashes[planned.name] = group_hash
    return groups, alone


def _skip_alone(planned: PlannedPlugin, analyses: Iterable[Analysis]) -> None:
    for analysis in analyses:
        if analysis.is_due(planned):
            analysis.record(planned, _NOT_APPLICABLE)


def _run(planned: PlannedPlugin, analyses: Sequence[Analysis], classifier: str) -> None:
    verdicts = [_admit(planned, analysis, classifier) for analysis in analyses]
    outcomes = iter(_run_all(planned, [verdict for verdict in verdicts if isinstance(verdict, Trace)]))
    for analysis, verdict in zip(analyses, verdicts, strict=True):
        analysis.record(planned, next(outcomes) if isinstance(verdict, Trace) else verdict)


_NOT_APPLICABLE = Outcome("skipped")


def _admit(planned: PlannedPlugin, analysis: Analysis, classifier: str) -> Trace | Outcome:
    """The trace to hand to the plugin, or why it gets none."""
    if planned.fault:
        return Outcome("failed", error=planned.fault)
    for name in planned.requires:
        if name not in analysis.results:
            why = (
                "was skipped"
                if name in analysis.held
                else "failed"
                if name in analysis.failed
                else "has not run"
            )
            return Outcome("skipped", error=f"requires {name}, which {why}")
    trace = None if planned.declares_nothing else analysis.seen_by(planned, classifier)
    try:
        if planned.plugin.applies and not planned.plugin.applies(trace or analysis.bare):
            return _NOT_APPLICABLE
    except (Exception, SystemExit) as error:
        return _outcome_of(error, 0.0)
    return trace or analysis.seen_by(planned, classifier)


def _run_all(planned: PlannedPlugin, traces: list[Trace]) -> list[Outcome]:
    if planned.group_by:
        return _run_together(planned, traces) if traces else []
    if planned.plugin.batch and len(traces) > 1:
        start = time.perf_counter()
        try:
            batch = _call(planned, traces)
        except (Exception, SystemExit):
            pass  # One trace may be to blame, so each is tried alone.
        else:
            seconds = (time.perf_counter() - start) / len(traces)
            return [Outcome("ok", results, seconds=seconds) for results in batch]
    return [outcome for trace in traces for outcome in _run_together(planned, [trace])]


def _run_together(planned: PlannedPlugin, traces: list[Trace]) -> list[Outcome]:
    """One call, tried again as the plugin asks. The traces succeed or fail together."""
    start = time.perf_counter()
    attempt = 0
    while True:
        try:
            given = _call(planned, traces)
        except (Exception, SystemExit) as error:
            if isinstance(error, Skip) or attempt == planned.plugin.retries:
                return [_outcome_of(error, (time.perf_counter() - start) / len(traces))] * len(traces)
        else:
            seconds = (time.perf_counter() - start) / len(traces)
            return [Outcome("ok", results, seconds=seconds) for results in given]
        # Jitter keeps concurrent calls from hitting a rate limit together again.
        time.sleep(
            min(FIRST_BACKOFF_SECONDS * 2**attempt, LONGEST_BACKOFF_SECONDS) * random.uniform(0.75, 1.25)
        )
        attempt += 1


def _call(planned: PlannedPlugin, traces: list[Trace]) -> list[Results]:
    plugin = planned.plugin

    def call() -> list[Results]:
        if not (plugin.batch or plugin.group_by):
            return [collect(plugin.name, traces[0], plugin.run(traces[0], **planned.options))]
        given = list(plugin.run(list(traces), **planned.options))
        if len(given) != len(traces):
            raise ValueError(f"it gave {len(given)} lists of results for {len(traces)} traces")
        return [collect(plugin.name, trace, yielded) for trace, yielded in zip(traces, given, strict=True)]

    return within(planned.timeout, call)


def _outcome_of(error: BaseException, seconds: float) -> Outcome:
    if isinstance(error, Skip):
        return Outcome("skipped", error=clean_text(str(error)) or None, seconds=seconds)
    return Outcome(
        "failed",
        error=redact_text(clean_text(f"{type(error).__name__}: {error}"))[:2000],
        seconds=seconds,
        traceback=_traceback(error),
    )


def _traceback(error: BaseException) -> str:
    """From the plugin's own code on. The frames above it differ with where it ran, and are no help."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") in (__package__, "concurrent.futures"):
        frames = frames.tb_next
    text = redact_text(clean_text("".join(traceback.format_exception(type(error), error, frames))))
    half = _LONGEST_TRACEBACK // 2
    return text if len(text) <= _LONGEST_TRACEBACK else f"{text[:half]}\n…\n{text[-half:]}"
