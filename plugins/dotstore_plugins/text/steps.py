"""The steps of a batch of traces as one list, and how many were cut from each trace's ends."""

from collections.abc import Sequence
from itertools import accumulate, chain

from dotstore import Trace

#: Steps at least this far from an end of their trace are all just far from it.
FAR = 64
#: Tokens take up to 70 bytes of memory a character, so only this much of each end of a text is read.
_END_CHARACTERS = 500_000


def texts_of(traces: Sequence[Trace]) -> list[str]:
    """Every step's text, `clipped`."""
    texts = list(chain.from_iterable(trace.texts for trace in traces))
    return list(map(clipped, texts)) if max(map(len, texts), default=0) > 2 * _END_CHARACTERS else texts


def clipped(text: str) -> str:
    """The text, less its middle if it is over a million characters long."""
    if len(text) <= 2 * _END_CHARACTERS:
        return text
    return f"{text[:_END_CHARACTERS]} {text[-_END_CHARACTERS:]}"


def node_ids_of(traces: Sequence[Trace]) -> list[int]:
    return list(chain.from_iterable(trace.node_ids for trace in traces))


def bounds_of(traces: Sequence[Trace]) -> list[int]:
    """Trace `i` has the steps `bounds[i]:bounds[i + 1]`."""
    return list(accumulate((len(trace.nodes) for trace in traces), initial=0))


def unseen_steps(trace: Trace) -> tuple[int, int]:
    """How many steps lie before and after a trace that was cut from a longer one, as labelled windows are.

    A graph's nodes count as far from both ends.
    """
    if trace.kind != "chain":
        return FAR, FAR
    match trace.meta.get("excerpt"):
        case {"steps_before": int(before), "steps_after": int(after)} if min(before, after) >= 0:
            return min(before, FAR), min(after, FAR)
    return 0, 0
