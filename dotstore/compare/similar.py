"""The stored traces nearest to one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from dotstore.compare.index import SignatureIndex
from dotstore.compare.selection import PROBLEM_LABEL, of_traces
from dotstore.compare.simstruct import signature_of, warn_of_unsigned
from dotstore.compare.weights import Weights, checked_weights
from dotstore.db.query import Rows
from dotstore.errors import UsageError
from dotstore.model.trace import Trace

if TYPE_CHECKING:
    from dotstore.store import Store


def similar(
    store: Store,
    trace: int | str | Trace | None = None,
    *,
    text: str | None = None,
    n: int = 10,
    where: str | None = None,
    sample: int | None = None,
    weights: Weights = None,
    order_weight: float = 0.5,
    index: SignatureIndex | None = None,
) -> Rows:
    """The `n` other traces most like a stored one (an id or digest), a `Trace` or a `text`, best first.

    Pass an `index` of this store to spare loading its signatures on each call.
    """
    checked_weights(weights, order_weight)
    query = _query(store, trace, text)
    signature_of(query)  # Fails before anything is loaded.
    among = None if index is not None and (where, sample) == (None, None) else store.ids(where, sample=sample)
    if index is None:
        index = SignatureIndex.load(store, where, sample=sample)
        warn_of_unsigned(sum(trace_id not in index for trace_id in among or ()))
    nearest = index.nearest(query, n, among=among, weights=weights, order_weight=order_weight)
    sql = f"select id, model, {PROBLEM_LABEL} as problem from traces where {{}}"
    ids = [row["trace_id"] for row in nearest]
    about = {row.pop("id"): row for rows in of_traces(store, sql, "id", ids) for row in rows}
    return Rows(
        [*nearest.columns, "model", "problem"],
        (row | about[row["trace_id"]] for row in nearest if row["trace_id"] in about),
    )


def _query(store: Store, trace: int | str | Trace | None, text: str | None) -> Trace:
    if trace is None and text is not None:
        if not text.strip():
            raise UsageError("the text is empty")
        return store.preview(text)
    if trace is None or text is not None:
        raise UsageError("give either a trace or a text")
    if isinstance(trace, Trace):
        return trace if trace.results else store.preview(trace)
    return store.get(trace)
