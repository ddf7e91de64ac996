"""The best thought of a scored graph, the path to it, and what each node leads to."""

import math
from collections.abc import Iterator, Mapping, Sequence

import dotstore
from dotstore import Artifact, Metric, Node, Trace
from dotstore_plugins import topology

_PASSED_OVER = ("pruned", "invalidated")


def analyze_value(trace: Trace, discount: float, lower_is_better: bool | None) -> Iterator[Artifact | Metric]:
    if not 0 <= discount <= 1:
        raise dotstore.UsageError(f"value.discount must be from 0 to 1, not {discount}")
    if lower_is_better not in (None, True, False):
        raise dotstore.UsageError(f"value.lower_is_better must be true or false, not {lower_is_better!r}")
    following = topology.successors(trace)
    order = topology.order_of(following)
    if order is None:
        raise dotstore.Skip("the graph has a cycle")
    sign = -1 if (trace.lower_is_better if lower_is_better is None else lower_is_better) else 1
    merits = {node.id: sign * node.score for node in trace.nodes if node.score is not None}
    if candidates := _candidates(trace):
        depth = topology.depths(following, order)
        best = max(candidates, key=lambda node: (merits.get(node, -math.inf), depth[node], -node))
        roots = (node for node in order if depth[node] == 0)
        yield Artifact("best_node", best)
        yield Artifact("best_path", topology.longest_path(following, order, roots, {best}))
    for node, merit in sorted(_back_propagate(following, order, merits, discount).items()):
        yield Metric("value", sign * merit, node)


def _candidates(trace: Trace) -> list[int]:
    """The log's own grade outranks a score or a pruning, which are only the model's estimates."""
    solutions = _solutions(trace)
    scored = [node for node in trace.nodes if node.score is not None]
    standing = [node for node in solutions or scored if node.status not in _PASSED_OVER]
    return [node.id for node in standing or solutions]


def _solutions(trace: Trace) -> list[Node]:
    if trace.format != "tot":
        return [node for node in trace.nodes if node.meta.get("solved") is True]
    rewards = [node.meta.get("r", node.meta.get("r_word")) for node in trace.nodes]
    # Creative writing is rated from 1 to 10, so a reward of 1 there is no solution.
    if any("rs" in node.meta for node in trace.nodes) or any(
        type(r) in (int, float) and r > 1 for r in rewards
    ):
        return []
    return [node for node, reward in zip(trace.nodes, rewards, strict=True) if reward == 1]


def _back_propagate(
    following: topology.Successors, order: Sequence[int], merits: Mapping[int, float], discount: float
) -> dict[int, float]:
    values: dict[int, float] = {}
    for node in reversed(order):
        within_reach = [discount * values[child] for child in following[node] if child in values]
        if node in merits:
            within_reach.append(merits[node])
        if within_reach:
            values[node] = max(within_reach)
    return values


def _is_scored(trace: Trace) -> bool:
    return trace.kind == "graph" and any(node.score is not None for node in trace.nodes)


@dotstore.hookimpl
def dotstore_analyzers() -> list[dotstore.Analyzer]:
    return [
        dotstore.Analyzer(
            "value",
            "2",
            analyze_value,
            description="Best thought, best path and back-propagated value of a scored graph",
            options={"discount": 1.0, "lower_is_better": None},
            applies=_is_scored,
        )
    ]
