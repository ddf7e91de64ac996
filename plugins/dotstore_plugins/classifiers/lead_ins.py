"""Find the lines that introduce a step. A list's items, or a formula, take their type from such a line."""

import numpy as np
from numpy.typing import NDArray

from dotstore_plugins.text.positions import Positions
from dotstore_plugins.text.tokens import NUMBER, Tokens, tokenize

#: A step further than this below a lead-in, or below the start of a section, no longer counts as under it.
_LONGEST_LIST, _LONGEST_SECTION = 12, 30
_BULLET = tokenize(["•"]).heads[0]


def lead_ins(tokens: Tokens, positions: Positions) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each step, how far back its lead-in is, and the start of its section; 0 where there is none.

    A lead-in ends in a colon. A section starts at a heading, an opening tag or a lead-in that is not a list's item.
    """
    if not len(tokens.heads):
        return np.zeros_like(positions.behind), np.zeros_like(positions.behind)
    starts, ends = tokens.offsets[:-1], tokens.offsets[1:]
    first, second = (tokens.heads.take(starts + at, mode="clip") * (tokens.counts > at) for at in (0, 1))
    last, third_last = (tokens.heads.take(ends - at, mode="clip") * (tokens.counts >= at) for at in (1, 3))
    starts_bold, ends_bold = (first == ord("*")) & (second == ord("*")), last == ord("*")
    is_lead_in = (last == ord(":")) | (ends_bold & (third_last == ord(":")))
    is_tag = (tokens.counts == 3) & (first == ord("<")) & (last == ord(">"))
    is_heading = (first == ord("#")) | (starts_bold & ends_bold) | is_tag
    is_marker = (tokens.kinds.take(starts, mode="clip") == NUMBER) | (first - np.uint64(ord("a")) < 10)
    is_item = (first == ord("-")) | (first == _BULLET) | ((first == ord("*")) & ~starts_bold)
    is_item |= is_marker & ((second == ord(".")) | (second == ord(")")))
    return (
        positions.latest(is_lead_in, _LONGEST_LIST),
        positions.latest(is_heading | (is_lead_in & ~is_item), _LONGEST_SECTION),
    )
