"""The numbers that drift compares, for each trace."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from dotstore.builtin_names import SIGNATURE
from dotstore.compare.selection import of_traces
from dotstore.compare.sparse import Floats

if TYPE_CHECKING:
    from dotstore.store import Store

_TRACES = f"""
    select t.id, t.node_count as steps, t.output_tokens, t.reasoning_tokens, t.valid, t.correct, t.reward,
           s.depth, s.branching
    from traces t left join signatures s on s.trace_id = t.id and s.plugin = '{SIGNATURE}' where {{}}"""
_TYPES = """
    select trace_id, step_type, count(*) as steps from nodes
    where step_type is not null and {} group by trace_id, step_type"""
_METRICS = """
    select trace_id, plugin, name, count(node_id) as nodes, avg(value) as value from metrics
    where {} group by trace_id, plugin, name, node_id is null"""


@dataclass(frozen=True, eq=False)
class Measure:
    name: str
    #: `trace` or `step`.
    per: str
    #: For each trace, and NaN where it has none.
    values: Floats


def load_measures(store: Store, ids: Sequence[int]) -> list[Measure]:
    """Every measure that some of these traces have, with values in the order of `ids`."""
    row_of = {trace_id: row for row, trace_id in enumerate(ids)}

    def read(sql: str, id_column: str) -> Iterator[dict[str, Any]]:
        return chain.from_iterable(of_traces(store, sql, id_column, ids))

    def blank() -> Floats:
        return np.full(len(ids), np.nan)

    plain, types, of_trace, of_nodes = (defaultdict[str, Floats](blank) for _ in range(4))
    for row in read(_TRACES, "t.id"):
        place = row_of[row.pop("id")]
        for name, value in row.items():
            if value is not None:
                plain[name][place] = value
    for row in read(_TYPES, "trace_id"):
        types[f"type.{row['step_type']}"][row_of[row["trace_id"]]] = row["steps"]
    for row in read(_METRICS, "trace_id"):
        metrics = of_nodes if row["nodes"] else of_trace
        metrics[f"{row['plugin']}.{row['name']}"][row_of[row["trace_id"]]] = row["value"]

    # A trace that no classifier has seen has unknown counts, and any other has 0 of the types it lacks.
    typed = np.any([plain["steps"] == 0, *(~np.isnan(counts) for counts in types.values())], axis=0)
    types.update({name: np.where(typed, np.nan_to_num(counts), np.nan) for name, counts in types.items()})
    counted = {"depth", "branching", *types, *(name for name in of_trace if _is_count(name, of_trace[name]))}
    steps = np.where(plain["steps"] > 0, plain["steps"], np.nan)
    per_trace = plain | types | of_trace
    per_step = {name: values / steps for name, values in per_trace.items() if name in counted} | of_nodes
    return [
        *(Measure(name, "trace", per_trace[name]) for name in sorted(per_trace)),
        *(Measure(name, "step", per_step[name]) for name in sorted(per_step)),
    ]


def _is_count(name: str, values: Floats) -> bool:
    """A share or a flag divided by the number of steps would only measure length."""
    known = values[~np.isnan(values)]
    whole = bool(np.all((known >= 0) & (known == np.floor(known))) and known.max() > 1)
    return whole or name.startswith("signature.")
