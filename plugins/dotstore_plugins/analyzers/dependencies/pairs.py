"""Choose a few candidate premises for each step, and describe each pair.

Every reason to suspect a link is one piece of evidence: the earlier step plays a role for the later one, or
the two share a term. Sorting the evidence brings each pair's together, however far apart its steps are.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dotstore_plugins.analyzers.dependencies.steps import Indexes, Mask, Steps
from dotstore_plugins.analyzers.dependencies.terms import KINDS, MEMORY, STEP_BITS, STEP_MASK, Uses, term_uses
from dotstore_plugins.text.tokens import group_bounds

#: Features are whole numbers from 0 to 255, in units of one over this.
UNIT = 16
#: A term is evidence for this many of its earlier uses.
_LAGS = 2
#: Besides those that play a role, this many steps are candidates for sharing the most.
_BEST_BY_TERMS = 3
#: Each kind of term has a column for where it was introduced, its last use, and the use before that.
_TERM_COLUMNS = (1 + _LAGS) * len(KINDS)
#: Distances beyond this look alike.
_FAR = 32
_WEIGHT_BITS, _COLUMN_BITS = 5, 5

_RARITY = np.rint(UNIT / np.sqrt(np.maximum(np.arange(MEMORY + 1), 1))).astype(np.int64)
_LOG = np.rint(UNIT * np.log1p(np.arange(1024) / UNIT)).astype(np.uint8)
#: A feature's value by the weight of its evidence. Evidence of a role has weight 0, and gets the value 1.
_CELL = np.concatenate([np.array([UNIT], dtype=np.uint8), _LOG[1:]])
_LOG_DISTANCE = np.rint(UNIT / 2 * np.log(np.maximum(np.arange(_FAR + 1), 1))).astype(np.uint8)

FeatureMatrix = NDArray[np.uint8]


@dataclass(frozen=True)
class Pairs:
    """Candidate links, ordered by `dst` and then by `src`, which index the steps of the batch."""

    src: Indexes
    dst: Indexes
    #: One row a pair.
    features: FeatureMatrix
    #: One row a step.
    step_features: FeatureMatrix


def candidate_pairs(steps: Steps) -> Pairs:
    uses = term_uses(steps)
    count = len(steps.first)
    rarity = _RARITY.take(uses.recent)
    # The weight of each step's terms, and of those among them that were used before.
    mass = np.bincount(uses.step, rarity, count).astype(np.float32) + UNIT
    known = np.bincount(uses.step, rarity * uses.follows, count).astype(np.float32)

    evidence = np.concatenate([*_shared_terms(uses, rarity), *_roles(steps)])
    src, dst, shared, columns = _shortlist(evidence, _TERM_COLUMNS + len(steps.anchors))
    best = np.zeros(count, dtype=np.intp)
    np.maximum.at(best, dst, shared)
    weight = shared.astype(np.float32) * UNIT
    overlap = _features(
        _LOG.take(shared, mode="clip"),
        2 * weight / mass.take(dst),
        (2 * weight / mass.take(src)).clip(0, 2 * UNIT),
    )
    others = _features(
        _LOG_DISTANCE.take(dst - src, mode="clip"),
        weight / (best + 1).astype(np.float32).take(dst),
        2 * weight / (known + UNIT).take(dst),
        (steps.openings.take(src) == steps.openings.take(dst)) * np.uint8(UNIT),
    )

    # How closely each step follows on from the one before it, and leads into the next.
    flow = np.zeros((len(overlap), count + 1), dtype=np.uint8)
    adjacent = np.flatnonzero(dst - src == 1)
    flow[:, dst.take(adjacent)] = overlap.take(adjacent, axis=1)
    flags = steps.flags.view(np.uint8) * np.uint8(UNIT // 2)
    step_features = np.vstack([flags, _sizes(steps, uses, mass, known), flow[:, :-1], flow[:, 1:]])
    return Pairs(src, dst, np.vstack([columns, overlap, others]).T, step_features.T)


def _features(*rows: NDArray[np.generic]) -> FeatureMatrix:
    """Features are built a row each, which numpy fills much faster than a column."""
    return np.stack(rows, dtype=np.uint8, casting="unsafe")


def _sizes(steps: Steps, uses: Uses, mass: NDArray[np.float32], known: NDArray[np.float32]) -> FeatureMatrix:
    kinds = np.bincount(uses.step * len(KINDS) + uses.kind, minlength=len(mass) * len(KINDS))
    sizes = [*kinds.reshape(-1, len(KINDS)).T * UNIT, steps.tokens.counts * 4, known.astype(np.intp)]
    return _features(*(_LOG.take(size, mode="clip") // 2 for size in sizes), UNIT * known / mass)


def _pack(src: Indexes, dst: Indexes, column: Indexes | int, weight: Indexes | int) -> NDArray[np.int64]:
    packed = dst << STEP_BITS
    packed |= src
    packed <<= _COLUMN_BITS
    packed |= column
    packed <<= _WEIGHT_BITS
    packed |= weight
    return packed


def _shared_terms(uses: Uses, rarity: Indexes) -> Iterator[NDArray[np.int64]]:
    columns = (uses.recent > 0) * len(KINDS)
    for lag in range(1, _LAGS + 1):
        earlier = np.flatnonzero(uses.follows[1:] if lag == 1 else uses.recent[lag:] >= lag)
        at = earlier + lag
        column = columns.take(earlier) * lag + uses.kind.take(at)
        yield _pack(uses.step.take(earlier), uses.step.take(at), column, rarity.take(at))


def _roles(steps: Steps) -> Iterator[NDArray[np.int64]]:
    for column, anchor in enumerate(steps.anchors, _TERM_COLUMNS):
        dst = np.flatnonzero(anchor >= steps.first)
        yield _pack(anchor.take(dst), dst, column, 0)


def _shortlist(evidence: NDArray[np.int64], width: int) -> tuple[Indexes, Indexes, Indexes, FeatureMatrix]:
    """The pairs worth scoring: `src`, `dst`, the weight of their shared terms, and their evidence by column."""
    evidence.sort()
    bounds = group_bounds(evidence >> _WEIGHT_BITS)
    running = np.zeros(len(evidence) + 1, dtype=np.intp)
    np.cumsum(evidence & ((1 << _WEIGHT_BITS) - 1), out=running[1:])
    running = running.take(bounds)
    cells = evidence.take(bounds[:-1]) >> _WEIGHT_BITS
    column = cells & ((1 << _COLUMN_BITS) - 1)

    keys = cells >> _COLUMN_BITS
    bounds = group_bounds(keys)
    keys, shared = keys.take(bounds[:-1]), np.diff(running.take(bounds))
    has_role = column.take(bounds[1:] - 1) >= _TERM_COLUMNS
    kept = np.flatnonzero(has_role | _best_of_each(keys >> STEP_BITS, shared))

    # The last place takes the evidence of the pairs that are dropped.
    columns = np.zeros((width, len(kept) + 1), dtype=np.uint8)
    places = np.full(len(keys), len(kept))
    places[kept] = np.arange(len(kept))
    column *= len(kept) + 1
    column += places.repeat(np.diff(bounds))
    columns.reshape(-1)[column] = _CELL.take(np.diff(running), mode="clip")
    keys = keys.take(kept)
    return keys & STEP_MASK, keys >> STEP_BITS, shared.take(kept), columns[:, :-1]


def _best_of_each(dst: Indexes, shared: Indexes) -> Mask:
    """For each `dst`, the pairs that share the most. Of equals, the nearest."""
    starts = group_bounds(dst)[:-1]
    index_mask = (1 << 32) - 1
    ranked = shared << 32 | np.arange(len(dst))
    is_best = np.zeros(len(dst), dtype=np.bool_)
    for _ in range(_BEST_BY_TERMS):
        winners = np.maximum.reduceat(ranked, starts) & index_mask
        is_best[winners] = True
        ranked[winners] &= index_mask
    return is_best
