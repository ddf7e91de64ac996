"""Exporters: from stored traces to a file."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar


@dataclass(frozen=True)
class Exporter:
    """A format for `export`. `run(traces)` yields pieces of text, or else dicts, which become JSON Lines.

    `traces` has a length, and loads the chosen traces a few at a time whenever it is iterated.
    """

    kind: ClassVar[str] = "exporter"

    name: str
    run: Callable[..., Iterable[str] | Iterable[Mapping[str, Any]]]
    _: KW_ONLY
    description: str = ""
    #: A file with one of these suffixes, given without the dot, gets this format unless another is named.
    suffixes: tuple[str, ...] = ()
    #: It wants the traces as their logs gave them, without plugins' results.
    as_logged: bool = False
