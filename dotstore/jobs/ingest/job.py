"""One ingest's instructions."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from dotstore.model.clean import clean_json
from dotstore.model.identity import sha256_of
from dotstore.pipeline.config import PluginConfig
from dotstore.reading.options import ReadOptions


@dataclass(frozen=True)
class Job:
    config: PluginConfig
    reading: ReadOptions
    replace: bool = False
    restore: bool = False
    strict: bool = False
    dry_run: bool = False
    #: Files are still being written, so an unfinished last line is waited for.
    patient: bool = False
    ingest_id: int | None = None

    @cached_property
    def flags(self) -> dict[str, Any]:
        """The flags that shape a file's traces. A file read before with other ones is skipped."""
        return {k: v for k, v in clean_json(asdict(self.reading)).items() if v and k != "limits"}

    @cached_property
    def leniency(self) -> str:
        """A hash of what else decides whether a record is taken. When it changes, refused ones are tried again."""
        readers = [reader.name for reader in self.config.registry.readers]
        return sha256_of([self.strict, asdict(self.reading.limits), readers])[:16]
