"""Where two sequences of step types run together, and where they part."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from dotstore.builtin_names import DAG
from dotstore.compare.simstruct import analysed
from dotstore.errors import DotstoreError, UsageError
from dotstore.model.trace import Trace

#: The table takes a bit for each pair of steps: 300 MB at this size.
_MOST_PAIRS = 50_000**2

Pair = tuple[int | None, int | None]


@dataclass(frozen=True, slots=True)
class Block:
    """A run of steps, as node ids and types. When `matched`, the two sides have the same types."""

    matched: bool
    a: tuple[int, ...]
    b: tuple[int, ...]
    a_types: tuple[str, ...]
    b_types: tuple[str, ...]


def align(a: Trace | str | Sequence[str], b: Trace | str | Sequence[str]) -> tuple[Block, ...]:
    """Matched and unmatched runs in turn, which cover both traces and match as many steps as can be."""
    (a_ids, a_types), (b_ids, b_types) = _typed_steps(analysed(a)), _typed_steps(analysed(b))
    if len(a_ids) * len(b_ids) > _MOST_PAIRS:
        raise UsageError(
            f"{len(a_ids):,} and {len(b_ids):,} steps are too many to align: 50,000 each is the most"
        )
    blocks = []
    for matched, run in groupby(_pairs(a_types, b_types), lambda pair: None not in pair):
        left, right = ([i for i in side if i is not None] for side in zip(*run, strict=True))
        blocks.append(
            Block(
                matched,
                tuple(a_ids[i] for i in left),
                tuple(b_ids[i] for i in right),
                tuple(a_types[i] for i in left),
                tuple(b_types[i] for i in right),
            )
        )
    return tuple(blocks)


def _typed_steps(trace: Trace) -> tuple[list[int], list[str]]:
    """In the signature's order. A graph with a cycle has none, and keeps that of its log."""
    if trace.nodes and not trace.step_types:
        name = "the trace" if trace.id is None else f"trace {trace.id}"
        raise DotstoreError(f"{name} has no step types: `dotstore analyze` makes them")
    order = trace.results[DAG].artifact("topological_order") if DAG in trace.results else None
    ids = [node_id for node_id in order or (node.id for node in trace.nodes) if node_id in trace.step_types]
    return ids, [trace.step_types[node_id] for node_id in ids]


def _pairs(a: Sequence[str], b: Sequence[str]) -> Iterator[Pair]:
    """A longest common subsequence that matches as early as it can, with None opposite each other step."""
    table = _suffix_table(a, b)

    def common(i: int, j: int) -> int:
        width = len(b) - j
        return width - (table[len(a) - i] & ((1 << width) - 1)).bit_count()

    i = j = 0
    while i < len(a) and j < len(b):
        if a[i] == b[j]:
            yield i, j
            i, j = i + 1, j + 1
        # On a tie, skip on the side with more left, which keeps the two abreast.
        elif (common(i + 1, j), len(a) - i) >= (common(i, j + 1), len(b) - j):
            yield i, None
            i += 1
        else:
            yield None, j
            j += 1
    yield from ((rest, None) for rest in range(i, len(a)))
    yield from ((None, rest) for rest in range(j, len(b)))


def _suffix_table(a: Sequence[str], b: Sequence[str]) -> list[int]:
    """Hyyrö's bit-parallel rows: the zeros in row i's lowest j bits count what the last i and j steps share."""
    places: defaultdict[str, int] = defaultdict(int)
    for position, name in enumerate(reversed(b)):
        places[name] |= 1 << position
    rows = [ones := (1 << len(b)) - 1]
    for name in reversed(a):
        hits = rows[-1] & places[name]
        rows.append(((rows[-1] + hits) | (rows[-1] - hits)) & ones)
    return rows
