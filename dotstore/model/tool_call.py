"""A call that a model made to a tool."""

from dataclasses import dataclass
from typing import Any

from dotstore.model.clean import clean_boolean, clean_json, clean_text
from dotstore.model.graph import optional


@dataclass(frozen=True, slots=True)
class ToolCall:
    """Making one cleans it for storage, or raises `ValueError`."""

    name: str
    #: Any JSON value.
    arguments: Any = None
    result: str | None = None
    #: None where nothing tells.
    is_error: bool | None = None
    call_id: str | None = None
    #: The run of a sub-agent that this call started.
    episode: str | None = None

    def __post_init__(self) -> None:
        for name, value in {
            "name": clean_text(self.name, "a tool's name"),
            "arguments": clean_json(self.arguments),
            "result": optional(clean_text, self.result, "a tool's result"),
            "is_error": optional(clean_boolean, self.is_error, "a tool call's is_error"),
            "call_id": optional(clean_text, self.call_id, "a tool call's id"),
            "episode": optional(clean_text, self.episode, "a tool call's episode"),
        }.items():
            object.__setattr__(self, name, value)
