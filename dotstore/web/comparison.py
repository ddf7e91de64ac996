"""Two traces side by side, and the traces most like one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dotstore.compare.align import Block, align
from dotstore.compare.index import SignatureIndex
from dotstore.compare.simstruct import Similarity, simstruct
from dotstore.errors import UsageError
from dotstore.model.trace import Trace
from dotstore.store import Store
from dotstore.web import arguments
from dotstore.web.listing import summaries
from dotstore.web.served import ServedStore


@dataclass(frozen=True)
class Comparison:
    a: Trace
    b: Trace
    similarity: Similarity
    blocks: Sequence[Block]


def compare(store: Store, args: Mapping[str, str]) -> Comparison:
    if not args.get("a") or not args.get("b"):
        raise UsageError("name two traces, as a and b")
    a, b = store.get(args["a"]), store.get(args["b"])
    return Comparison(a, b, simstruct(a, b), align(a, b))


def _index(store: Store) -> SignatureIndex:
    return SignatureIndex.load(store)


def similar_to(served: ServedStore, trace: Trace, args: Mapping[str, str]) -> list[dict[str, Any]]:
    """Rows of the list of traces, nearest first, each with its `similarity`."""
    n = arguments.count(args, "n", 20, 500)
    nearest = {row.pop("trace_id"): row for row in served.counted(_index).nearest(trace, n)}
    return [row | {"similarity": nearest[row["id"]]} for row in summaries(served.store(), list(nearest))]
