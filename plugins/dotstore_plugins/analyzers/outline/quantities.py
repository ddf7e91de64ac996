"""The numbers in a batch of texts, with their signs, fraction bars and per cent signs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dotstore_plugins.analyzers.outline.cues import NUMBER_WORDS
from dotstore_plugins.analyzers.outline.timeline import Flags, Indexes
from dotstore_plugins.text.tokens import NUMBER, Tokens

Numbers = NDArray[np.float64]

_LONGEST_NUMBER = 30


@dataclass(frozen=True)
class Spans:
    """Runs of tokens, each within one text, in order."""

    first: Indexes
    last: Indexes
    #: A quantity's value, else NaN, and how far off a value may be that rounds to it.
    numbers: Numbers
    margins: Numbers


def read_quantities(tokens: Tokens, places: Indexes, is_number: Flags) -> Spans:
    """A span for each of the tokens at `places`, but one for the two numbers of a fraction."""
    numbers, margins = np.full(len(places), np.nan), np.zeros(len(places))
    numbers[is_number], margins[is_number] = _parse(tokens, places[is_number])

    above = _numerators(tokens, places, numbers)
    numbers[above + 1], margins[above + 1] = numbers[above] / numbers[above + 1], 0
    first = places.copy()
    first[above + 1] = places[above]
    first, last, numbers, margins = (np.delete(column, above) for column in (first, places, numbers, margins))

    negative, percentages = _signed(tokens, first, -1, "-"), _signed(tokens, last, 1, "%")
    negative = negative[_is_sign(tokens, first[negative] - 1) & ~np.isnan(numbers[negative])]
    percentages = percentages[~np.isnan(numbers[percentages])]
    first[negative] -= 1
    numbers[negative] *= -1
    last[percentages] += 1
    numbers[percentages] /= 100
    margins[percentages] /= 100
    return Spans(first, last, numbers, margins)


def rounded(numbers: Numbers) -> Numbers:
    """To three digits, but at least to tenths."""
    places = np.searchsorted(10.0 ** np.arange(-12, 3), np.abs(numbers), side="right")
    scales = (10.0 ** np.maximum(np.arange(15, -1, -1), 1)).take(places)
    return np.rint(numbers * scales) / scales + 0.0


def _parse(tokens: Tokens, places: Indexes) -> Numbers:
    """A row of values and a row of margins. Each distinct number is parsed once."""
    distinct, which = np.unique(tokens.hashes.take(places), return_inverse=True)
    examples = np.empty(len(distinct), dtype=np.intp)
    examples[which] = places
    starts, lengths = tokens.starts.take(examples), np.minimum(tokens.lengths.take(examples), _LONGEST_NUMBER)
    text, spans = tokens.characters.data, zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
    parsed = [_number(str(text[start:stop], "latin-1")) for start, stop in spans]
    return np.array(parsed).reshape(-1, 2).T.take(which, axis=1)


def _number(text: str) -> tuple[float, float]:
    if text in NUMBER_WORDS:
        return NUMBER_WORDS.index(text), 0
    whole, _, rest = text.replace(",", "").partition(".")
    decimals = rest.partition(".")[0]
    if not whole.isdecimal():  # A word that shares a number word's slot.
        return 0, 0
    return float(f"{whole}.{decimals}"), 0.5 / 10 ** len(decimals) if decimals.strip("0") else 0


def _numerators(tokens: Tokens, places: Indexes, numbers: Numbers) -> Indexes:
    """Which of `places` are the 1 of `1/2` or of `\\frac{1}{2}`."""
    gaps, after = np.diff(places), tokens.heads.take(places[:-1] + 1)
    is_above = ((gaps == 2) & (after == ord("/"))) | ((gaps == 3) & (after == ord("}")))
    above = np.flatnonzero(is_above & (numbers[:-1] >= 0) & (numbers[1:] > 0))
    below = places[above + 1]
    is_fraction = (gaps[above] == 2) | (tokens.heads[below - 1] == ord("{"))
    return above.compress(is_fraction & (tokens.steps[places[above]] == tokens.steps[below]))


def _signed(tokens: Tokens, places: Indexes, side: int, sign: str) -> Indexes:
    """Which of `places` have this sign just before or just after them."""
    found = np.flatnonzero(tokens.heads.take(places + side, mode="clip") == ord(sign))
    same_text: Flags = tokens.steps[places[found] + side] == tokens.steps[places[found]]
    return found[same_text]


def _is_sign(tokens: Tokens, minuses: Indexes) -> Flags:
    """Whether each minus touches the number to its right, and has no operand to its left."""
    left, starts = minuses - 1, tokens.starts
    is_apart = (starts[left] + tokens.lengths[left] < starts[minuses]) & (tokens.kinds[left] != NUMBER)
    is_first = minuses == tokens.offsets[tokens.steps[minuses]]
    is_free = is_first | is_apart | np.isin(tokens.heads[left], list(b"={($"))
    is_sign: Flags = is_free & (starts[minuses] + 1 == starts[minuses + 1])
    return is_sign
