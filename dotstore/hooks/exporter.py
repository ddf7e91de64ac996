"""Exporters: from stored traces to a file."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar, Protocol

from dotstore.model.trace import Trace


class ExportedTraces(Protocol):
    """The chosen traces, loaded a few at a time whenever this is iterated."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Trace]: ...

    def drop(self, reason: str, count: int = 1) -> None:
        """Tell the receipt that traces were left out."""

    def note(self, change: str) -> None:
        """Tell the receipt that a trace was changed."""


@dataclass(frozen=True)
class Exporter:
    """A format for `export`. `run(traces, **options)` yields pieces of text, or else rows as dicts.

    Rows become JSON Lines, or Parquet if the file's name says so.
    """

    kind: ClassVar[str] = "exporter"

    name: str
    run: Callable[..., Iterable[str] | Iterable[Mapping[str, Any]]]
    _: KW_ONLY
    description: str = ""
    #: A file with one of these suffixes, given without the dot, gets this format unless another is named.
    suffixes: tuple[str, ...] = ()
    #: Settings and their defaults.
    options: Mapping[str, Any] = field(default_factory=dict)
    #: It wants the traces as their logs gave them, without plugins' results.
    as_logged: bool = False
    #: It wants each problem's traces one after another. Otherwise they come in the order of their ids.
    by_problem: bool = False
    #: Keys, at any depth, whose values have no one type. Parquet gets those that are not text as JSON.
    json_keys: tuple[str, ...] = ()
