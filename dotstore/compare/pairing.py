"""How two sets of traces are set against each other, given the problems that they share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import median_low
from typing import Any

import numpy as np
from numpy.random import Generator

from dotstore.compare import resampling
from dotstore.compare.sparse import Floats

#: With fewer shared problems, swapping them whole shows little, so their samples are shuffled instead.
_MANY = 20


@dataclass(frozen=True)
class Pairing:
    """On each side, the rows of each problem's traces. When `paired`, the sides list the same problems."""

    a: list[list[int]]
    b: list[list[int]]
    paired: bool

    @property
    def swaps_problems(self) -> bool:
        return self.paired and len(self.a) >= _MANY

    def sides(self, values: Floats) -> list[Floats]:
        """The values of the traces on each side."""
        return [values[[row for rows in problems for row in rows]] for problems in (self.a, self.b)]

    def resample(self, values: Floats, rng: Generator, draws: int) -> resampling.Resampled:
        if self.paired and not self.swaps_problems:
            strata = [(values[a], values[b]) for a, b in zip(self.a, self.b, strict=True)]
            return resampling.stratified(strata, rng, draws)
        a, b = _problem_means(values, self.a), _problem_means(values, self.b)
        if self.paired:
            return resampling.paired(a, b, rng, draws)
        found = resampling.stratified([(a, b)], rng, draws)
        fewer, more = sorted(median_low(map(len, side)) for side in (self.a, self.b))
        if fewer == more:
            return found
        # A mean of ten samples varies less than one sample does, which a shuffle would take for a change.
        a, b = (_problem_means(values, [rows[:fewer] for rows in side]) for side in (self.a, self.b))
        even = resampling.stratified([(a, b)], rng, draws)
        return replace(found, statistic=even.statistic, shuffled=even.shuffled)


def pair_up(a: Sequence[Mapping[str, Any]], b: Sequence[Mapping[str, Any]]) -> Pairing:
    """Paired on the shared problems if they are at least half of the smaller set's, and else not at all."""
    first, second = _by_problem(a), _by_problem(b)
    shared = sorted(first.keys() & second.keys())
    if 2 * len(shared) >= min(len(first), len(second)):
        return Pairing([first[key] for key in shared], [second[key] for key in shared], True)
    return Pairing(list(first.values()), list(second.values()), False)


def _by_problem(traces: Sequence[Mapping[str, Any]]) -> dict[str, list[int]]:
    """In order of digest, so that a seed gives the same draws whatever ids the traces were given."""
    rows = defaultdict(list)
    for trace in sorted(traces, key=lambda trace: trace["digest"]):
        rows[trace["problem_key"] or trace["digest"]].append(trace["row"])
    return rows


def _problem_means(values: Floats, problems: Sequence[list[int]]) -> Floats:
    means = [resampling.mean(values[rows]) if rows[1:] else values[rows[0]] for rows in problems]
    return np.array(means)
