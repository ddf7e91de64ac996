"""What differs between two sets of traces, and whether chance explains it."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

import numpy as np

from dotstore.compare import caveats
from dotstore.compare.differences import COLUMNS, Difference, differences, ranked
from dotstore.compare.measures import Measure, load_measures
from dotstore.compare.pairing import pair_up
from dotstore.compare.selection import By, grouped
from dotstore.compare.sparse import Floats
from dotstore.db.query import Rows
from dotstore.errors import DotstoreWarning, NotFoundError, UsageError

if TYPE_CHECKING:
    from dotstore.store import Store


@dataclass(frozen=True)
class _Comparison:
    """One group's differences, which lack a verdict until every group has been shuffled."""

    differences: list[Difference]
    #: The direction in which the number of steps moved.
    longer: int
    #: The largest statistic of each shuffle.
    largest: Floats
    caveats: list[caveats.Caveat]


def drift(
    store: Store,
    a: str,
    b: str,
    *,
    by: By = None,
    measures: str | Collection[str] = (),
    alpha: float = 0.01,
    resamples: int = 2000,
    seed: int = 0,
) -> Rows:
    """A row for each measure of the traces that meet two conditions, with those that `changed` first.

    `measures` are names or patterns such as `type.*`. `alpha` is the chance of any false alarm in the result.
    """
    _check(alpha, resamples, seed)
    sets = chosen_sets(store, a, b)
    ids = sorted(sets[0] | sets[1])
    groups = grouped(store, ids, by, ["digest", "problem_key", *caveats.UNMIXED], COLUMNS)
    known = load_measures(store, ids)
    wanted = _matching(known, [measures] if isinstance(measures, str) else measures)
    if not measures and (
        own := _restating(known, f"{a} {b}", [[x in chosen for x in ids] for chosen in sets])
    ):
        warnings.warn(
            f"not compared, as the sets were chosen by it: {', '.join(sorted(own))}",
            DotstoreWarning,
            stacklevel=2,
        )
        wanted = [measure for measure in wanted if measure.name not in own]
    # Length comes first whether or not it is wanted, since it explains other changes.
    columns = [next(measure for measure in known if measure.name == "steps"), *wanted]
    values = np.column_stack([measure.values for measure in columns])
    row_of = {trace_id: row for row, trace_id in enumerate(ids)}
    compared, notes = [], []
    for number, group in enumerate(groups):
        sides = [[t | {"row": row_of[t["id"]]} for t in group.traces if t["id"] in chosen] for chosen in sets]
        if all(sides):
            found = _compare(sides, columns, values, np.random.default_rng([seed, number]), resamples, alpha)
            compared.append((group.key, found))
            notes += [(group.key, caveat) for caveat in found.caveats]
        else:
            notes.append((group.key, caveats.ALONE))
    if not compared:
        raise UsageError(f"no value of {', '.join(groups[0].key)} is in both sets: group by what they share")
    caveats.warn_of(notes)
    # Westfall and Young's correction: each measure must beat the largest of all measures in a shuffle.
    largest = np.max([found.largest for _, found in compared], axis=0)
    rows = [
        {**key, **row}
        for key, found in compared
        for row in ranked(found.differences, found.longer, largest, alpha)
    ]
    if not rows:
        raise NotFoundError("the two sets have none of those measures in common")
    return Rows([*groups[0].key, *COLUMNS], rows)


def _compare(
    sides: Sequence[Sequence[dict[str, Any]]],
    measures: Sequence[Measure],
    values: Floats,
    rng: np.random.Generator,
    resamples: int,
    alpha: float,
) -> _Comparison:
    pairing = pair_up(*sides)
    found = pairing.resample(values, rng, resamples)
    length, *others = differences(measures, values, pairing, found)
    notes = [
        *caveats.of_sets(sides, pairing),
        *caveats.of_measures(measures, pairing),
        *caveats.of_size(min(map(len, sides)), found.log_arrangements, alpha),
    ]
    return _Comparison(others, length.direction, found.shuffled[:, 1:].max(axis=1), notes)


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise UsageError(f"alpha must be between 0 and 1, not {alpha}")


def _check(alpha: float, resamples: int, seed: int) -> None:
    check_alpha(alpha)
    if resamples < (needed := max(100, math.ceil(1 / alpha))):
        raise UsageError(f"an alpha of {alpha:g} needs at least {needed:,} resamples")
    if seed < 0:
        raise UsageError("the seed must not be negative")


def chosen_sets(store: Store, a: str, b: str) -> tuple[set[int], set[int]]:
    sets = set(store.ids(a)), set(store.ids(b))
    for name, where, ids in zip("ab", (a, b), sets, strict=True):
        if not ids:
            raise NotFoundError(f"set {name} is empty: no trace meets {where}")
    return sets


def _restating(measures: Sequence[Measure], conditions: str, sides: Sequence[list[bool]]) -> set[str]:
    """The measures by which the conditions part the sets, and copies of those, such as a reward of 1 if correct."""
    words = set(re.findall(r"[\w-]+", conditions.lower()))
    words |= {"steps"} if "node_count" in words else set()
    splits = []
    for measure in measures:
        if measure.per == "trace" and measure.name.rpartition(".")[2].lower() in words:
            a, b = (values[~np.isnan(values)] for values in (measure.values[side] for side in sides))
            if len(a) and len(b) and (a.max() < b.min() or b.max() < a.min()):
                splits.append(measure.values)
    return {
        m.name for m in measures if any(np.array_equal(m.values, split, equal_nan=True) for split in splits)
    }


def _matching(measures: list[Measure], patterns: Collection[str]) -> list[Measure]:
    names = sorted({measure.name for measure in measures})
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise UsageError(f"these traces have no measure {pattern!r}: they have {', '.join(names)}")
    return [m for m in measures if not patterns or any(fnmatchcase(m.name, pattern) for pattern in patterns)]
