"""Where each kind of result is stored. Writing, loading, history and `db check` all follow this list."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, Table, Text, literal_column

from dotstore.db import schema as s
from dotstore.db.abbreviations import FROM_THE_LOG, USUAL, spelled_out
from dotstore.model.result_kinds import KINDS, ResultKind
from dotstore.model.results import (
    Artifact,
    Candidate,
    Finding,
    Grade,
    Label,
    Link,
    Metric,
    Segment,
    Signature,
    Status,
)


@dataclass(frozen=True, eq=False)
class ResultTable:
    """The table has `trace_id`, `plugin`, and a column for each attribute of the kind."""

    kind: ResultKind
    table: Table
    #: The column that numbers a plugin's rows, and its first number.
    counter: str | None = "position"
    first: int = 0
    #: Counting starts again at each value of this attribute.
    within: str | None = None
    #: Columns that are not named as their attributes are.
    renamed: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def columns(self) -> list[str]:
        return [self.renamed.get(item.name, item.name) for item in self.kind.attributes]

    @property
    def order(self) -> list[str]:
        return [name for name in (self.within, "plugin", self.counter) if name]

    @property
    def plugin(self) -> ColumnElement[Any]:
        return column_of(self.table, "plugin")

    @property
    def is_result(self) -> ColumnElement[bool]:
        """The log's own edges and statuses share tables with plugins'."""
        plugin = self.table.c.plugin
        return plugin != FROM_THE_LOG if self.table is s.edges else plugin.is_not(None)


def column_of(table: Table, name: str) -> ColumnElement[Any]:
    """A column with its real values, also where the table abbreviates them."""
    is_short = name in USUAL.get(table.name, ())
    return literal_column(spelled_out(table.name, name), Text) if is_short else table.c[name]


RESULT_TABLES = (
    ResultTable(KINDS[Metric], s.metrics),
    ResultTable(KINDS[Finding], s.findings),
    ResultTable(KINDS[Label], s.labels, counter="rank", first=1, within="node_id"),
    ResultTable(KINDS[Link], s.edges, within="dst"),
    ResultTable(KINDS[Status], s.statuses),
    ResultTable(KINDS[Artifact], s.artifacts),
    ResultTable(KINDS[Signature], s.signatures, counter=None),
    ResultTable(KINDS[Grade], s.grades, counter=None),
    ResultTable(KINDS[Segment], s.segments, renamed={"first": "first_node", "last": "last_node"}),
    ResultTable(KINDS[Candidate], s.candidates),
)
