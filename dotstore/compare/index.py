"""Signatures in memory, to be searched many times."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Self

import numpy as np

from dotstore.builtin_names import SIGNATURE
from dotstore.compare.selection import of_traces
from dotstore.compare.simstruct import WHY_UNSIGNED, Comparable, signature_of
from dotstore.compare.sparse import Floats, Ints
from dotstore.compare.vectors import Stored, Vectors, Vocabulary
from dotstore.compare.weights import DECIMALS, PARTS, Weights, checked_weights
from dotstore.db.query import Rows
from dotstore.errors import NotFoundError, UsageError

if TYPE_CHECKING:
    from dotstore.store import Store


class SignatureIndex:
    """A snapshot of signatures by trace id, from `load` or a mapping. It is safe to share between threads."""

    def __init__(self, signatures: Mapping[int, Comparable]) -> None:
        self._fill([{trace_id: _stored(item) for trace_id, item in signatures.items()}])

    @classmethod
    def load(cls, store: Store, where: str | None = None, *, sample: int | None = None) -> Self:
        """The signatures of the traces that `store.ids` would choose. Traces without one are left out."""
        index = cls.__new__(cls)
        index._fill(
            stored_signatures(
                store, None if (where, sample) == (None, None) else store.ids(where, sample=sample)
            )
        )
        return index

    def _fill(self, batches: Iterable[Mapping[int, Stored]]) -> None:
        self._vocabulary = Vocabulary()
        self._rows: dict[int, int] = {}
        pieces = [self._vocabulary.encode([])]
        for batch in batches:
            self._rows.update(zip(batch, range(len(self), len(self) + len(batch)), strict=True))
            pieces.append(self._vocabulary.encode(list(batch.values())))
        self._vectors = Vectors.stacked(pieces)
        self._ids = np.array(self.ids, dtype=np.int64)

    @property
    def ids(self) -> list[int]:
        """The order of `scores` and `matrix`. It is ascending after `load`."""
        return list(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __contains__(self, trace_id: object) -> bool:
        return trace_id in self._rows

    def __repr__(self) -> str:
        return f"<SignatureIndex of {len(self):,} traces>"

    def scores(
        self, query: int | Comparable, *, weights: Weights = None, order_weight: float = 0.5
    ) -> Floats:
        """SimStruct of each trace with `query`: an id in the index, a signature, a trace or a text."""
        shares = checked_weights(weights, order_weight)
        scores: Floats = self._query(query).scores(self._vectors, shares, order_weight)[0]
        return scores

    def nearest(
        self,
        query: int | Comparable,
        n: int = 10,
        *,
        among: Iterable[int] | None = None,
        weights: Weights = None,
        order_weight: float = 0.5,
    ) -> Rows:
        """The `n` other traces most like `query`, with SimStruct and its parts. Ties go to the smaller id."""
        if n < 0:
            raise UsageError("n must not be negative")
        shares, vector = checked_weights(weights, order_weight), self._query(query)
        scores = vector.scores(self._vectors, shares, order_weight)[0]
        allowed = np.ones(len(self), bool) if among is None else np.isin(self._ids, list(among))
        own = query if isinstance(query, int | np.integer) else getattr(query, "id", None)
        if own in self._rows:
            allowed[self._rows[own]] = False
        rows = np.flatnonzero(allowed)
        if 0 < n < len(rows):
            rows = rows[scores[rows] >= np.partition(scores[rows], -n)[-n]]
        rows = rows[np.lexsort((self._ids[rows], -scores[rows]))[:n]]
        parts = [np.round(part[0], DECIMALS) for part in vector.parts(self._vectors.take(rows), order_weight)]
        columns = ["trace_id", "simstruct", *PARTS]
        values = zip(*(array.tolist() for array in (self._ids[rows], scores[rows], *parts)), strict=True)
        return Rows(columns, (dict(zip(columns, row, strict=True)) for row in values))

    def matrix(
        self, ids: Iterable[int] | None = None, *, weights: Weights = None, order_weight: float = 0.5
    ) -> Floats:
        """SimStruct of every pair of these traces, by default all, in the order given."""
        shares = checked_weights(weights, order_weight)
        vectors = self._vectors if ids is None else self._vectors.take(self._rows_of(ids))
        matrix = np.empty((len(vectors), len(vectors)))
        for number, row in enumerate(vectors.matrix_rows(shares, order_weight)):
            matrix[number] = row
        return matrix

    def _rows_of(self, ids: Iterable[int]) -> Ints:
        try:
            return np.array([self._rows[trace_id] for trace_id in ids], dtype=int)
        except KeyError as error:
            raise NotFoundError(
                f"the index has no signature of trace {error.args[0]}: {WHY_UNSIGNED}"
            ) from None

    def _query(self, query: int | Comparable) -> Vectors:
        if isinstance(query, int | np.integer):
            return self._vectors.take(self._rows_of([query]))
        return self._vocabulary.copy().encode([_stored(query)])


def _stored(item: Comparable) -> Stored:
    signature = signature_of(item)
    return " ".join(signature.steps), signature.entities, signature.depth, signature.branching


def stored_signatures(store: Store, ids: Sequence[int] | None) -> Iterator[dict[int, Stored]]:
    """The signatures of these traces, or of all, in batches by ascending id."""
    sql = f"""select trace_id, steps, cast(entities as text) as entities, depth, branching
             from signatures where plugin = '{SIGNATURE}' and {{}} order by trace_id"""
    for rows in of_traces(store, sql, "trace_id", ids):
        entities = json.loads(f"[{','.join(row['entities'] for row in rows)}]")
        yield {
            row["trace_id"]: (row["steps"], pairs, row["depth"], row["branching"])
            for row, pairs in zip(rows, entities, strict=True)
        }
