"""Write a run down as it happens: each event goes to memory and to the journal, from any thread."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from dotstore.errors import DotstoreError, StoreError, UsageError
from dotstore.model.clean import clean_json
from dotstore.model.trace import Trace
from dotstore.recording.calls import Meter, Model, Reply
from dotstore.recording.credentials import remember_environment, safe_json, safe_message
from dotstore.recording.destination import Destination
from dotstore.recording.events import TOKEN_FIELDS, Event, Replay
from dotstore.recording.fields import checked_fields
from dotstore.recording.journal import Journal

_REPORTED = (*TOKEN_FIELDS, "finish_reason", "model", "temperature")

#: The run_log of the operation whose function is running. None inside a model, whose call is already counted.
current: ContextVar[RunLog | None] = ContextVar("run_log", default=None)


class _Unclaimed(threading.local):
    """The numbers of this thread's calls that have not yet led to a thought, a score or a verdict."""

    def __init__(self) -> None:
        self.calls: list[int] = []


class RunLog:
    """The record of one run, from `start` to `finish`."""

    def __init__(self, store: Destination, fields: Mapping[str, Any]) -> None:
        remember_environment()
        self.replay = Replay()
        self.meter = Meter()
        self._store = store
        self._fields = checked_fields(fields)
        self._journal: Journal | None = None
        self._lock = threading.RLock()
        self._unclaimed = _Unclaimed()

    def start(self) -> None:
        if self.replay.fields:
            raise UsageError("a recorder records one run: call store.record() again")
        self._journal = Journal(self._store)
        self.set({"created_at": datetime.now(UTC), **self._fields})

    def _open_journal(self) -> Journal:
        if self._journal is None:
            raise UsageError("this run is not being recorded: use it inside `with store.record() as run:`")
        return self._journal

    def _write(self, event: Event) -> None:
        with self._lock:
            journal = self._open_journal()
            self.replay.apply(event)
            journal.append(event)

    def set(self, fields: Mapping[str, Any]) -> None:
        self._write({"fields": clean_json(checked_fields(fields))})

    def add(self, node: Mapping[str, Any], parents: Sequence[int], kind: str | None) -> int:
        with self._lock:
            id = len(self.replay.nodes) + 1
            self._write(
                {"thought": id, "node": node, "parents": [*parents], "kind": kind, "calls": self._claim()}
            )
        return id

    def update(self, id: int, **changes: Any) -> None:
        self._write({"update": id, "node": changes, "calls": self._claim()})

    def _claim(self) -> list[int]:
        calls, self._unclaimed.calls = self._unclaimed.calls, []
        return calls

    @contextmanager
    def operation(self) -> Iterator[None]:
        """The calls made inside belong to the thoughts that it makes or judges, and to no others."""
        self._open_journal()
        outer = self._claim()
        token = current.set(self)
        try:
            yield
        finally:
            current.reset(token)
            self._unclaimed.calls = outer

    def ask(self, model: Model, prompt: Any) -> Reply:
        self._open_journal()
        about = {"prompt": safe_json(prompt, "the prompt")}
        number = self.meter.admit()
        began = time.monotonic()
        token = current.set(None)
        try:
            given = model(prompt)
            reply = given if isinstance(given, Reply) else Reply(given)
            about["text"] = safe_json(reply.text, "the model's reply")
            about["reasoning"] = safe_json(reply.reasoning, "the model's reasoning")
            about |= checked_fields({name: getattr(reply, name) for name in _REPORTED})
        except BaseException as error:
            about["error"] = _described(error)
            raise
        finally:
            current.reset(token)
            about["seconds"] = round(time.monotonic() - began, 3)
            self._write({"call": number, "about": {k: v for k, v in sorted(about.items()) if v is not None}})
            self._unclaimed.calls.append(number)
        self.meter.charge(reply.input_tokens, reply.output_tokens)
        return reply

    def trace(self) -> Trace:
        with self._lock:
            return self.replay.trace()

    def finish(self, error: BaseException | None) -> int:
        """Store the run and return its id. Whatever goes wrong on the way, the journal stays."""
        journal = self._open_journal()
        meta = {"ended_at": datetime.now(UTC).isoformat()} | ({"error": _described(error)} if error else {})
        reason = "error" if error else self.replay.fields.get("finish_reason") or "stop"
        try:
            with self._lock, suppress(OSError):  # A full disk here need not be one at the server.
                self._write({"fields": {"finish_reason": reason, "meta": meta}, "end": True})
            self._journal = None
            trace_id = self._store.add(self.trace(), key=journal.key)
            journal.discard()
        except DotstoreError as failure:
            raise StoreError(
                f"the run was not stored ({failure}); it is safe in {journal.path}: run `dotstore recover`"
            ) from failure
        finally:
            journal.close()
        return trace_id


def _described(error: BaseException) -> str:
    try:
        message = safe_json(safe_message(str(error)), "an error")
    except Exception:  # An exception's own __str__ can fail.
        message = ""
    return f"{type(error).__name__}: {message}" if message else type(error).__name__
