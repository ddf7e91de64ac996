"""Calls to a model: what one returns, and the budget that they count against."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass
from typing import Any

from dotstore.errors import DotstoreError, UsageError

#: Takes a prompt. Returns a `Reply`, or only its text.
Model = Callable[[Any], Any]


@dataclass(frozen=True)
class Reply:
    """What a model may return in place of bare text. `output_tokens` includes `reasoning_tokens`."""

    text: str
    reasoning: str | None = None
    _: KW_ONLY
    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    finish_reason: str | None = None
    model: str | None = None
    temperature: float | None = None


class ModelError(DotstoreError):
    """A model's server cannot be reached, refuses the call, or answers with something other than a reply."""


class BudgetSpent(DotstoreError):
    """Raised in place of a call that the budget does not allow. The controller ends its run on it."""


class Meter:
    """Counts a run's calls and tokens, from any thread."""

    def __init__(self) -> None:
        self.calls = self.tokens = 0
        self._max_calls: int | None = None
        self._max_tokens: int | None = None
        self._lock = threading.Lock()

    @contextmanager
    def budget(self, calls: int | None, tokens: int | None) -> Iterator[None]:
        """Allow only so many more of each."""
        self._max_calls = None if calls is None else self.calls + calls
        self._max_tokens = None if tokens is None else self.tokens + tokens
        try:
            yield
        finally:
            self._max_calls = self._max_tokens = None

    def admit(self) -> int:
        """Count a call before it is made, so that parallel ones cannot pass the limit. Returns its number."""
        with self._lock:
            for used, limit in ((self.calls, self._max_calls), (self.tokens, self._max_tokens)):
                if limit is not None and used >= limit:
                    raise BudgetSpent("the budget is spent")
            self.calls += 1
            return self.calls

    def charge(self, input_tokens: int | None, output_tokens: int | None) -> None:
        with self._lock:
            if self._max_tokens is not None and input_tokens is None and output_tokens is None:
                raise UsageError(
                    "the model reports no tokens, so max_tokens cannot stop it: return a Reply with "
                    "input_tokens and output_tokens, or use max_calls"
                )
            self.tokens += (input_tokens or 0) + (output_tokens or 0)
