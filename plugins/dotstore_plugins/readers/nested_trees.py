"""A search tree written as nested `children`, as OmegaPRM and many MCTS scripts save one."""

from collections.abc import Iterator
from typing import Any

from dotstore import Edge, Node, Reader, ReadError, Record, Sample, Trace
from dotstore_plugins.readers.columns import Row, inherited_fields, outer_fields
from dotstore_plugins.readers.json_access import dig, number, small

_TEXT_KEYS = ("text", "thought", "step", "content", "state", "action")
_SCORE_KEYS = ("mc_value", "score", "value", "q_value", "reward")


def _text_key(node: Any) -> str | None:
    return next((key for key in _TEXT_KEYS if isinstance(dig(node, key), str)), None)


def _is_root(value: Any) -> bool:
    children = dig(value, "children")
    if not isinstance(children, list):
        return False
    return _text_key(children[0]) is not None if children else "mc_value" in value


def _root(record: Record) -> tuple[dict[str, Any], dict[str, Any]] | None:
    """The tree, and the rest of the record."""
    value = record.value
    if _is_root(value):
        return value, {name: held for name, held in value.items() if name not in ("children", *_TEXT_KEYS)}
    for key, held in value.items() if isinstance(value, dict) else ():
        if type(held) is dict and _is_root(held):
            rest = {name: other for name, other in value.items() if name != key}
            # Beside a reply, a tree is what the question is about.
            return None if Row(rest, record).has_text else (held, rest)
    return None


def read(record: Record) -> Iterator[Sample]:
    if (found := _root(record)) is None:
        raise ReadError("there is no tree here: it needs nodes with a text and a list of children")
    root, rest = found
    fields = inherited_fields(record) | outer_fields(rest, record, "correct")
    nodes: list[Node] = []
    edges: list[Edge] = []
    waiting: list[tuple[Any, int | None]] = [(root, None)]
    while waiting:
        held, parent = waiting.pop()
        if not isinstance(held, dict) or not isinstance(held.get("children") or [], list):
            raise ReadError(f"a node must be an object with a list of children, not {held!r:.60}")
        nodes.append(_node(len(nodes) + 1, held, "thought" if parent else "problem"))
        edges += [Edge(parent, len(nodes))] if parent else []
        waiting += [(child, len(nodes)) for child in reversed(held.get("children") or [])]
    yield Sample(
        graph=Trace(nodes, edges, kind="graph", lower_is_better=False),
        fields={"problem": nodes[0].text, **fields},
        meta={} if root is record.value else Row(rest, record).meta(),
    )


def _node(node_id: int, held: dict[str, Any], role: str) -> Node:
    text_key = _text_key(held)
    score_key = next((key for key in _SCORE_KEYS if number(held.get(key)) is not None), None)
    meta = small({key: value for key, value in held.items() if key not in (text_key, score_key, "children")})
    return Node(
        node_id, held[text_key] if text_key else "", role, score=number(dig(held, score_key or "")), meta=meta
    )


READERS = [
    Reader(
        "nested-tree",
        "1",
        read,
        recognises=lambda record: _root(record) is not None,
        description="A search tree written as nested children, each with a text and a value",
        priority=-15,
    )
]
