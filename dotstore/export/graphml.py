"""Traces as GraphML. Several traces share one graph, as most readers take only a file's first."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from dotstore.export.drawing import missing_ids
from dotstore.model.trace import Trace

_KEYS = {
    "node": {
        "trace_id": "long",
        "node_id": "long",
        "name": "string",
        "role": "string",
        "text": "string",
        "status": "string",
        "score": "double",
        "step_type": "string",
        "missing": "boolean",
    },
    "edge": {"kind": "string", "inferred_by": "string"},
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A parser would change the first few into a line feed, and the others would act on a terminal.
_BY_NUMBER = re.compile("[\r\u2028\u2029\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def graphml(traces: Iterable[Trace], several: bool) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    for owner, keys in _KEYS.items():
        for name, kind in keys.items():
            yield f'  <key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>'
    yield '  <graph edgedefault="directed">'
    for trace in traces:
        yield from _elements(trace, f"{trace.id}:" if several else "")
    yield "  </graph>"
    yield "</graphml>"


def _elements(trace: Trace, prefix: str) -> Iterator[str]:
    marks = trace.marks
    nodes: dict[int, dict[str, Any]] = {
        node.id: {
            "name": node.name,
            "role": node.role,
            "text": node.text,
            "status": marks.get(node.id),
            "score": node.score,
            "step_type": trace.step_types.get(node.id),
        }
        for node in trace.nodes
    }
    nodes |= {node_id: {"missing": "true"} for node_id in missing_ids(trace)}
    for node_id, values in nodes.items():
        data = _data({"trace_id": trace.id, "node_id": node_id, **values})
        yield f'    <node id="{prefix}{node_id}">{data}</node>'
    for edge in trace.all_edges:
        data = _data({"kind": edge.kind, "inferred_by": edge.inferred_by})
        yield f'    <edge source="{prefix}{edge.src}" target="{prefix}{edge.dst}">{data}</edge>'


def _data(values: Mapping[str, Any]) -> str:
    return "".join(f'<data key="{key}">{_text(str(v))}</data>' for key, v in values.items() if v is not None)


def _text(text: str) -> str:
    """XML has no way to hold most control characters, so they are written out, as `\\x1b`."""
    text = _NOT_XML.sub(
        lambda match: match[0].encode("unicode_escape").decode(), html.escape(text, quote=False)
    )
    return _BY_NUMBER.sub(lambda match: f"&#{ord(match[0])};", text)
