"""Overthinking in a chain: repeated steps, loops, and reasoning that goes on after the answer."""

import math
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import repeat
from string import digits

from dotstore import Analyzer, Finding, Metric, Trace, UsageError, hookimpl
from dotstore_plugins.analyzers.repetition.answer import answer_metrics

_DECORATION = " \t*#•_.,:;?。？"
_COUNTER = re.compile(r"(?:-|(?:step|attempt|try) \d+[:.]|\d+[.)])\** [ *]*")
_COUNTER_STARTS = frozenset(["- ", "st", "at", "tr", *(a + b for a in digits for b in digits + ".)")])
#: A loop may vary a little: this share of its steps must be repeats.
_DENSITY = 0.75
#: A few steps said this many more times in a row, over at least this many steps, are a loop too.
_LAPS, _SHORTEST_LOOP = 3, 4
#: A short numbered list may well hold the same item several times.
_SHORTEST_NUMBERED_LOOP = 10
#: A step this long that compresses to under this share is one phrase over and over.
_LONG_STEP, _COMPRESSED = 1000, 0.05


def measure(trace: Trace, window: int = 40) -> Iterator[Metric | Finding]:
    if type(window) is not int or window < 2:
        raise UsageError(f"repetition.window must be a whole number from 2, not {window!r}")
    texts = list(map(str.lower, trace.texts))
    keys = list(map(str.strip, texts, repeat(_DECORATION)))
    keys = [_unnumbered(key) if key[:2] in _COUNTER_STARTS else key for key in keys]
    first_said: dict[str, int] = {}
    repeats = [index for index, key in enumerate(keys) if first_said.setdefault(key, index) != index]
    runs = _runs(repeats)
    yield Metric("repeated_share", len(repeats) / max(len(keys), 1))
    yield Metric("longest_loop", max(map(len, runs), default=0))

    if loop := _tight_loop(runs, texts, keys) or _loose_loop(repeats, window):
        first, last = trace.nodes[loop[0]].id, trace.nodes[loop[-1]].id
        yield Finding("loop", f"Steps {first} to {last} keep repeating earlier steps.", first)
    elif (stuck := _stuck_step(texts)) is not None:
        node_id = trace.nodes[stuck].id
        yield Finding("loop", f"Step {node_id} says the same thing over and over.", node_id)

    yield from answer_metrics(trace)


def _unnumbered(key: str) -> str:
    counter = _COUNTER.match(key)
    return key[counter.end() :] if counter else key


def _runs(indexes: Sequence[int]) -> list[range]:
    present = set(indexes)
    starts = [index for index in indexes if index - 1 not in present]
    stops = [index + 1 for index in indexes if index + 1 not in present]
    return list(map(range, starts, stops))


def _tight_loop(runs: Sequence[range], texts: Sequence[str], keys: Sequence[str]) -> range | None:
    for run in runs:
        said = keys if len(run) >= _SHORTEST_NUMBERED_LOOP else texts
        if len(run) >= _SHORTEST_LOOP and len(run) >= _LAPS * len(set(said[run.start : run.stop])):
            return run
    return None


def _loose_loop(repeats: Sequence[int], window: int) -> range | None:
    """The first stretch that is covered by windows full of repeats."""
    loop = None
    for first, last in zip(repeats, repeats[math.ceil(window * _DENSITY) - 1 :], strict=False):
        if loop and first > loop.stop:
            break
        if last - first < window:
            loop = range(loop.start if loop else first, last + 1)
    return loop


def _stuck_step(texts: Sequence[str]) -> int | None:
    if max(map(len, texts), default=0) < _LONG_STEP:
        return None
    for index, text in enumerate(texts):
        ending = text[-_LONG_STEP:].encode()
        if len(text) >= _LONG_STEP and len(zlib.compress(ending)) < _COMPRESSED * len(ending):
            return index
    return None


@hookimpl
def dotstore_analyzers() -> list[Analyzer]:
    return [
        Analyzer(
            "repetition",
            version="2",
            run=measure,
            description="Repeated steps, loops, and reasoning after the answer",
            uses=("outline", "grade", "classifier"),
            options={"window": 40},
            applies=lambda trace: trace.kind == "chain",
        )
    ]
