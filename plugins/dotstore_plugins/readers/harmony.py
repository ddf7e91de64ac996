"""A text file in the Harmony format of gpt-oss."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dotstore import Reader, ReadError, Record, Sample, split_messages
from dotstore_plugins.readers.turns import episode_samples


def _has_channels(text: Any) -> bool:
    return isinstance(text, str) and any("channel" in message for message in split_messages(text))


def read(record: Record) -> Iterator[Sample]:
    text = record.value
    if isinstance(text, str) and not _has_channels(text):
        text = f"<|start|>{text}"  # With --reader, the text may begin inside its first header.
    if not _has_channels(text):
        raise ReadError("this is not Harmony text: it has no <|message|>")
    for sample in episode_samples(split_messages(text), {}, {}):
        # A turn's reasoning identifies it, as it does in released stores.
        yield replace(sample, record_id=None) if sample.reasoning else sample


READERS = [
    Reader(
        "harmony",
        "2",
        read,
        recognises=lambda record: _has_channels(record.value),
        description="Harmony text with analysis and final channels",
        priority=20,
        keys=(),
    )
]
