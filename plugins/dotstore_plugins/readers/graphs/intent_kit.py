"""intent-kit's specifications: a plan of typed nodes joined by labelled edges, in JSON or YAML."""

from collections.abc import Iterator, Sequence
from typing import Any

from dotstore import FIELDS, Edge, Node, Reader, ReadError, Record, Sample, Trace, redact
from dotstore_plugins.readers.graphs.numbering import Numbering
from dotstore_plugins.readers.graphs.values import as_list, as_mapping, as_text, one_or_many, optional_text


def recognises(record: Record) -> bool:
    value = record.value
    if not isinstance(value, dict) or not isinstance(value.get("nodes"), dict):
        return False
    configs = [config for config in value["nodes"].values() if isinstance(config, dict)]
    edges = [edge for edge in one_or_many(value.get("edges")) if isinstance(edge, dict)]
    if "default_llm_config" in value or any("llm_config" in config for config in configs):
        return True
    if any("type" in config for config in configs):
        return not any("src" in edge or "source" in edge for edge in edges)
    is_native = any("text" in config or "role" in config for config in configs)
    return not is_native and ("entrypoints" in value or any("from" in edge for edge in edges))


def read(record: Record) -> Iterator[Sample]:
    plan = dict(as_mapping(record.value, "an intent-kit plan"))
    if "nodes" not in plan:
        raise ReadError("an intent-kit plan needs nodes")
    configs = as_mapping(plan.pop("nodes"), "nodes")
    number = Numbering(list(configs))
    nodes = [_node(*parts) for parts in zip(configs.values(), number.ids, number.names, strict=True)]
    if "root" in plan and "edges" not in plan:  # Early versions describe a tree.
        plan["entrypoints"] = plan.pop("root")
        plan["edges"] = [
            {"from": name, "to": child}
            for name, config in configs.items()
            for child in (one_or_many(config.get("children")) if isinstance(config, dict) else ())
        ]
    edges = [_edge(edge, number) for edge in as_list(plan.pop("edges", None), "edges")]
    entrypoints = [number(entry) for entry in one_or_many(plan.pop("entrypoints", None))]
    fields = _model_settings(plan, nodes) | {name: plan.pop(name) for name in FIELDS if name in plan}
    # A trace without entrypoints gets its roots, which would hide the fault from `structure`.
    meta: dict[str, Any] = plan | number.meta | ({} if entrypoints else {"entrypoints": []})
    yield Sample(graph=Trace(nodes, edges, entrypoints=entrypoints, kind="graph", meta=meta), fields=fields)


def _node(config: Any, node_id: int, name: str | None) -> Node:
    if not isinstance(config, dict | None):
        return Node(node_id, role=None, name=name, meta={"malformed_config": config})
    meta = dict(config or {})
    role = meta.pop("type", None) if isinstance(meta.get("type"), str | None) else None
    return Node(node_id, as_text(meta.pop("description", None)), role, name=name, meta=meta)


def _edge(edge: Any, number: Numbering) -> Edge:
    given = as_mapping(edge, "an edge")
    return Edge(number(given.get("from")), number(given.get("to")), optional_text(given.get("label")))


def _model_settings(plan: dict[Any, Any], nodes: Sequence[Node]) -> dict[str, Any]:
    """The plan's default model and temperature, or else those on which its nodes agree."""
    metadata = plan.get("metadata")
    holders = [plan, metadata] if isinstance(metadata, dict) else [plan]
    defaults = [holder.get("default_llm_config") for holder in holders]
    settings = {}
    for name in ("model", "temperature"):
        values = _values_of(name, defaults) or _values_of(
            name, [node.meta.get("llm_config") for node in nodes]
        )
        if len(values) == 1:
            settings[name] = values.pop()
    return settings


def _values_of(name: str, configs: Sequence[Any]) -> set[Any]:
    return {c[name] for c in configs if isinstance(c, dict) and isinstance(c.get(name), str | int | float)}


READER = Reader(
    "intent-kit",
    "1",
    read,
    recognises=recognises,
    description="intent-kit plans in JSON or YAML, without their secrets",
    priority=54,
    keys=("nodes",),
    redact=redact,  # A plan is all settings, so it is searched more strictly than a log.
)
