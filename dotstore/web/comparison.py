"""Two traces side by side, and the traces most like one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from dotstore.compare.align import Block, align
from dotstore.compare.index import SignatureIndex
from dotstore.compare.simstruct import Similarity, simstruct
from dotstore.errors import UsageError
from dotstore.model.graph import Node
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

    def rows(self) -> list[tuple[bool, Node | None, Node | None]]:
        """Whether it is matched, and each side's step, for each line of the alignment."""
        left, right = ({node.id: node for node in trace.nodes} for trace in (self.a, self.b))
        return [
            (block.matched, a, b)
            for block in self.blocks
            for a, b in zip_longest(map(left.get, block.a), map(right.get, block.b))
        ]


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
