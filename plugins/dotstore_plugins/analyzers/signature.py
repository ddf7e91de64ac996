"""The path signature (S, E, D, B): step types, entities, depth and branching."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

from dotstore import Analyzer, Columns, Link, Metric, Signature, Skip, Trace, hookimpl
from dotstore_plugins import topology

_LEAD = r"[\W\d_]{0,12}+(?:(?:but|so|wait|hmm|now|okay|ok)\b[,. ]{1,3}){0,3}"
# "Case 1" opens no second path, so only the cases after it count.
_TURN = re.compile(
    _LEAD + r"(?:(?P<case>(?:sub-?)?case (?:[2-9]|\d\d|1[b-z]\b|[b-h]\b|i[ivx]|v\b|two|three|four)"
    r"|alternatively|otherwise|or,? (?:maybe|perhaps|suppose|if)\b|(?:suppose|assume|if) instead"
    r"|another (?:possibility|option|case|interpretation)"
    r"|(?:the )?(?:other|second|third) (?:case|possibility))"
    r"|(?P<abandon>instead,|never mind|scratch that|forget (?:that|it)"
    r"|(?:let me|let['’]s|i['’]ll|i will|i should) (?:instead|start (?:over|again)|abandon|give up"
    r"|(?:try|take|use) (?:another|a different|something else))))",
    re.IGNORECASE,
)
_TURNING = frozenset({"BCK", "HYP", "PLN"})


def sign(trace: Trace) -> Iterator[Signature | Metric]:
    if trace.kind == "graph":
        order, depth, branching = _declared_shape(trace)
        types = list(map(trace.step_types.get, order))
    else:
        order = list(trace.node_ids)
        types = list(map(trace.step_types.get, order))
        inferred = trace.results.get("dependencies")
        links = inferred.links if inferred else ()
        depth = _declared_shape(trace)[1] if trace.edges else _inferred_depth(order, links)
        turns = _count_turns(types, trace.texts)
        branching = turns.total()
        yield Metric("backtracks", turns["backtrack"])
        yield Metric("case_splits", turns["case"])
    yield Signature(tuple(filter(None, types)), _entities(trace, order), max(depth, 1), branching)


def _declared_shape(trace: Trace) -> tuple[list[int], int, int]:
    """The topological order, the longest path in edges, and the number of branch points."""
    following = topology.successors(trace)
    order = topology.order_of(following)
    if order is None:
        raise Skip("the graph has a cycle")
    depth = max(topology.depths(following, order).values(), default=0)
    return order, depth, sum(len(children) > 1 for children in following.values())


def _inferred_depth(node_ids: Sequence[int], links: Sequence[Link]) -> int:
    """`dependencies` gives its links in the order of their later step, so one pass is enough."""
    depths = dict.fromkeys(node_ids, 0)
    for src, dst in zip(Columns.values(links, "src"), Columns.values(links, "dst"), strict=True):
        if depths[src] >= depths[dst]:
            depths[dst] = depths[src] + 1
    return max(depths.values(), default=0)


def _count_turns(types: Sequence[str | None], texts: Sequence[str]) -> Counter[str | None]:
    """A doubt, the doubts right after it and the new idea that follows them are one change of course."""
    turns: list[str | None] = []
    for index in compress(range(len(types)), map(_TURNING.__contains__, types)):
        if index and types[index - 1] == "BCK":
            continue
        if types[index] == "BCK":
            turns.append("backtrack")
        elif turn := _TURN.match(texts[index]):
            turns.append(turn.lastgroup)
    return Counter(turns)


def _entities(trace: Trace, order: Sequence[int]) -> tuple[tuple[str, int], ...]:
    found = trace.results.get("entities")
    if not found or not found.artifacts:
        return ()
    names_at = {artifact.node_id: artifact.value for artifact in found.artifacts}
    entities: list[tuple[str, int]] = []
    index = 0
    for node_id in order:
        if node_id in names_at:
            entities += [(name, index) for name in names_at[node_id]]
        index += node_id in trace.step_types  # A classifier may leave nodes out of S.
    return tuple(entities)


@hookimpl
def dotstore_analyzers() -> list[Analyzer]:
    return [
        Analyzer(
            "signature",
            version="1",
            run=sign,
            description="The path signature: step types, entities, depth and branching",
            requires=("classifier",),
            uses=("dependencies", "entities"),
        )
    ]
