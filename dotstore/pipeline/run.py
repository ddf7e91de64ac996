"""Run planned plugins over a batch of traces. A plugin's failure is a value, never an exception."""

import random
import time
import traceback
from collections.abc import Collection, Iterable, Sequence

from dotstore.hooks.plugin import Skip
from dotstore.model.clean import clean_text
from dotstore.model.results import Results
from dotstore.model.trace import Trace
from dotstore.pipeline.analysis import Analysis, Outcome
from dotstore.pipeline.collect import collect
from dotstore.pipeline.deadline import within
from dotstore.pipeline.groups import grouped
from dotstore.pipeline.plan import Plan, PlannedPlugin
from dotstore.reading.redaction_patterns import redact_text

FIRST_BACKOFF_SECONDS = 0.5
LONGEST_BACKOFF_SECONDS = 30.0
_LONGEST_TRACEBACK = 8000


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
