"""Whether a trace is a well-formed graph: ids, entrypoints, cycles and reachability."""

from collections.abc import Callable, Iterator

from dotstore import Columns, Finding, Node, Trace, Validator
from dotstore_plugins import topology
from dotstore_plugins.validators.names import namer

Namer = Callable[[int], str]


def check_structure(trace: Trace) -> Iterator[Finding]:
    if not trace.nodes and not trace.tool_calls:
        yield Finding("empty", "The trace has no readable reasoning.")
    for node in trace.nodes if any(Columns.values(trace.nodes, "meta")) else ():
        if "duplicate_of" in node.meta:
            message = f"The id {node.name} is used again. This use is stored as node {node.id}."
            yield Finding("duplicate-id", message, node.id, "error")
    if trace.kind == "chain" and not (trace.edges or trace.statuses or trace.entrypoints):
        return
    name = namer(trace)
    following = topology.successors(trace)
    yield from _missing_nodes(trace, following, name)
    if trace.format == "intent-kit":
        yield from _plan_faults(trace, name)
    if topology.order_of(following) is None:
        for path in topology.cycles(following):
            yield Finding("cycle", f"There is a cycle: {' -> '.join(map(name, path))}", path[0], "error")
    if trace.kind == "graph":
        yield from _unreachable(trace, following, name)


def _missing_nodes(trace: Trace, known: topology.Successors, name: Namer) -> Iterator[Finding]:
    for edge in trace.edges:
        if edge.src in known and edge.dst in known:
            continue
        present = next((end for end in (edge.src, edge.dst) if end in known), None)
        for end in dict.fromkeys((edge.src, edge.dst)):
            if end not in known:
                message = (
                    f"The edge {name(edge.src)} -> {name(edge.dst)} names {name(end)}, which is not a node."
                )
                yield Finding("missing-node", message, present, "error")
    for status in trace.statuses:
        for named in dict.fromkeys((status.node_id, status.by_node)):
            if named is not None and named not in known:
                message = f"The status {status.mark} names {name(named)}, which is not a node."
                yield Finding("missing-node", message, severity="error")
    for entry in trace.entrypoints:
        if entry not in known:
            yield Finding("bad-entrypoint", f"The entrypoint {name(entry)} is not a node.", severity="error")


def _unreachable(trace: Trace, following: topology.Successors, name: Namer) -> Iterator[Finding]:
    reached = topology.reachable(following, trace.entrypoints)
    if not reached:  # There is nowhere to start, for a reason that is already an error.
        return
    for node in following:
        if node not in reached:
            yield Finding("unreachable", f"No path leads to node {name(node)} from an entrypoint.", node)


def _plan_faults(trace: Trace, name: Namer) -> Iterator[Finding]:
    """What would stop intent-kit from loading or running a plan."""
    if trace.nodes and trace.meta.get("entrypoints") == []:
        yield Finding("bad-entrypoint", "The plan lists no entrypoint.", severity="error")
    for node in trace.nodes:
        for code, fault in _config_faults(node):
            yield Finding(code, f"Node {name(node.id)} {fault}.", node.id, "error")


def _config_faults(node: Node) -> Iterator[tuple[str, str]]:
    if "malformed_config" in node.meta:
        yield "bad-config", "has a configuration that is not a mapping"
    elif "type" in node.meta:
        yield "bad-config", "has a type that is not a string"
    elif not node.role:
        yield "missing-type", "has no type"
    labels = node.meta.get("output_labels")
    if labels is not None and not (isinstance(labels, list) and all(isinstance(x, str) for x in labels)):
        yield "bad-config", "has output_labels that are not a list of strings"
    for key in ("config", "llm_config", "param_schema"):
        if not isinstance(node.meta.get(key), dict | None):
            yield "bad-config", f"has a {key} that is not a mapping"


VALIDATOR = Validator(
    "structure", "1", check_structure, description="Ids, entrypoints, cycles and reachability"
)
