"""Give each result of a run to the call that it answers."""

from collections import defaultdict, deque
from dataclasses import replace
from typing import Any

from dotstore import ToolCall
from dotstore_plugins.readers.json_access import decoded
from dotstore_plugins.readers.tool_calls import ToolResult, output_text
from dotstore_plugins.readers.tool_output import without_images

#: A turn's list of calls, which is changed in place, and an index in it.
_Slot = tuple[list[ToolCall], int]


class OpenCalls:
    """A result that names its call finds it in any turn. Others answer the latest turn, by name or in order."""

    def __init__(self) -> None:
        self._by_id: dict[str, _Slot] = {}
        self._latest: list[ToolCall] = []
        #: The indexes of the latest turn's calls, by the tool's name, and all of them under None.
        self._queues: dict[str | None, deque[int]] = defaultdict(deque)

    def add(self, calls: list[ToolCall], start: int = 0) -> None:
        """Note a turn's calls from `start` on. The earlier ones were noted before."""
        if calls is not self._latest:
            self._latest, self._queues = calls, defaultdict(deque)
        for index in range(start, len(calls)):
            call = calls[index]
            if call.call_id is not None:
                self._by_id[call.call_id] = calls, index
            self._queues[None].append(index)
            self._queues[call.name].append(index)

    @property
    def is_waiting(self) -> bool:
        return self._next(None) is not None

    def knows(self, result: ToolResult) -> bool:
        return result.call_id in self._by_id or (
            result.name is not None and self._next(result.name) is not None
        )

    def answer(self, result: ToolResult, episode: Any = None) -> None:
        """A log may tell a result twice, and the second telling adds only what the first left out."""
        for part in self._parts(result):
            if slot := self._slot(part):
                calls, index = slot
                call = calls[index]
                calls[index] = replace(
                    call,
                    result=call.result or without_images(part.text),
                    is_error=part.is_error if call.is_error is None else call.is_error,
                    episode=call.episode if episode is None else str(episode),
                )

    def _parts(self, result: ToolResult) -> list[ToolResult]:
        """Some data sets answer all of a turn's calls with one list."""
        if result.call_id or result.name or not 1 < len(self._latest) == len(self._queues[None]):
            return [result]
        items = decoded(result.text)
        if (
            not isinstance(items, list)
            or len(items) != len(self._latest)
            or self._latest[0].result is not None
        ):
            return [result]
        return [result._replace(text=output_text(item)) for item in items]

    def _slot(self, result: ToolResult) -> _Slot | None:
        named = self._by_id.get(result.call_id or "")
        if named and named[0][named[1]].result is None:
            return named
        index = self._next(result.name if result.name in self._queues else None)
        # Some servers give every call the same id, and some logs give ids only to results.
        if index is not None and (
            not result.call_id or self._latest[index].call_id in (None, result.call_id)
        ):
            return self._latest, index
        return named

    def _next(self, name: str | None) -> int | None:
        queue = self._queues.get(name)
        while queue and self._latest[queue[0]].result is not None:
            queue.popleft()
        return queue[0] if queue else None
