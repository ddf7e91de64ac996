"""What recording needs of a store."""

from pathlib import Path
from typing import Protocol

from dotstore.model.trace import Trace


class Destination(Protocol):
    @property
    def url(self) -> str: ...

    @property
    def path(self) -> Path | None: ...

    def add(self, trace: Trace, *, key: str | None = None) -> int: ...
