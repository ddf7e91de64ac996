"""Divide chains into segments, and make each chain's segments tell one story with its candidates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from dotstore_plugins.analyzers.outline.candidates import Reached
from dotstore_plugins.analyzers.outline.network import Predictions
from dotstore_plugins.analyzers.outline.timeline import Timeline

#: A segment starts at the likeliest step within this distance, if the chance around it is this high.
_APART, _LIKELY_START = 2, 0.25
#: An attempt is abandoned if that has this share of its chance of being an attempt at all.
_LIKELY_ABANDONED = 0.4


@dataclass(slots=True)
class Stretch:
    """The steps `start:stop` of a trace, counted from 0."""

    start: int
    stop: int
    #: How many of its steps are expected to be each of `PARTS`.
    parts: list[float]
    kind: str = ""
    outcome: str | None = None


def divide(line: Timeline, predictions: Predictions) -> Iterator[list[Stretch]]:
    """Each trace's stretches, yet to be given their kinds."""
    chances = np.where(line.steps > line.start, predictions.opens, 0)
    around = line.neighbours(chances, _APART)
    is_start = chances + (around[_APART - 1] + around[_APART + 1]) / 2 > _LIKELY_START
    is_start &= (chances > around[:_APART].max(axis=0)) & (chances >= around[_APART:].max(axis=0))
    is_start[line.starts] = True
    starts = np.flatnonzero(is_start)
    offsets = line.start.take(starts)
    stretches = list(
        map(
            Stretch,
            (starts - offsets).tolist(),
            (np.append(starts[1:], len(chances)) - offsets).tolist(),
            np.add.reduceat(predictions.parts, starts, axis=1).T.tolist(),
        )
    )
    bounds = np.searchsorted(starts, np.append(line.starts, len(chances)))
    return (stretches[first:last] for first, last in pairwise(bounds.tolist()))


def settle(stretches: Sequence[Stretch], reached: Sequence[Reached], was_cut: bool) -> list[Stretch]:
    """A setup, if any; then attempts and, once there is an answer, checks; then a conclusion, if any."""
    answered = reached[0].step if reached else stretches[-1].stop
    segments: list[Stretch] = []
    has_tried = False
    for stretch in stretches:
        setup, kept, abandoned, unfinished, check, _ = stretch.parts
        attempt = kept + abandoned + unfinished
        if has_tried:
            stretch.kind = "check" if check > attempt and answered < stretch.stop else "attempt"
        elif setup > attempt + check and answered >= stretch.stop and stretch is not stretches[-1]:
            stretch.kind = "setup"
        else:
            stretch.kind, has_tried = "attempt", True
        if stretch.kind == "setup" and segments:
            segments[-1].stop = stretch.stop
        else:
            segments.append(stretch)
    if not was_cut:
        _conclude(segments)
    _judge_attempts([each for each in segments if each.kind == "attempt"], reached)
    last = segments[-1]
    if last.kind == "attempt" and (was_cut or last.parts[3] > last.parts[1] + last.parts[2]):
        last.outcome = "unfinished"
    return segments


def _conclude(segments: list[Stretch]) -> None:
    """Join the last segments that sum up into one conclusion."""
    count = len(segments)
    while count > 1 and segments[count - 2].kind != "setup":
        setup, *attempt, check, conclusion = segments[count - 1].parts
        if conclusion < max(setup + sum(attempt), check):
            break
        count -= 1
    if count < len(segments):
        segments[count].kind, segments[count].stop = "conclusion", segments[-1].stop
        del segments[count + 1 :]


def _judge_attempts(attempts: Sequence[Stretch], reached: Sequence[Reached]) -> None:
    """Where an attempt reaches a value that can be named, the value tells whether it was kept."""
    named = [each for each in reached if each.is_named]
    at = 0
    for attempt in attempts:
        values = []
        while at < len(named) and named[at].step < attempt.stop:
            values += [named[at].value] * (named[at].step >= attempt.start)
            at += 1
        _, kept, abandoned, unfinished, *_ = attempt.parts
        is_kept = abandoned <= _LIKELY_ABANDONED * (kept + abandoned + unfinished)
        attempt.outcome = "kept" if (named[-1].value in values if values else is_kept) else "abandoned"
    if reached and all(attempt.outcome == "abandoned" for attempt in attempts):
        # The answer came from somewhere.
        earlier = [attempt for attempt in attempts if attempt.start <= reached[-1].step] or attempts
        earlier[-1].outcome = "kept"
