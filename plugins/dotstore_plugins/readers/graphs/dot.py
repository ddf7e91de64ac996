"""Diagram of Thought: one model as proposer, critic and summarizer, in role tags and typed records."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import dotstore
from dotstore import Edge, Node, Reader, ReadError, Record, Sample, Status, Trace
from dotstore_plugins.readers.graphs.dot_blocks import ROLES, Scan, TaggedBlock, TypedRecord, scan
from dotstore_plugins.readers.graphs.dot_inference import infer
from dotstore_plugins.readers.graphs.numbering import Numbering

_PROPOSER_TAG = re.compile("<(?:proposer|Proposer|PROPOSER)")
_INTEGER = re.compile("-?[0-9]{1,18}")
#: Prose that only mentions a tag, as in "<critic> checks each step".
_GOES_ON = re.compile(r" (?:[a-z]{2,} |[-–—] )")


def from_text(text: str) -> Trace | None:
    if not (("@" in text and "@node" in text) or ("<" in text and _PROPOSER_TAG.search(text))):
        return None
    found = scan(text.replace("\r\n", "\n").replace("\r", "\n"))
    return _diagram(found) if _is_diagram(found, len(text)) else None


def _is_diagram(found: Scan, size: int) -> bool:
    """Whether the text is a diagram, and not prose that explains or quotes one."""
    outside = "".join(found.outside)
    mostly_inside = len(outside.strip()) <= size / 2
    declared = sum(1 for b in found.blocks if b.node and b.role in ROLES)
    if declared:
        quoted = "```" in outside and not mostly_inside
        return not outside.strip() or (len(found.blocks) > 1 and not quoted)
    tags = {block.tag for block in found.blocks}
    if all(not block.closed and _GOES_ON.match("".join(block.pieces[:1])) for block in found.blocks):
        return False
    if "proposer" not in tags or not mostly_inside:
        return False
    return len(tags) > 1 or (found.blocks[0].closed and not outside.strip())


def _diagram(found: Scan) -> Trace:
    blocks = found.blocks
    number = Numbering(_declared_ids(blocks))
    metas: list[dict[str, Any]] = [{} for _ in blocks]
    meta_of = dict(zip(reversed(number.ids), reversed(metas), strict=True))
    edges: list[Edge] = []
    statuses: list[Status] = []
    blocks[0].records[:0] = found.early
    for block, node_id, meta in zip(blocks, number.ids, metas, strict=True):
        for record in block.records:
            if not _is_whole(record):
                meta.setdefault("bad_records", []).append(record.source)
            elif record.kind == "status":
                statuses.append(_status(record, node_id, number))
            elif record.kind == "prop":
                _add_prop(record, meta_of.get(number(_id(record.fields["id"]))), meta)
            else:
                edges.append(_edge(record, node_id, number, meta))
    nodes = [_node(*parts) for parts in zip(blocks, number.ids, number.names, metas, strict=True)]
    has_edges = any(record.kind == "edge" for block in blocks for record in block.records)
    if not has_edges and not all(block.node for block in blocks):
        inferred_edges, verdicts = infer(nodes)
        edges += inferred_edges
        statuses = statuses or verdicts
    outside = "".join(found.outside).strip()
    return Trace(
        nodes,
        edges,
        statuses,
        kind="graph",
        format="dot",
        problem=next((node.text for node in nodes if node.role == "problem"), None) or None,
        answer=next((node.text for node in reversed(nodes) if node.role == "summarizer"), None) or None,
        meta=number.meta | ({"outside_text": outside} if outside else {}),
    )


def _id(spelling: str) -> int | str:
    spelling = spelling.rstrip(".;")
    return int(spelling) if _INTEGER.fullmatch(spelling) else spelling


def _declared_ids(blocks: Sequence[TaggedBlock]) -> list[int | str]:
    """A block with no `@node` takes the next id that none has."""
    given = [_id(b.node.fields["id"]) if b.node and b.node.fields.get("id") else None for b in blocks]
    taken = set(given)
    ids: list[int | str] = []
    highest = 0
    for node_id in given:
        if node_id is None:
            node_id = next(n for n in count(highest + 1) if n not in taken)
        if isinstance(node_id, int):
            highest = max(highest, node_id)
        ids.append(node_id)
    return ids


def _is_whole(record: TypedRecord) -> bool:
    needed = {"status": ("target", "mark"), "prop": ("id",)}.get(record.kind, ("src", "dst"))
    return all(record.fields.get(key) for key in needed)


def _node(block: TaggedBlock, node_id: int, name: str | None, meta: dict[str, Any]) -> Node:
    text = block.text
    if text.endswith("\n```") and text.count("```") % 2:  # The end of a fence around the whole diagram.
        text = text.removesuffix("```").rstrip()
    return Node(node_id, text, block.role, name=name, meta=meta)


def _status(record: TypedRecord, current: int, number: Numbering) -> Status:
    fields = record.fields
    critic = number(_id(fields["just"])) if fields.get("just") else current
    return Status(number(_id(fields["target"])), record.word("mark") or fields["mark"], critic)


def _edge(record: TypedRecord, current: int, number: Numbering, meta: dict[str, Any]) -> Edge:
    src, dst = (number(_id(record.fields[end])) for end in ("src", "dst"))
    if record.kind == "edge":
        if dst != current:
            meta.setdefault("stray_edges", []).append(dst)
        return Edge(src, dst, record.word("kind"))
    if witness := record.fields.get("witness"):
        relation = {"kind": record.kind, "src": src, "dst": dst, "witness": _id(witness)}
        meta.setdefault("witnesses", []).append(relation)
    return Edge(src, dst, record.kind)


def _add_prop(record: TypedRecord, owner: dict[str, Any] | None, current: dict[str, Any]) -> None:
    try:
        # Nesting is bounded here because the limit on a record's depth cannot see into its text.
        if owner is not None and "prop" not in owner and _nesting(record.body) <= 100:
            owner["prop"] = json.loads(record.body)
            return
    except ValueError:
        pass
    current.setdefault("bad_records", []).append(record.source)


def _nesting(text: str) -> int:
    depth = deepest = 0
    for bracket in re.findall(r"[\[\]{}]", re.sub(r'"(?:[^"\\]|\\.)*+"?', "", text)):
        depth += 1 if bracket in "[{" else -1
        deepest = max(deepest, depth)
    return deepest


def recognises(record: Record) -> bool:
    """A diagram inside think tags is left to the text reader, which finds it through `from_text`."""
    text = record.value
    return isinstance(text, str) and from_text(text) is not None and dotstore.split_reasoning(text)[0] is None


def read(record: Record) -> Iterator[Sample]:
    if not isinstance(record.value, str) or from_text(record.value) is None:
        raise ReadError("there is no Diagram of Thought here: it needs @node records or role tags")
    # As text, so that the digest is of what was logged, and not of what this version makes of it.
    yield Sample(reasoning=record.value)


READER = Reader(
    "dot",
    "2",
    read,
    recognises=recognises,
    description="Diagram of Thought, as a text file or as the text of any completion",
    priority=50,
    keys=(),
    from_text=from_text,
)
