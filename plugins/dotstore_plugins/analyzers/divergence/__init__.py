"""The step at which a wrong trace leaves the right attempts at its problem."""

from collections.abc import Sequence

from dotstore import Analyzer, Result, Trace, hookimpl


def find_divergences(traces: Sequence[Trace]) -> list[list[Result]]:
    from dotstore_plugins.analyzers.divergence.comparison import Solutions  # Late, for its many patterns.

    solutions = Solutions(traces)
    return [solutions.results_for(trace) for trace in traces]


@hookimpl
def dotstore_analyzers() -> list[Analyzer]:
    return [
        Analyzer(
            "divergence",
            version="1",
            run=find_divergences,
            description="The step at which a wrong trace leaves the right ones",
            uses=("grade", "arithmetic", "dependencies"),
            group_by=("problem_key",),
            default=False,
        )
    ]
