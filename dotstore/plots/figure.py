"""The look that all pictures share, and saving one. Nothing here touches pyplot, so no window ever opens."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.patches import Patch

from dotstore.errors import DotstoreWarning, UsageError
from dotstore.export.drawing import one_line
from dotstore.export.output_file import replacing, suffix_of
from dotstore.model.step_types import STEP_TYPES
from dotstore.reading.files import PathLike

GREY = "#8a8f98"
#: One hue for each group of step types.
_TYPE_COLOURS = {
    "CAL": "#1f5fa8",
    "SUB": "#8dbde6",
    "DED": "#1d7a55",
    "SYN": "#93d3ae",
    "RET": "#5b3c96",
    "DEF": "#9a7fcb",
    "EXP": "#d5c9ec",
    "VER": "#f08a3c",
    "BCK": "#b5202c",
    "HYP": "#f6c945",
    "PLN": "#f7dcc0",
}
#: Colours for lines, and for labels that are not step types.
PALETTE = "#0072b2 #e69f00 #009e73 #d5432f #8456b8 #56b4e9 #8c564b #e377c2 #222222 #a3a51d".split()  # noqa: SIM905

# Matplotlib's own font has no Chinese, Japanese or Korean.
_FALLBACK_FONTS = ("Noto Sans CJK JP", "Hiragino Sans", "PingFang SC", "Microsoft YaHei", "Yu Gothic")
#: By format, what keeps the time of drawing out of the file.
_FORMATS: Mapping[str, Any] = {"png": None, "svg": {"Date": None}, "pdf": {"CreationDate": None}, "jpg": None}


@contextmanager
def style() -> Iterator[None]:
    installed = {font.name for font in fontManager.ttflist}
    settings: dict[Any, Any] = {
        "font.family": ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in installed)],
        "font.size": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.formatter.useoffset": False,
        "axes.formatter.limits": (-5, 9),
        "legend.frameon": False,
        "text.usetex": False,
        "text.parse_math": True,
        "svg.fonttype": "none",
        "svg.hashsalt": "dotstore",
    }
    with mpl.rc_context(settings):
        yield


def new_figure(width: float, height: float, title: str) -> Figure:
    figure = Figure(figsize=(width, height), layout="constrained")
    figure.suptitle(title, fontsize=12)
    return figure


def label(value: object, length: int = 48) -> str:
    """A value from a log, which matplotlib will show as it is and not read as mathematics."""
    text = (
        "(none)" if value is None else f"{value:g}" if isinstance(value, float) else one_line(value, length)
    )
    return text.replace("$", r"\$")


def group_labels(keys: Iterable[Iterable[Any]]) -> list[str]:
    """A distinct name for each group. Long ones often differ at the end, as paths do, so they lose their middle."""
    names: list[str] = []
    seen: Counter[str] = Counter()
    for key in keys:
        parts = (f"{v[:20]}…{v[-27:]}" if isinstance(v, str) and len(v) > 48 else v for v in key)
        name = " · ".join(map(label, parts)) or "all"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return names


def type_colours(types: Iterable[str]) -> dict[str, str]:
    """A colour for each of these: the step types in their usual order, then any other labels by name."""
    present = set(types)
    others = zip(sorted(present - STEP_TYPES.keys()), cycle(PALETTE))
    return {name: _TYPE_COLOURS[name] for name in STEP_TYPES if name in present} | dict(others)


def ink_on(colour: Any) -> str:
    red, green, blue = to_rgb(colour)
    return "black" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 else "white"


def legend(
    figure: Figure, handles: Sequence[Artist], labels: Sequence[str], columns: int, title: str | None = None
) -> None:
    # Some versions leave out a label that begins with an underscore.
    shown = [f" {text}" if text.startswith("_") else text for text in labels]
    if handles:
        figure.legend(
            handles, shown, loc="outside lower center", ncols=columns, columnspacing=1.2, title=title
        )


def colour_legend(figure: Figure, colours: Mapping[str, str], title: str = "step type") -> None:
    names = [label(name, 20) for name in colours]
    room = int(figure.get_figwidth() / (0.65 + 0.085 * max(map(len, names), default=0)))
    legend(
        figure,
        [Patch(color=colour) for colour in colours.values()],
        names,
        max(1, min(len(names), room)),
        title,
    )


def format_of(file: PathLike) -> str:
    suffix = suffix_of(file).replace("jpeg", "jpg")
    if suffix not in _FORMATS:
        raise UsageError(f"{file}: the name of a picture must end in one of .{', .'.join(_FORMATS)}")
    return suffix


def save(figure: Figure, file: PathLike) -> None:
    suffix = format_of(file)
    with warnings.catch_warnings(record=True) as caught, replacing(file, binary=True) as opened:
        warnings.simplefilter("always")
        figure.savefig(opened, format=suffix, dpi=130, metadata=_FORMATS[suffix])
    about_fonts = [
        each for each in caught if str(each.message).startswith(("Glyph ", "Matplotlib currently"))
    ]
    if about_fonts and suffix != "svg":
        message = "no installed font has some of the characters: save as .svg, or install Noto Sans CJK"
        warnings.warn(message, DotstoreWarning, stacklevel=3)
    for each in caught:
        if each not in about_fonts:
            warnings.warn(each.message, stacklevel=3)
