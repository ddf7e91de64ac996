"""A trace's outline as lines for a terminal."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import click

import dotstore
from dotstore.cli.table import cut, one_line

_COLOURS = {"abandoned": "red", "unfinished": "yellow", "kept": "green", "check": "cyan"}
#: A line names this many of its first candidates, and its last.
_LISTED = 3
#: Text is cut to this much at least, and a step's opening words to this much at most.
_NARROWEST, _OPENING = 20, 80


def segment_name(segment: dotstore.Segment) -> str:
    return one_line(f"{segment.kind}, {segment.outcome}" if segment.outcome else segment.kind)


def segment_colour(segment: dotstore.Segment) -> str | None:
    return _COLOURS.get(segment.outcome or segment.kind)


def outline_lines(trace: dotstore.Trace, outline: dotstore.Results, width: int | None) -> Iterator[str]:
    """A line for each segment, or run of checks: the answers that it reached, or else how it opens."""
    texts = dict(zip(trace.node_ids, trace.texts, strict=True))
    reached = defaultdict(list)
    for candidate in outline.candidates:
        reached[candidate.node_id].append(candidate)
    runs = [list(run) for _, run in groupby(outline.segments, lambda s: s.kind if s.kind == "check" else s)]
    spans = [
        f"{run[0].first}–{run[-1].last}" if run[0].first != run[-1].last else f"{run[0].first}"
        for run in runs
    ]
    names = [segment_name(run[0]) + (f" ×{len(run)}" if len(run) > 1 else "") for run in runs]
    left, middle = (max(map(len, column), default=0) for column in (spans, names))
    position = {node_id: index for index, node_id in enumerate(texts)}
    for run, span, name in zip(runs, spans, names, strict=True):
        steps = trace.node_ids[position[run[0].first] : position[run[-1].last] + 1]
        room = max(width - left - middle - 4, _NARROWEST) if width else None
        if candidates := [candidate for step in steps for candidate in reached.get(step, ())]:
            told = _answers(candidates, room)
        else:
            opening = one_line(texts[run[0].first][: 4 * _OPENING])
            told = click.style(cut(opening, min(room or _OPENING, _OPENING)), dim=True)
        yield f"{span:<{left}}  {click.style(f'{name:<{middle}}', fg=segment_colour(run[0]), bold=True)}  {told}"


def _answers(candidates: Sequence[dotstore.Candidate], room: int | None) -> str:
    def told(candidate: dotstore.Candidate) -> str:
        remark = f"(step {candidate.node_id}" + (", the reference's answer)" if candidate.correct else ")")
        value = one_line(candidate.value)
        return f"→ {cut(value, max(room - len(remark) - 3, _NARROWEST)) if room else value} {remark}"

    parts = list(map(told, candidates))
    if len(parts) > _LISTED + 2:
        parts[_LISTED:-1] = [f"→ {len(parts) - _LISTED - 1} more"]
    return " ".join(parts)
