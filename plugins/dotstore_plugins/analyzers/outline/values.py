"""The values that steps mention (numbers, options' letters, verdicts), and the one that each step is about."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dotstore_plugins.analyzers.outline.cues import CODES, NUMBER_WORDS
from dotstore_plugins.analyzers.outline.timeline import Flags, Indexes
from dotstore_plugins.text.tokens import NUMBER, SYMBOL, Tokens, group_bounds, mix

#: The kinds of value.
QUANTITY, LETTER, VERDICT = 1, 2, 3
_VERDICTS = ("unknowable", "impossible", "yes", "no")
#: A value this many tokens or fewer after "the answer is", or before "is correct", is stated as the answer.
_AFTER_STATEMENT, _BEFORE_STATEMENT = 7, 5
#: An objection to a value comes within this many tokens.
_OBJECTION = 7


def _table(*cues: str) -> Flags:
    return np.isin(np.arange(len(CODES) + 1), [CODES[cue] for cue in cues])


_IS_VERDICT, _INTRODUCES_RESULT = _table(*_VERDICTS), _table("equals", "is", "gives", "colon", "answer is")
_DENIES, _OBJECTS = _table("not", "impossible", "mistake"), _table("is", "but", "this", "must", "likely")
_IS_OPERATOR = _table("operator", "equals")
_NAMES_OPTION, _IS_MARKUP = _table("option", "answer is"), _table("math", "heading", "operator", "grammar")
_IS_VALUE_WORD = (_IS_VERDICT | _table("count")).tobytes().ljust(256, b"\0")


@dataclass(frozen=True)
class Mentions:
    """A row for each mention of a value, in the order of the text."""

    steps: Indexes
    #: Its first and last token.
    first: Indexes
    last: Indexes
    kinds: NDArray[np.uint8]
    #: Equal for equal values, and for fractions and decimals that agree to three digits.
    keys: NDArray[np.uint64]
    #: A quantity's value, else NaN, and how far off a value may be that rounds to it.
    numbers: NDArray[np.float64]
    margins: NDArray[np.float64]
    #: Whether it is called the answer, and whether it is worked out rather than worked with.
    is_stated: Flags
    is_result: Flags
    #: A number in words, a yes or a no, an operand, or denied: seldom an answer.
    is_weak: Flags
    #: Whether its step says that it is not so.
    is_denied: Flags
    #: Whether it is a piece of a formula.
    is_operand: Flags
    #: For each step, the mention that it is most likely about, or -1.
    leads: Indexes


def find_mentions(tokens: Tokens, cues: NDArray[np.uint8], has_options: Flags) -> Mentions:
    """A bare capital letter is a value only in the steps for which `has_options` holds."""
    is_value = (tokens.kinds == NUMBER) | np.frombuffer(
        cues.tobytes().translate(_IS_VALUE_WORD), dtype=np.bool_
    )
    is_value[_letters(tokens, cues, has_options)] = True
    last = np.flatnonzero(is_value)
    is_quantity = (tokens.kinds.take(last) == NUMBER) | (cues.take(last) == CODES["count"])
    numbers, margins = np.full(len(last), np.nan), np.zeros(len(last))
    numbers[is_quantity], margins[is_quantity] = _parse(tokens, last[is_quantity])

    first, kept = _join_fractions(tokens, last, numbers, margins)
    first, last, numbers, margins = first[kept], last[kept], numbers[kept], margins[kept]
    is_quantity, steps = is_quantity[kept], tokens.steps.take(last)
    near = _Neighbours(tokens, steps)
    is_negative = is_quantity & _has_minus(tokens, near, first)
    is_percentage = is_quantity & (near.at(tokens.heads, last + 1) == ord("%"))
    scale = np.where(is_percentage, 0.01, 1)
    numbers, margins = np.where(is_negative, -numbers, numbers) * scale, margins * scale
    first, last = first - is_negative, last + is_percentage

    cue = cues.take(last)
    is_verdict = _IS_VERDICT.take(cue)
    kinds = np.where(is_quantity, QUANTITY, np.where(is_verdict, VERDICT, LETTER)).astype(np.uint8)
    # "It is impossible to say" and "it cannot be determined" are one answer.
    verdicts = np.where(cue == CODES["impossible"], CODES["unknowable"], cue)
    keys = np.where(is_verdict, verdicts, tokens.heads.take(last) << np.uint64(8))
    keys[is_quantity] = _rounded(numbers[is_quantity]).view(np.uint64)

    lead_in = near.at(cues, first - 1)
    lead_in = np.where(
        _IS_MARKUP.take(lead_in) & (lead_in != CODES["operator"]), near.at(cues, first - 2), lead_in
    )
    goes_on = _IS_OPERATOR.take(near.at(cues, last + 1)) & (near.at(cues, last + 2) != CODES["heading"])
    is_operand = is_quantity & (
        goes_on | (near.at(cues, first - 1) == CODES["operator"]) & (first > near.start + 1)
    )
    is_denied = _are_denied(cues, near, first, last) & ~is_verdict
    is_result = _INTRODUCES_RESULT.take(lead_in) & ~goes_on & ~is_denied
    is_stated = _are_stated(cues, near, first, last, kinds) & ~goes_on & ~is_denied
    is_weak = (cue == CODES["count"]) | (cue == CODES["yes"]) | (cue == CODES["no"]) | (goes_on & is_quantity)
    is_weak |= is_denied
    rank = 8 * is_stated + 4 * (~is_quantity & ~is_weak) + 2 * is_result + ~is_weak
    leads = _leads(steps, rank, len(tokens.counts))
    return Mentions(
        steps,
        first,
        last,
        kinds,
        mix(keys),
        numbers,
        margins,
        is_stated,
        is_result,
        is_weak,
        is_denied,
        is_operand,
        leads,
    )


class _Neighbours:
    """Reads the tokens around mentions, and 0 beyond each one's step."""

    def __init__(self, tokens: Tokens, steps: Indexes) -> None:
        self.start, self.stop = tokens.offsets.take(steps), tokens.offsets.take(steps + 1)

    def at(self, values: NDArray[np.integer], places: Indexes) -> NDArray[np.integer]:
        return values.take(places, mode="clip") * ((places >= self.start) & (places < self.stop))


def _letters(tokens: Tokens, cues: NDArray[np.uint8], has_options: Flags) -> Indexes:
    places = np.flatnonzero(tokens.capitals & (tokens.lengths == 1))
    places = places[tokens.heads.take(places) <= ord("j")]
    steps, letters = tokens.steps.take(places), tokens.heads.take(places)
    near = _Neighbours(tokens, steps)
    is_named = _NAMES_OPTION.take(near.at(cues, places - 1))
    is_named |= _NAMES_OPTION.take(near.at(cues, places - 2)) & (near.at(tokens.kinds, places - 1) == SYMBOL)
    is_word = (letters == ord("i")) | ((letters == ord("a")) & (places == near.start))
    return places[is_named | (has_options.take(steps) & ~is_word)]


def _parse(tokens: Tokens, places: Indexes) -> NDArray[np.float64]:
    """The values and the margins of these numbers, each distinct one parsed once."""
    _, examples, which = np.unique(tokens.hashes.take(places), return_index=True, return_inverse=True)
    text = tokens.characters.data
    starts, lengths = tokens.starts.take(places[examples]), tokens.lengths.take(places[examples])
    spans = zip(starts.tolist(), (starts + np.minimum(lengths, 30)).tolist(), strict=True)
    parsed = [_number(str(text[start:stop], "latin-1")) for start, stop in spans]
    return np.array(parsed).reshape(-1, 2).take(which, axis=0).T


def _number(text: str) -> tuple[float, float]:
    if text in NUMBER_WORDS:
        return NUMBER_WORDS.index(text), 0
    whole, _, rest = text.replace(",", "").partition(".")
    decimals = rest.partition(".")[0]
    if not whole.isdecimal():  # A word that shares a number word's slot.
        return 0, 0
    return float(f"{whole}.{decimals}"), 0.5 / 10 ** len(decimals) if decimals.strip("0") else 0


def _join_fractions(
    tokens: Tokens, places: Indexes, numbers: NDArray[np.float64], margins: NDArray[np.float64]
) -> tuple[Indexes, Flags]:
    """Give `1/2` and `\\frac{1}{2}` their value, in place. Returns first tokens, and which rows remain."""
    gaps, between = np.diff(places), tokens.heads.take(places[:-1] + 1)
    is_bar = ((gaps == 2) & (between == ord("/"))) | (
        (gaps == 3) & (between == ord("}")) & (tokens.heads.take(places[1:] - 1) == ord("{"))
    )
    is_bar &= (np.diff(tokens.steps.take(places)) == 0) & (numbers[1:] > 0) & (numbers[:-1] >= 0)
    above = np.flatnonzero(is_bar)
    numbers[above + 1], margins[above + 1] = numbers[above] / numbers[above + 1], 0
    first, kept = places.copy(), np.ones(len(places), dtype=np.bool_)
    first[above + 1], kept[above] = places[above], False
    return first, kept


def _has_minus(tokens: Tokens, near: _Neighbours, first: Indexes) -> Flags:
    """Whether a minus touches the number, and has no operand to its left."""
    touches = near.at(tokens.starts, first - 1) + 1 == tokens.starts.take(first)
    left = near.at(tokens.heads, first - 2)
    is_apart = near.at(tokens.starts, first - 2) + near.at(
        tokens.lengths, first - 2
    ) + 1 < tokens.starts.take(first)
    is_free = (left == ord("=")) | (left == ord("{")) | (left == ord("(")) | (left == ord("$"))
    is_free |= is_apart & (near.at(tokens.kinds, first - 2) != NUMBER)
    has_minus: Flags = (near.at(tokens.heads, first - 1) == ord("-")) & touches & is_free
    return has_minus


def _rounded(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    """To three digits, but at least to tenths."""
    places = np.searchsorted(10.0 ** np.arange(-12, 3), np.abs(numbers), side="right")
    scales = (10.0 ** np.maximum(np.arange(15, -1, -1), 1)).take(places)
    return np.rint(numbers * scales) / scales + 0.0


def _are_stated(
    cues: NDArray[np.uint8], near: _Neighbours, first: Indexes, last: Indexes, kinds: NDArray[np.uint8]
) -> Flags:
    statements = np.concatenate([[-1], np.flatnonzero(cues == CODES["answer is"])])
    latest = statements.take(np.searchsorted(statements, first) - 1)
    follows = (latest >= near.start) & (first - latest <= _AFTER_STATEMENT)
    follows[1:] &= latest[1:] > last[:-1]
    praise = np.append(np.flatnonzero((cues == CODES["correct"]) | (cues == CODES["answer"])), len(cues))
    coming = praise.take(np.searchsorted(praise, last))
    precedes = (coming < near.stop) & (coming - last <= _BEFORE_STATEMENT) & (kinds != VERDICT)
    precedes &= (kinds == LETTER) | (near.at(cues, last + 1) == CODES["is"])
    precedes[:-1] &= coming[:-1] < first[1:]
    stated: Flags = follows | precedes
    return stated


def _are_denied(cues: NDArray[np.uint8], near: _Neighbours, first: Indexes, last: Indexes) -> Flags:
    """As in "it can't be 50", "50 is wrong" and "50, but that is not right". In "5, not 50", 5 stands."""
    is_denied = np.zeros(len(first), dtype=np.bool_)
    for distance in (1, 2, 3):
        is_denied |= _DENIES.take(near.at(cues, first - distance))
    objects = np.zeros_like(is_denied)
    for distance in range(1, _OBJECTION + 1):
        cue = near.at(cues, last + distance)
        is_denied |= objects & _DENIES.take(cue)
        objects |= _OBJECTS.take(cue) if distance <= 3 else False
    return is_denied


def _leads(steps: Indexes, rank: NDArray[np.integer], size: int) -> Indexes:
    """For each step, the last of its mentions of the highest rank."""
    leads, starts = np.full(size, -1), group_bounds(steps)[:-1]
    if len(steps):
        order = rank * len(steps) + np.arange(len(steps))
        leads[steps.take(starts)] = np.maximum.reduceat(order, starts) % len(steps)
    return leads
