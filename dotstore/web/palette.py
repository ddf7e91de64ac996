"""How step types are shown: a name, a colour, and a height for those who cannot tell the colours apart."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from dotstore.model.step_types import STEP_TYPES

TYPE_NAMES = {
    **{"CAL": "calculate", "SUB": "substitute", "DED": "deduce", "SYN": "conclude"},
    **{"RET": "recall", "DEF": "define", "EXP": "explain"},
    **{"VER": "verify", "BCK": "backtrack", "HYP": "suppose", "PLN": "plan"},
}
_HEIGHTS = {"META": 16, "CONCLUDE": 12, "COMPUTE": 9, "REFER": 6}
STRIP_HEIGHT = 16
#: From the top of a stack, where backtracks stand out.
_STACKED = {name: place for place, name in enumerate(dict.fromkeys(["BCK", *list(STEP_TYPES)[::-1]]))}

#: How many steps of each type a stretch of a trace has. An untyped step counts under "".
Mix = Mapping[str, int]


def type_class(step_type: str | None) -> str:
    """A classifier's own labels are untrusted text, so none becomes a class name."""
    return f"t-{step_type}" if step_type in STEP_TYPES else "t-other"


@dataclass(frozen=True, slots=True)
class Band:
    step_type: str
    start: float
    width: float
    top: float = 0
    height: float = STRIP_HEIGHT


def mixes(types: Sequence[str | None], most: int) -> list[Mix]:
    """The steps in at most `most` even stretches."""
    count = min(len(types), most)
    ends = [index * len(types) // count for index in range(count + 1)] if types else []
    return [Counter(step_type or "" for step_type in types[start:stop]) for start, stop in pairwise(ends)]


def strip(stretches: Sequence[Mix]) -> list[Band]:
    """Measured in steps. Single steps have their type's height, and longer stretches stack their shares."""
    bands, start = [], 0
    if all(sum(mix.values()) == 1 for mix in stretches):
        for step_type, run in groupby(next(iter(mix)) for mix in stretches):
            height = _HEIGHTS.get(STEP_TYPES.get(step_type, ""), 3)
            bands.append(Band(step_type, start, length := len(list(run)), STRIP_HEIGHT - height, height))
            start += length
        return bands
    for mix in stretches:
        top, steps = 0.0, sum(mix.values())
        for step_type in sorted(mix, key=lambda name: (_STACKED.get(name, len(_STACKED)), name)):
            share = STRIP_HEIGHT * mix[step_type] / steps
            bands.append(Band(step_type, start, steps, round(top, 2), round(share, 2)))
            top += share
        start += steps
    return bands


def paths(stretches: Sequence[Mix]) -> dict[str, str]:
    """A strip as one SVG path for each colour, which keeps a long list light."""
    shapes = defaultdict(list)
    for b in strip(stretches):
        shapes[type_class(b.step_type)].append(f"M{b.start} {b.top:g}h{b.width}v{b.height:g}h-{b.width}z")
    return {name: "".join(parts) for name, parts in shapes.items()}


def shares(steps: Mix) -> list[Band]:
    """A band for each type in the usual order, measured in percent."""
    bands, start, total = [], 0.0, sum(steps.values())
    for step_type in dict.fromkeys([*STEP_TYPES, *sorted(steps)]):
        if steps.get(step_type):
            bands.append(Band(step_type, start, share := 100 * steps[step_type] / total))
            start += share
    return bands


def totals(stretches: Sequence[Mix]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for mix in stretches:
        counts.update(mix)
    return counts


def in_words(counts: Counter[str]) -> str:
    words = (f"{name or 'untyped'} {count / counts.total():.0%}" for name, count in counts.most_common())
    return ", ".join(words) or "no steps"
