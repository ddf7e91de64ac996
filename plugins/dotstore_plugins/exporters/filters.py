"""`--dedupe` and `--per-problem`."""

import re
from collections import defaultdict
from typing import Any

from dotstore import ExportedTraces, Trace, UsageError, import_extra

#: Two texts are near-identical when they share this much of their runs of five words.
_SIMILARITY = 0.8
_RUN = 5
#: 16 bands of 8 hashes bring together 95% of the pairs at that similarity, and 99.98% of those at 0.9.
_BANDS, _BAND = 16, 8
#: A text is compared with the first few in each of its buckets, so that the time is linear whatever the texts.
_BUCKET = 4
#: Short texts, such as "The answer is 4", are alike by chance, and count only within one problem.
_FEWEST_WORDS = 20

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")


class Deduplicator:
    """Keeps the first of near-identical texts. Those that reach different answers or grades are never alike."""

    def __init__(self, traces: ExportedTraces, is_on: bool) -> None:
        self._traces = traces
        self._blank = import_extra("datasketch", "dedupe").MinHash(_BANDS * _BAND) if is_on else None
        self._buckets: dict[int, list[Any]] = defaultdict(list)

    def admits(self, trace: Trace, text: str) -> bool:
        if self._blank is None:
            return True
        words = _WORD.findall(text.lower())
        sketch = self._blank.copy()
        runs = list({" ".join(words[at : at + _RUN]).encode() for at in range(max(1, len(words) - _RUN + 1))})
        for start in range(0, len(runs), 4096):  # The library makes a matrix of all that it is given.
            sketch.update_batch(runs[start : start + 4096])
        hashes = sketch.hashvalues
        setting = trace.correct, trace.final_answer, trace.problem_key if len(words) < _FEWEST_WORDS else None
        bands = enumerate(hashes.reshape(_BANDS, _BAND))
        buckets = [self._buckets[hash((setting, number, band.tobytes()))] for number, band in bands]
        if any((hashes == other).mean() >= _SIMILARITY for bucket in buckets for other in bucket):
            self._traces.drop("near-duplicate")
            return False
        for bucket in buckets:
            if len(bucket) < _BUCKET:
                bucket.append(hashes)
        return True


class Cap:
    """Admits the first few samples of each problem. The turns of an episode are one sample."""

    def __init__(self, traces: ExportedTraces, most: int | None) -> None:
        if most is not None and not (isinstance(most, int) and most > 0):
            raise UsageError(f"per_problem must be a whole number from 1, not {most!r}")
        self._traces, self._most = traces, most
        self._samples: dict[str, set[str | int | None]] = defaultdict(set)

    def admits(self, trace: Trace, traces_in_row: int = 1) -> bool:
        if self._most is None or (key := trace.problem_key) is None:
            return True
        samples, sample = self._samples[key], trace.episode or trace.id
        if len(samples) < self._most:
            samples.add(sample)
        if sample not in samples:
            self._traces.drop("over the cap for its problem", traces_in_row)
        return sample in samples
