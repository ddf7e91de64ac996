"""A completion saved as plain text."""

from collections.abc import Iterable

from dotstore import Reader, ReadError, Record, Sample, split_messages
from dotstore_plugins.readers.turns import episode_samples


def read(record: Record) -> Iterable[Sample]:
    if not isinstance(record.value, str):
        raise ReadError("this is structured data, not plain text")
    messages = split_messages(record.value)
    if any(message["role"] == "assistant" and message["content"] for message in messages):
        return episode_samples(messages, {}, {})
    return [Sample(reply=record.value.strip())]


READERS = [
    Reader(
        "text",
        "2",
        read,
        recognises=lambda record: isinstance(record.value, str),
        description="Plain chain-of-thought text, with or without think tags",
        priority=-30,
        keys=(),
    )
]
