"""Turn a batch of traces into the model's inputs, with array code over all their tokens at once.

A feature is hashed to a slot, which the model may have an embedding for. A step's features are its body
(one set for each token) and its frame (one set for the step).

Each token is seen as a word, a stem and a shape. The shape of a grammar word or symbol is itself, of a cue
word its class, and of any other word or number only its form and whether it is new. Shapes carry over to
subjects that training never saw.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from dotstore import Trace
from dotstore_plugins.classifiers import lexicon
from dotstore_plugins.classifiers.lead_ins import lead_ins
from dotstore_plugins.classifiers.measures import IS_NEW, measure
from dotstore_plugins.text.overlap import COMBINATIONS, Overlap, TokenHashes
from dotstore_plugins.text.positions import Positions, positions_of
from dotstore_plugins.text.steps import FAR, texts_of
from dotstore_plugins.text.tokens import NUMBER, SYMBOL, WORD, Tokens, mix, tokenize, tokenize_steps

Hashes = NDArray[np.uint64]
Indices = NDArray[np.intp]

#: Features are hashed to this many bits, apart from stems, whose slots follow on from the others.
_SLOT_BITS, _STEM_BITS = 22, 18
SLOTS = 2**_SLOT_BITS + 2**_STEM_BITS
_PROBLEM_CHARACTERS = 3000
_LEXICON_BITS = np.uint64(20)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
#: How many list markers or opening words are passed over, at most.
_LONGEST_OPENING = 8
_BUCKETS = np.searchsorted([1, 2, 3, 5, 8, 12, 18, 27, 40, 60], np.arange(FAR + 1), side="right")

_CLASSES = lexicon.word_classes()
_CLASS_NUMBERS = {name: number for number, name in enumerate(dict.fromkeys(_CLASSES.values()), 1)}
#: The shapes of words and numbers outside the lexicon, which are numbered on from its classes.
_FIRST_FORM = len(_CLASS_NUMBERS) + 1
_KNOWN_NUMBER, _NEW_NUMBER, _SHORT, _ING, _ED, _LY, _OTHER = np.arange(7, dtype=np.uint8) + np.uint8(
    _FIRST_FORM
)
_SHAPES = mix(np.array([*range(_FIRST_FORM), *range(1001, 1008)], dtype=np.uint64))
#: A word's form, by its last two bytes.
_ENDINGS = np.full(1 << 16, _OTHER, dtype=np.uint8)
_ENDINGS[np.frombuffer(b"ngedly", dtype="<u2")] = _ING, _ED, _LY


@dataclass(frozen=True)
class Features:
    #: Slots with a column for each token: the word, the pairs of words and of shapes that end there, and its stem.
    body: Indices
    #: Step `i` has the tokens `offsets[i]:offsets[i + 1]`.
    offsets: Indices
    #: Slots with a column for each step: how it opens and closes, and where it stands.
    frame: Indices
    #: A row for each step: counts and shares from 0 to 3, and which classes of the lexicon it has.
    measures: NDArray[np.float32]
    present: NDArray[np.uint8]
    positions: Positions
    #: How many steps back the latest lead-in is, and the one that opened the step's section; 0 for none.
    lead_in: Indices
    section: Indices
    #: A hash of each step's tokens.
    wordings: Hashes


def extract(traces: Sequence[Trace]) -> Features:
    tokens = tokenize_steps(texts_of(traces))
    given_words, given_phrases = _problem_hashes(traces)
    positions = positions_of(traces)
    classes, openers = _look_up(tokens.hashes)
    unlisted, is_symbol = classes == 0, tokens.kinds == SYMBOL
    content, unlisted_symbols = np.flatnonzero(unlisted & ~is_symbol), np.flatnonzero(unlisted & is_symbol)
    content_steps, is_number = tokens.steps.take(content), tokens.kinds.take(content) == NUMBER

    overlap = Overlap(positions)
    overlaps = overlap.of_each(TokenHashes(tokens.hashes.take(content), content_steps), given_words)
    phrases = _pairs(tokens.hashes, tokens)
    phrase_tallies = overlap.counted(TokenHashes(phrases, tokens.steps), given_phrases)
    measures = measure(tokens, positions, content_steps, is_number, overlaps, phrase_tallies)
    present = np.zeros((len(measures), _FIRST_FORM), dtype=np.uint8)
    cells = tokens.steps * _FIRST_FORM
    cells += classes
    present.ravel()[cells] = 1
    present[:, 0] = (np.bincount(given_words.owners, minlength=len(traces)) > 0)[positions.traces]

    words = tokens.hashes.copy()
    words[content[is_number]] = 1
    classes[content] = _forms(tokens, content, is_number, overlaps)
    shapes = _SHAPES.take(classes)
    shapes[unlisted_symbols] = tokens.hashes[unlisted_symbols]
    body = to_slots(
        [words, _pairs(words, tokens), _pairs(shapes, tokens), _stems(tokens, content[is_number])]
    )
    body[-1] >>= _SLOT_BITS - _STEM_BITS
    body[-1] += 2**_SLOT_BITS
    frame = to_slots(_frame(tokens, words, shapes, openers, positions), first_template=len(body) - 1)
    return Features(
        body,
        tokens.offsets,
        frame,
        measures,
        present,
        positions,
        *lead_ins(tokens, positions),
        _wordings(phrases, tokens),
    )


def _problem_hashes(traces: Sequence[Trace]) -> tuple[TokenHashes, TokenHashes]:
    """The tokens of each trace's problem, and their pairs. A problem that traces share is tokenized once."""
    numbers: dict[str, int] = {}
    which = [numbers.setdefault((t.problem or "")[:_PROBLEM_CHARACTERS], len(numbers)) for t in traces]
    tokens = tokenize(list(numbers))
    counts = tokens.counts.take(which)
    owners = np.arange(len(traces)).repeat(counts)
    at = np.arange(len(owners)) + (tokens.offsets.take(which) - np.cumsum(counts) + counts).repeat(counts)
    return TokenHashes(tokens.hashes.take(at), owners), TokenHashes(
        _pairs(tokens.hashes, tokens).take(at), owners
    )


def to_slots(templates: Sequence[Hashes], first_template: int = 0) -> Indices:
    """Hash each template's values apart from the others'."""
    slots = np.empty((len(templates), len(templates[0])), dtype=np.uint64)
    for number, (values, row) in enumerate(zip(templates, slots, strict=True), first_template):
        np.add(values, np.uint64(number * 0x51ED270B_2545F491 % 2**64), out=row)
        row *= _MULTIPLIER
        row >>= np.uint64(64 - _SLOT_BITS)
    return slots.view(np.int64)


@cache
def _lexicon() -> tuple[NDArray[np.uint16], Hashes, NDArray[np.uint8], NDArray[np.bool_]]:
    """A table from hash to entry, and each entry's full hash, class and whether it is an opening word."""
    hashes = tokenize(list(_CLASSES)).hashes
    entries = np.zeros(1 << int(_LEXICON_BITS), dtype=np.uint16)
    entries[hashes >> (np.uint64(64) - _LEXICON_BITS)] = np.arange(1, len(hashes) + 1)
    classes = np.array([0, *(_CLASS_NUMBERS[name] for name in _CLASSES.values())], dtype=np.uint8)
    openers = np.array([False, *(word in lexicon.OPENERS for word in _CLASSES)])
    return entries, np.append(np.uint64(0), hashes), classes, openers


def _look_up(hashes: Hashes) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """Each token's class, or 0, and whether it is an opening word."""
    entries, listed, classes, openers = _lexicon()
    found = entries.take((hashes >> (np.uint64(64) - _LEXICON_BITS)).view(np.int64)).astype(np.intp)
    is_listed = listed.take(found) == hashes
    return classes.take(found) * is_listed, openers.take(found) & is_listed


def _forms(
    tokens: Tokens, content: Indices, is_number: NDArray[np.bool_], overlaps: NDArray[np.uint8]
) -> NDArray[np.uint8]:
    """The shapes of the tokens that are neither symbols nor in the lexicon."""
    lengths = tokens.lengths.take(content)
    twos: NDArray[np.uint16] = np.ndarray(
        (len(tokens.characters) - 1,), "<u2", tokens.characters.data, 0, (1,)
    )
    forms = _ENDINGS.take(twos[tokens.starts.take(content) + lengths - 2])
    forms[np.flatnonzero(lengths <= 2)] = _SHORT
    numbers = np.flatnonzero(is_number)
    forms[numbers] = np.where(IS_NEW.take(overlaps[numbers] % COMBINATIONS), _NEW_NUMBER, _KNOWN_NUMBER)
    return forms


def _stems(tokens: Tokens, numbers: Indices) -> Hashes:
    """A word's first four letters, and a number's length up to five."""
    stems = tokens.heads & np.uint64(2**32 - 1)
    stems[numbers] = np.minimum(tokens.lengths.take(numbers), 5)
    return stems


def _wordings(phrases: Hashes, tokens: Tokens) -> Hashes:
    wordings = np.zeros(len(tokens.counts), dtype=np.uint64)
    worded = np.flatnonzero(tokens.counts)
    # Without the shift the sum would be linear in the tokens' hashes, and so blind to their order.
    wordings[worded] = np.add.reduceat(phrases ^ phrases >> np.uint64(32), tokens.offsets.take(worded))
    return wordings


def _pairs(values: Hashes, tokens: Tokens) -> Hashes:
    """Hash each value with the one before it in the same step."""
    pairs = np.empty_like(values)
    np.multiply(values[:-1], _MULTIPLIER, out=pairs[1:])
    pairs[tokens.offsets[: np.searchsorted(tokens.offsets, len(values))]] = 0
    pairs += values
    return pairs


def _frame(
    tokens: Tokens, words: Hashes, shapes: Hashes, openers: NDArray[np.bool_], positions: Positions
) -> list[Hashes]:
    first, end = tokens.offsets[:-1], tokens.offsets[1:]
    if not len(words):
        words = shapes = np.zeros(1, dtype=np.uint64)

    def runs(values: Hashes, start: Indices, length: int, direction: int = 1) -> list[Hashes]:
        """The first one, two, ... values from `start`."""
        found = [np.zeros(len(start), dtype=np.uint64)]
        for distance in range(length):
            at = start + distance * direction
            inside = (at >= first) & (at < end)
            found.append(found[-1] * _MULTIPLIER + values.take(at, mode="clip") * inside)
        return found[1:]

    def skip(start: Indices, passed_over: NDArray[np.bool_]) -> Indices:
        start, moving = start.copy(), np.flatnonzero(start < end - 1)
        for _ in range(_LONGEST_OPENING):
            at = start[moving]
            moving = moving[passed_over.take(at) & (at < end[moving] - 1)]
            start[moving] += 1
        return start

    lead = skip(first, tokens.kinds != WORD)
    core = skip(lead, openers | (tokens.kinds == SYMBOL))
    opening, closing = runs(shapes, first, 3), runs(shapes, end - 1, 3, -1)
    core_shapes = runs(shapes, core, 4)
    size, from_start, from_end = (
        mix(_BUCKETS[np.minimum(count, FAR)].astype(np.uint64))
        for count in (tokens.counts, positions.from_start, positions.from_end)
    )
    return [
        *runs(words, lead, 2),
        *runs(words, core, 3),
        runs(words, end - 1, 2, -1)[1],
        *runs(words, core + 1, 1),
        *runs(shapes, lead, 2),
        *core_shapes,
        *opening,
        *closing,
        size,
        size + closing[0],
        core_shapes[0] * _MULTIPLIER + closing[0],
        opening[0] * _MULTIPLIER + closing[0],
        from_start,
        from_end,
    ]
