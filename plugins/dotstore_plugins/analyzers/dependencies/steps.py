"""What each step of a batch looks like by itself: its cues, its formatting and its type."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dotstore import STEP_TYPES, Trace
from dotstore_plugins.analyzers.dependencies.cues import CODES, cue_codes
from dotstore_plugins.text.steps import texts_of
from dotstore_plugins.text.tokens import NUMBER, Tokens, tokenize_steps

#: Each step type's number. 0 stands for no label, or one that is no step type.
TYPE_CODES: dict[str | None, int] = {name: code for code, name in enumerate(STEP_TYPES, 1)}
#: Openings that say something of the step before: that it was used at once, or dropped.
_TELLING = [CODES[name] for name in ("so", "then", "now", "but", "wait", "or", "this", "math", "where")]

Mask = NDArray[np.bool_]
Indexes = NDArray[np.intp]


@dataclass(frozen=True)
class Steps:
    """The steps of all traces, end to end."""

    tokens: Tokens
    #: For each token, its group of cues.
    cues: NDArray[np.uint8]
    #: For each step, the index of its trace's first.
    first: Indexes
    #: For each step, its first token.
    openings: NDArray[np.uint64]
    #: For each fact about a step and its neighbours, a row with a column for each step.
    flags: Mask
    #: For each role that an earlier step can play, the step that plays it, or one before `first`.
    anchors: list[Indexes]


def describe_steps(traces: Sequence[Trace]) -> Steps:
    tokens = tokenize_steps(texts_of(traces))
    sizes = np.array([len(trace.nodes) for trace in traces], dtype=np.intp)
    first = np.repeat(np.cumsum(sizes) - sizes, sizes)
    names = chain.from_iterable(map(trace.step_types.get, trace.node_ids) for trace in traces)
    types = np.frombuffer(bytes(map(TYPE_CODES.get, names, repeat(0))), dtype=np.uint8)
    cues = cue_codes(tokens.hashes)
    formatting = _formatting(tokens, cues)

    opening = _at(tokens, cues, 0) == np.arange(len(CODES) + 1, dtype=np.uint8)[:, None]
    anywhere = np.zeros_like(opening)
    cells = np.multiply(cues, len(first), dtype=np.intp)
    cells += tokens.steps
    anywhere.reshape(-1)[cells] = True
    is_type = types == np.arange(1, len(TYPE_CODES) + 1, dtype=np.uint8)[:, None]
    shape = np.stack([*formatting.values()])
    is_first = np.arange(len(first)) == first
    before = np.roll(shape, 1, axis=1) & ~is_first
    after = np.roll(np.vstack([shape, opening[_TELLING]]) & ~is_first, -1, axis=1)
    flags = np.vstack([is_type, opening, anywhere, shape, is_first, before, after])
    return Steps(tokens, cues, first, _at(tokens, tokens.heads, 0), flags, _anchors(formatting, types))


def _at(tokens: Tokens, values: NDArray[Any], position: int) -> NDArray[Any]:
    """Each step's value at a token, counted from its end if negative; 0 where it has too few."""
    if not len(values):
        return np.zeros(len(tokens.counts), dtype=values.dtype)
    at = (tokens.offsets[:-1] if position >= 0 else tokens.offsets[1:]) + position
    found: NDArray[Any] = values.take(at, mode="clip") * (tokens.counts > max(position, ~position))
    return found


def _formatting(tokens: Tokens, cues: NDArray[np.uint8]) -> dict[str, Mask]:
    one, two, three = (_at(tokens, cues, position) for position in range(3))
    last = _at(tokens, cues, -1)
    is_bold = (one == CODES["star"]) & (two == CODES["star"]) & (three != CODES["star"])
    is_bold &= _at(tokens, tokens.starts, 1) == _at(tokens, tokens.starts, 0) + 1
    ends_bold = last == CODES["star"]
    is_heading = (one == CODES["hash"]) | (is_bold & ends_bold)
    is_marker = (_at(tokens, tokens.kinds, 0) == NUMBER) | (_at(tokens, tokens.lengths, 0) == 1)
    is_numbered = is_marker & ((two == CODES["stop"]) | (two == CODES["bracket"])) & (tokens.counts > 2)
    is_labelled = (one == CODES["option"]) & (_at(tokens, tokens.lengths, 1) <= 2)
    ordinal = np.where(is_labelled, _at(tokens, tokens.heads, 1), _at(tokens, tokens.heads, 0))
    return {
        "heading": is_heading,
        "lead": (last == CODES["colon"]) | (ends_bold & (_at(tokens, cues, -3) == CODES["colon"])),
        "bullet": (one == CODES["dash"]) | ((one == CODES["star"]) & ~is_bold),
        "numbered": is_numbered | is_labelled,
        "first item": (is_numbered | is_labelled) & ((ordinal == ord("1")) | (ordinal == ord("a"))),
        "bold": is_bold | ends_bold,
        "question": last == CODES["ask"],
        "sentence": last == CODES["stop"],
        "pronoun": (two == CODES["this"]) | (three == CODES["this"]),
    }


def _latest(is_one: Mask) -> Indexes:
    """For each step, the nearest earlier one that is flagged, or -1."""
    flagged = np.concatenate([[-1], np.flatnonzero(is_one)])
    return flagged.repeat(np.diff(flagged, append=len(is_one) - 1))


def _anchors(formatting: dict[str, Mask], types: NDArray[np.uint8]) -> list[Indexes]:
    rows = np.arange(len(types))
    bullet, numbered = formatting["bullet"], formatting["numbered"]
    list_start = np.where(formatting["first item"], rows, _latest(formatting["first item"]))
    outer_lead = _latest((formatting["lead"] | formatting["heading"]) & ~bullet)
    return [
        rows - 1,
        rows - 2,
        rows - 3,
        _latest(formatting["lead"] | formatting["heading"]),
        np.where(numbered, list_start - 1, np.where(bullet, outer_lead, -1)),
        np.where(bullet, _latest(~bullet), -1),
        _latest((types == TYPE_CODES["PLN"]) | (types == TYPE_CODES["HYP"])),
    ]
