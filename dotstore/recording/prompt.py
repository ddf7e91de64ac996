"""The seam between an operation and a model."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from dotstore.errors import UsageError
from dotstore.recording import run_log
from dotstore.recording.calls import Model


@dataclass(frozen=True)
class Prompt:
    """A function for any operation: `parser(model(prompter(...)))`, with the call recorded and budgeted.

    `prompter` takes what the operation passes: a state, the states to merge, or a state and its feedback.
    """

    model: Model = field(repr=False)
    prompter: Callable[..., Any]
    parser: Callable[[str], Any] | None = None

    def __call__(self, *given: Any) -> Any:
        running = run_log.current.get()
        if running is None:
            raise UsageError(
                "a Prompt runs only as part of an operation: elsewhere, use run.ask(model, prompt)"
            )
        text = running.ask(self.model, self.prompter(*given)).text
        return text if self.parser is None else self.parser(text)
