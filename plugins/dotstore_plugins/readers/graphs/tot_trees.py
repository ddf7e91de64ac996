"""The trees that Tree of Thoughts searched, rebuilt from its breadth-first and depth-first logs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from dotstore import Edge, Node, ReadError, Status, Trace
from dotstore_plugins.readers.graphs.values import as_list, as_mapping, as_number, as_text

_ROOT = 1


def breadth_first(steps: Sequence[Any], graded: Iterable[tuple[str, dict[Any, Any]]]) -> Trace:
    """A root for the problem, and a node for every candidate. `graded` has the final answers' grades."""
    levels = [as_mapping(step, "a step") for step in steps]
    nodes = [Node(_ROOT, as_text(levels[0].get("x")).strip(), "problem")] if levels else []
    edges = []
    #: The node of each partial solution. Of candidates with equal text, it is the selected one.
    states = {"": _ROOT}
    selected: list[str] = []
    for level in levels:
        candidates = _texts(level.get("new_ys"), "new_ys")
        scores = _scores(level.get("values"), len(candidates))
        frontier = [y for y in (*_texts(level.get("ys"), "ys"), *selected) if y in states]
        bases = _longest_prefixes(candidates, frontier)
        selected = _texts(level.get("select_new_ys"), "select_new_ys")
        chosen = _chosen(candidates, scores, selected)
        first = len(nodes) + 1
        for index, (candidate, base) in enumerate(zip(candidates, bases, strict=True)):
            status = ("selected" if index in chosen else "pruned") if "select_new_ys" in level else None
            text = candidate[len(base) :].strip()
            nodes.append(Node(first + index, text, "thought", status=status, score=scores[index]))
            edges.append(Edge(states[base], first + index))
        for index in sorted(range(len(candidates)), key=lambda index: (index in chosen, -index)):
            states[candidates[index]] = first + index
    for answer, info in graded:
        if answer and answer in states:
            nodes[states[answer] - 1] = replace(nodes[states[answer] - 1], meta=info)
    return Trace(nodes, edges, kind="graph", lower_is_better=False)


def _texts(value: Any, what: str) -> list[str]:
    return [as_text(item) for item in as_list(value, what)]


def _scores(values: Any, count: int) -> list[float | None]:
    if values is None:
        return [None] * count
    scores = [as_number(value, "a candidate's value") for value in as_list(values, "values")]
    if len(scores) != count:
        raise ReadError(f"a step has {count} candidates in new_ys, but {len(scores)} values")
    return scores


def _chosen(candidates: Sequence[str], scores: Sequence[float | None], selected: Sequence[str]) -> set[int]:
    """The log names the selected by their text. Of identical candidates, the search took the best scored."""
    wanted = Counter(selected)
    chosen = set()
    for index in sorted(range(len(candidates)), key=lambda index: -(scores[index] or 0)):
        if wanted[candidates[index]] > 0:
            wanted[candidates[index]] -= 1
            chosen.add(index)
    return chosen


def _longest_prefixes(texts: Sequence[str], prefixes: Iterable[str]) -> list[str]:
    """For each text, its longest prefix. Sorting puts a prefix just before its texts, so one pass is enough."""
    found = [""] * len(texts)
    nested = [""]
    for text, index in sorted([*((p, -1) for p in prefixes), *((t, i) for i, t in enumerate(texts))]):
        while not text.startswith(nested[-1]):
            nested.pop()
        if index < 0:
            nested.append(text)
        else:
            found[index] = nested[-1]
    return found


def depth_first(visits: Sequence[dict[Any, Any]]) -> Trace:
    """A root for the empty board, and a node for every state visited."""
    nodes = [Node(_ROOT, role="problem")] if visits else []
    edges = []
    states: dict[tuple[str, ...], int] = {(): _ROOT}
    hopeless = []
    for node_id, visit in enumerate(visits, _ROOT + 1):
        actions = tuple(_texts(visit.get("actions"), "actions"))
        info, count = as_mapping(visit.get("info"), "info"), as_mapping(visit.get("count"), "count")
        base = actions[:-1] if actions[:-1] in states else ()
        score = as_number(info.get("r_word", info.get("r")), "a state's reward")
        meta = info | ({"count": count} if count else {})
        nodes.append(Node(node_id, "\n".join(actions[len(base) :]), "thought", score=score, meta=meta))
        edges.append(Edge(states[base], node_id))
        states[actions] = node_id
        if as_number(count.get("impossible"), "the count of impossible clues"):
            hopeless.append(node_id)
    # The log does not say whether pruning was on. It was, if no hopeless state was expanded.
    pruning = {edge.src for edge in edges}.isdisjoint(hopeless)
    statuses = [Status(node_id, "pruned", set_by="tot") for node_id in hopeless if pruning]
    return Trace(nodes, edges, statuses, kind="graph", lower_is_better=False)
