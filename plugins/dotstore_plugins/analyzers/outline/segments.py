"""Divide chains into segments, and make each chain's segments tell one story with its candidates."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from dotstore_plugins.analyzers.outline.candidates import Reached
from dotstore_plugins.analyzers.outline.network import Predictions
from dotstore_plugins.analyzers.outline.timeline import Timeline

#: A segment starts at the likeliest step within this distance, if the chance around it is this high.
_APART, _LIKELY_START = 2, 0.23
#: An attempt is abandoned if that has this share of its chance of being an attempt at all. It takes more where
#: it reaches the final answer.
_LIKELY_ABANDONED, _HOLDS_FINAL = 0.23, 0.5
#: An opening stretch is the setup if this share of its steps is expected to be.
_LIKELY_SETUP = 0.4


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
    for stretch in stretches:
        setup, kept, abandoned, unfinished, check, _ = stretch.parts
        attempt = kept + abandoned + unfinished
        if segments and segments[-1].kind != "setup":
            stretch.kind = "check" if check > attempt and answered < stretch.stop else "attempt"
        elif (
            answered < stretch.stop or stretch is stretches[-1] or setup < _LIKELY_SETUP * sum(stretch.parts)
        ):
            stretch.kind = "attempt"
        else:
            stretch.kind = "setup"
        if stretch.kind == "setup" and segments:
            segments[-1].stop = stretch.stop
        else:
            segments.append(stretch)
    if not was_cut:
        _conclude(segments)
    _judge_attempts(segments, reached)
    last = segments[-1]
    if last.kind == "attempt" and (was_cut or last.parts[3] > last.parts[1] + last.parts[2]):
        last.outcome = "unfinished"
    return _joined(segments)


def _joined(segments: Sequence[Stretch]) -> list[Stretch]:
    """Two kept attempts in a row are the parts of one."""
    joined = list(segments[:1])
    for segment in segments[1:]:
        if segment.outcome == joined[-1].outcome == "kept":
            joined[-1].stop = segment.stop
        else:
            joined.append(segment)
    return joined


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


def _judge_attempts(segments: Sequence[Stretch], reached: Sequence[Reached]) -> None:
    """If no attempt is kept, the segment that first reached the final answer is one that is."""
    steps = [each.step for each in reached]
    source = None
    for segment in segments:
        held = reached[bisect_left(steps, segment.start) : bisect_left(steps, segment.stop)]
        holds_final = any(each.value == reached[-1].value for each in held)
        source = source or (segment if holds_final else None)
        if segment.kind == "attempt":
            _, kept, abandoned, unfinished, *_ = segment.parts
            likely = _HOLDS_FINAL if holds_final else _LIKELY_ABANDONED
            is_overturned = not holds_final and any(each.is_named and reached[-1].is_named for each in held)
            is_dropped = is_overturned or abandoned > likely * (kept + abandoned + unfinished)
            segment.outcome = "abandoned" if is_dropped else "kept"
    if source and source.kind != "conclusion" and not any(each.outcome == "kept" for each in segments):
        source.kind, source.outcome = "attempt", "kept"
