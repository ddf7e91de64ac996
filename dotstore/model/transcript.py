"""A model call's words, exactly as its log has them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Transcript(NamedTuple):
    #: The text that the steps were split from. None if they came split, or are a graph's.
    reasoning: str | None = None
    #: The completion, think tags and all.
    reply: str | None = None
    #: What the model was given, as messages of the Chat Completions API.
    messages: Sequence[Mapping[str, Any]] = ()
