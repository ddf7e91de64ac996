"""Named theorems, formulas, methods and heuristics, each at the step that first uses it."""

from collections.abc import Sequence
from itertools import pairwise

from dotstore import Analyzer, Artifact, Trace, hookimpl
from dotstore_plugins.text.steps import bounds_of, texts_of
from dotstore_plugins.topology import topological_order


def find_entities(traces: Sequence[Trace], file: str | None = None) -> list[list[Artifact]]:
    from dotstore_plugins.analyzers.entities.matching import load_matcher

    mentions = load_matcher(file).find(texts_of(traces))
    spans = zip(traces, pairwise(bounds_of(traces)), strict=True)
    return [_first_uses(trace, mentions[start:stop]) for trace, (start, stop) in spans]


def _first_uses(trace: Trace, mentions: Sequence[tuple[str, ...]]) -> list[Artifact]:
    if not any(mentions):
        return []
    names_at = {node: names for node, names in zip(trace.node_ids, mentions, strict=True) if names}
    order = topological_order(trace) if trace.kind == "graph" else None
    seen: set[str] = set()
    artifacts = []
    for node_id in order or names_at:
        if new := [name for name in dict.fromkeys(names_at.get(node_id, ())) if name not in seen]:
            seen.update(new)
            artifacts.append(Artifact("entities", new, node_id))
    return artifacts


@hookimpl
def dotstore_analyzers() -> list[Analyzer]:
    return [
        Analyzer(
            "entities",
            version="2",
            run=find_entities,
            description="Named theorems, formulas, methods and heuristics",
            options={"file": None},
            files=("file",),
            batch=True,
        )
    ]
