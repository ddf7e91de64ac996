"""A test for plugin authors: does a plugin survive the traces that real logs hold?"""

from collections.abc import Iterable, Mapping
from typing import Any

from dotstore.hooks.registry import PluginSource
from dotstore.model.graph import Edge, Node
from dotstore.model.trace import Trace
from dotstore.pipeline.standalone import Reasoning, several
from dotstore.store import Store


def _awkward_traces() -> dict[str, Trace]:
    thoughts = [Node(1, "Find x.", "problem"), Node(5, "x = 2", "proposer", status="validated", score=0.5)]
    return {
        "an empty trace": Trace(problem="Say it, say it."),
        "a chain": Trace([Node(1, "Let x be 2."), Node(2, "So 2x = 4.")], problem="Find 2x.", answer="4"),
        "a chain of odd text": Trace([Node(1, ""), Node(2, "<b>'%s\0 答えは４です。🍐")]),
        **{
            f"sample {number} of a problem and an episode": Trace(
                [Node(1, f"It is {answer}.")],
                problem="Add 2 and 2.",
                answer=answer,
                expected="4",
                episode="run",
                turn=number,
            )
            for number, answer in enumerate(("4", "5", None), 1)
        },
        "a graph": Trace(thoughts, [Edge(1, 5, "use")]),
        "a graph with a cycle": Trace(thoughts, [Edge(1, 5), Edge(5, 1)]),
        "a graph with a dangling edge": Trace(thoughts, [Edge(5, 9)]),
    }


def check_plugin(
    name: str,
    traces: Iterable[Reasoning] = (),
    *,
    options: Mapping[str, Any] | None = None,
    plugins: Iterable[PluginSource] = (),
) -> None:
    """Run a plugin twice in a temporary store, on awkward traces and on yours.

    Raises `AssertionError` if it fails on one, or gives other results the second time.
    """
    yours = {f"your trace {number}": trace for number, trace in enumerate(several(traces), 1)}
    cases = {**_awkward_traces(), **yours}
    with Store(":memory:", plugins=plugins) as store:
        store.analyze(only=[name], options=options)
        labels = {store.add(trace): label for label, trace in cases.items()}
        store.analyze(only=[name])
        first = {trace.id: trace.results.get(name) for trace in store.traces()}
        store.analyze(only=[name], force=True)
        failures = store.sql(
            "select trace_id, error from plugin_runs where plugin = :p and state = 'failed'", {"p": name}
        )
        faults = [f"it fails on {labels[row['trace_id']]}: {row['error']}" for row in failures]
        faults += [
            f"it gives other results the second time on {labels[trace.id or 0]}"
            for trace in store.traces()
            if trace.results.get(name) != first[trace.id]
        ]
    if faults:
        raise AssertionError(f"{name}: " + "; ".join(faults))
