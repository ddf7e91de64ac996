"""Find every spelling of every entity in a batch of texts at once, a word at a time."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dotstore import UsageError
from dotstore_plugins.analyzers.entities.catalogue import BUILT_IN, parse_catalogue
from dotstore_plugins.text.tokens import Tokens, mix, tokenize, tokenize_steps

_HYPHEN, _APOSTROPHE, _S = tokenize(["- ' s"]).hashes
_SLOTS = 1 << 18


def load_matcher(file: str | None) -> "Matcher":
    """The built-in entities and the user's. The file is read each time, so that an edit takes effect."""
    if not file:
        return _matcher(b"", BUILT_IN)
    try:
        return _matcher(Path(file).read_bytes(), Path(file))
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}; entities.file must name a file of entities") from None


@lru_cache(maxsize=4)
def _matcher(content: bytes, path: Path) -> "Matcher":
    return Matcher(parse_catalogue(BUILT_IN.read_bytes(), BUILT_IN), parse_catalogue(content, path))


class Matcher:
    """A trie whose nodes are the hashes of each spelling's first words. A later catalogue wins a clash."""

    def __init__(self, *catalogues: Mapping[str, str]) -> None:
        forms = [
            (form, spelling, name)
            for catalogue in catalogues
            for inflected in (True, False)
            for spelling, name in catalogue.items()
            for form in (_inflections(spelling) if inflected else [spelling])
        ]
        tokens = tokenize([form for form, _, _ in forms])
        # A table of bits rules out most words at once; `_ends` then decides exactly.
        self._prefixes = np.zeros(_SLOTS, dtype=np.bool_)
        whole = np.zeros(len(forms), dtype=np.uint64)
        for first, _, paths in _walk(tokens, tokens.offsets[:-1], None):
            self._prefixes[_slots(paths)] = True
            whole[tokens.steps[first]] = paths
        #: By hash: the entity's name, and the spelling itself if it must be in capitals.
        self._ends = {
            path: (name, spelling if spelling.isalpha() and spelling.isupper() else None)
            for path, (_, spelling, name) in zip(whole.tolist(), forms, strict=True)
        }
        self._is_end = np.zeros(_SLOTS, dtype=np.bool_)
        self._is_end[_slots(whole)] = True

    def find(self, texts: Sequence[str]) -> list[tuple[str, ...]]:
        """The names in each text, in order. Of overlapping spellings the first, then the longest, counts."""
        tokens = tokenize_steps(texts)
        starts = np.flatnonzero(self._prefixes[_slots(tokens.hashes)])
        hits: list[tuple[int, int, int]] = []
        for first, last, paths in _walk(tokens, starts, self._prefixes):
            ends = self._is_end[_slots(paths)]
            hits += zip(first[ends].tolist(), (-last[ends]).tolist(), paths[ends].tolist(), strict=True)
        found: list[tuple[str, ...]] = [()] * len(texts)
        covered = -1
        for start, minus_end, path in sorted(hits):
            if start <= covered or path not in self._ends:
                continue
            name, acronym = self._ends[path]
            step = int(tokens.steps[start])
            if acronym and not texts[step].startswith(
                acronym, tokens.starts[start] - tokens.text_starts[step]
            ):
                continue
            covered = -minus_end
            if name not in found[step]:
                found[step] += (name,)
        return found


def _inflections(spelling: str) -> list[str]:
    """The plural, and a possessive typed without its apostrophe."""
    forms = [spelling + "s"] if spelling[-1].islower() and spelling[-1] != "s" else []
    return [*forms, spelling.replace("'s ", "s ")] if "'s " in spelling else forms


def _slots(hashes: NDArray[np.uint64]) -> NDArray[np.int64]:
    return hashes.view(np.int64) & (_SLOTS - 1)


def _walk(
    tokens: Tokens, first: NDArray[np.intp], prefixes: NDArray[np.bool_] | None
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.uint64]]]:
    """Grow phrases from the tokens `first` while they are prefixes: first token, last token and hash."""
    hashes = tokens.hashes
    last, paths = first, hashes[first]
    while len(first):
        yield first, last, paths
        last = last + 1
        possessive = hashes.take(last, mode="clip") == _APOSTROPHE
        last += possessive
        last += possessive & (hashes.take(last, mode="clip") == _S)
        for _ in range(2):  # TeX writes a dash as two hyphens.
            last += hashes.take(last, mode="clip") == _HYPHEN
        paths = mix(paths * np.uint64(3) + hashes.take(last, mode="clip"))
        alive = last < tokens.offsets[tokens.steps[first] + 1]
        if prefixes is not None:
            alive &= prefixes[_slots(paths)]
        first, last, paths = first[alive], last[alive], paths[alive]
