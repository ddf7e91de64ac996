"""The statistics and regular expressions that Postgres has and SQLite lacks, for users' queries."""

import math
import sqlite3
import statistics
import time
from array import array
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

Numbers = Sequence[float]


class SqlFunctions:
    """Adds them to a connection. The driver drops what a function raises, so that is kept in `fault`."""

    def __init__(self, connection: sqlite3.Connection, deadline: float) -> None:
        self.fault: BaseException | None = None
        self._deadline = deadline
        for name, (arity, compute) in _AGGREGATES.items():
            connection.create_aggregate(name, arity, partial(_Aggregate, self, name, arity, compute))  # type: ignore[arg-type]
        connection.create_function("regexp", 2, lambda pattern, text: self._matches(text, pattern))
        for arity in (2, 3):
            connection.create_function("regexp_like", arity, self._matches)
        connection.create_function("regexp_substr", 2, self._first_match)

    def _matches(self, text: Any, pattern: Any, flags: Any = "") -> bool | None:
        return None if None in (text, pattern, flags) else self._first_match(text, pattern, flags) is not None

    def _first_match(self, text: Any, pattern: Any, flags: Any = "") -> str | None:
        if text is None or pattern is None:
            return None
        # SQLite cannot interrupt a function, so a pattern that backtracks has to stop itself.
        left = max(self._deadline - time.monotonic(), 0.001) if self._deadline < math.inf else None
        try:
            found = _compiled(str(pattern), str(flags)).search(str(text), timeout=left)
        except BaseException as error:
            self.fault = error
            raise
        return found[0] if found else None


@lru_cache(64)
def _compiled(pattern: str, flags: str) -> Any:
    """As in Postgres, a dot also matches a newline, and \\y is the edge of a word."""
    import regex

    if flags not in ("", "c", "i"):
        raise ValueError(f"regexp_like takes the flag 'i' or 'c', not {flags!r}")
    try:
        spelled = regex.sub(r"\\.", lambda escape: r"\b" if escape[0] == r"\y" else escape[0], pattern)
        return regex.compile(spelled, regex.DOTALL | (regex.IGNORECASE if flags == "i" else 0))
    except regex.error as error:
        raise ValueError(f"invalid regular expression: {error}") from None


class _Aggregate:
    """Gathers the rows in which no argument is NULL."""

    def __init__(
        self, owner: SqlFunctions, name: str, arity: int, compute: Callable[..., float | None]
    ) -> None:
        self._owner, self._name, self._compute = owner, name, compute
        self._columns = [array("d") for _ in range(arity)]

    def step(self, *values: Any) -> None:
        if None in values:
            return
        for column, value in zip(self._columns, values, strict=True):
            if not isinstance(value, int | float):
                self._owner.fault = ValueError(f"{self._name} takes numbers, not {value!r:.40}")
                raise self._owner.fault
            column.append(value)

    def finalize(self) -> float | None:
        return self._compute(*self._columns) if self._columns[0] else None


def _deviation(values: Numbers, lost_freedom: int = 1) -> float | None:
    if len(values) <= lost_freedom:
        return None
    mean = statistics.fmean(values)
    return math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (len(values) - lost_freedom))


def _correlation(first: Numbers, second: Numbers) -> float | None:
    is_defined = min(first) < max(first) and min(second) < max(second)
    return statistics.correlation(first, second) if is_defined else None


_AGGREGATES: dict[str, tuple[int, Callable[..., float | None]]] = {
    "median": (1, statistics.median),
    "stddev": (1, _deviation),
    "stddev_samp": (1, _deviation),
    "stddev_pop": (1, partial(_deviation, lost_freedom=0)),
    "corr": (2, _correlation),
}
