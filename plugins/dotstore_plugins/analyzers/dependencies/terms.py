"""Find where each step's words, numbers and symbols were last used."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dotstore_plugins.analyzers.dependencies.steps import Indexes, Mask, Steps
from dotstore_plugins.text.tokens import NUMBER, WORD, group_bounds, mix

#: The kinds of term. A symbol is a lone letter, digit or sign; a phrase is two terms in a row.
KINDS = _WORD, _NUMBER, _SYMBOL, _PHRASE = range(4)
#: A term's rarity is judged over this many steps, so that it means the same late in a long trace as early.
MEMORY = 40
STEP_BITS = 26
STEP_MASK = (1 << STEP_BITS) - 1
_STEM = 5
_STEM_MASKS = np.array([(1 << 8 * size) - 1 for size in range(_STEM + 1)], dtype=np.uint64)


@dataclass(frozen=True)
class Uses:
    """Each use of a term by a step, ordered by term and then by step."""

    step: Indexes
    kind: Indexes
    #: Whether the use before it in this order is of the same term, in the same trace.
    follows: Mask
    #: How many of the last `MEMORY` steps used the term.
    recent: Indexes


def term_uses(steps: Steps) -> Uses:
    tokens = steps.tokens
    at = np.flatnonzero(steps.cues == 0)
    step, lengths, kinds = tokens.steps.take(at), tokens.lengths.take(at), tokens.kinds.take(at)
    terms = _stems(tokens.heads.take(at), lengths)
    whole = np.flatnonzero((kinds != WORD) | (lengths == 1))
    terms[whole] = tokens.hashes.take(at[whole])
    kind = (kinds == NUMBER).astype(np.intp)
    kind[whole[lengths[whole] == 1]] = _SYMBOL
    joined = np.flatnonzero((np.diff(at) <= 2) & (step[1:] == step[:-1]))
    phrases = terms.take(joined) * np.uint64(3) + terms[1:].take(joined)
    keys = np.concatenate([_keys(terms, kind, step), _keys(phrases, _PHRASE, step.take(joined))])
    keys.sort()
    keys = keys.take(group_bounds(keys)[:-1])

    step = keys & STEP_MASK
    position = step - steps.first.take(step)
    gaps = np.diff(keys, prepend=-MEMORY << STEP_BITS)
    reach = np.minimum(position, MEMORY)
    recent = (gaps <= reach).astype(np.intp)
    # Searching is slow, so it is kept for the terms with at least two uses in reach.
    often = np.flatnonzero((keys[2:] - keys[:-2]).view(np.uint64) <= reach[2:].view(np.uint64)) + 2
    recent[often] = often - np.searchsorted(keys, (keys - reach).take(often))
    return Uses(step, (keys >> STEP_BITS) & 3, gaps <= position, recent)


def _stems(heads: NDArray[np.uint64], lengths: Indexes) -> NDArray[np.uint64]:
    """A word's first letters, less a plural s."""
    size = np.minimum(lengths, _STEM)
    is_plural = (heads >> (8 * size - 8).view(np.uint64) == ord("s")) & (size > 3)
    stems: NDArray[np.uint64] = heads & _STEM_MASKS.take(size - is_plural)
    return stems


def _keys(terms: NDArray[np.uint64], kind: Indexes | int, step: Indexes) -> NDArray[np.int64]:
    """Term, kind and step in one integer, since sorting integers is far quicker than sorting by them."""
    keys = (mix(terms) >> np.uint64(STEP_BITS + 4)).view(np.int64)
    keys <<= 2
    keys |= kind
    keys <<= STEP_BITS
    keys |= step
    return keys
