"""Readers: from the records of a log to samples and traces."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from dotstore.model.tool_call import ToolCall
from dotstore.model.trace import Trace


@dataclass(frozen=True)
class Record:
    """One unit of a log, decoded: a JSON line, an item of an array, a table row, or a whole text file."""

    value: Any
    _: KW_ONLY
    #: Where it is, for messages: `line 12`, `record 3`.
    place: str = ""
    #: None for standard input.
    path: Path | None = None
    #: The value of the record before this one, for logs that keep running totals.
    previous: Any = None
    #: `beside("../config.json")` gives the values of a nearby file's records, or none if it is not there.
    beside: Callable[[str], Sequence[Any]] = field(default=lambda name: (), repr=False, compare=False)
    #: The document's other keys, when the record is an item of a list in it, such as `results`.
    parent: Mapping[str, Any] = field(default_factory=dict, repr=False)
    #: Field to column, for each `--map` that this record can supply. dotstore applies them after `read`.
    mapped: Mapping[str, str] = field(default_factory=dict, repr=False)
    #: Shared by the records of one file, for what is costly to work out again.
    cache: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)
    #: Tells the user something about this file, once however often it is said.
    warn: Callable[[str], None] = field(default=lambda message: None, repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class Sample:
    """One attempt as logged. dotstore finds its reasoning, splits that into steps and types its fields."""

    #: What the model said, think tags and all.
    reply: str | None = None
    #: The reply without a command that the reader made a tool call of. The steps and answer come from this.
    prose: str | None = None
    #: Reasoning that the log keeps apart from the reply.
    reasoning: str | None = None
    #: Steps that are already split.
    steps: Sequence[str] | None = None
    #: A declared graph, in place of any text.
    graph: Trace | None = None
    #: Values for the columns in `dotstore.FIELDS`, spelled as the log spells them.
    fields: Mapping[str, Any] = field(default_factory=dict)
    #: More of them, or corrections. They are stored like `fields`, but leave the digest as it is.
    added: Mapping[str, Any] = field(default_factory=dict)
    meta: Mapping[str, Any] = field(default_factory=dict)
    #: Calls that the log keeps apart from the text. Without any, dotstore takes those written in the reply.
    tool_calls: Sequence[ToolCall] = ()
    #: What the model was given, system prompt included, as messages of the Chat Completions API.
    messages: Sequence[Mapping[str, Any]] = ()
    #: The log's own id for this sample, which is part of its digest.
    record_id: str | None = None
    #: Field to column, where the reader had to guess. The receipt shows them.
    guessed: Mapping[str, str] = field(default_factory=dict)
    #: The log stops part-way through this sample, so `--follow` waits for the rest.
    unfinished: bool = False
    #: For the receipt, as `Record.warn`.
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Reader:
    """A log format. `read(record)` yields samples or traces, or raises `ReadError` to reject the record."""

    kind: ClassVar[str] = "reader"

    name: str
    version: str
    read: Callable[[Record], Iterable[Sample | Trace]]
    _: KW_ONLY
    #: Whether a record has this format, judged by its structure.
    recognises: Callable[[Record], bool]
    description: str = ""
    #: For speed: `recognises` is not asked about an object that has none of these keys.
    keys: tuple[str, ...] | None = None
    #: Readers are asked from the highest priority down. Catch-all readers are below 0.
    priority: int = 0
    #: Records make one whole: `read` gets a list, from the first recognised up to one of another format.
    whole_file: bool = False
    #: Whether a record only supports a log beside it, so that it is neither a trace nor a reject.
    companion: Callable[[Record], bool] | None = None
    #: Reads a graph from the text of a completion in any format, or returns None for other text.
    from_text: Callable[[str], Trace | None] | None = None
    #: Makes a reader from the name and the contents of a profile that the user passes.
    from_profile: "Callable[[str, Mapping[str, Any]], Reader] | None" = None
    #: Returns a record's value without its secrets. It is applied before reading or keeping the record.
    redact: Callable[[Any], Any] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "version", str(self.version))
        if isinstance(self.keys, str):
            object.__setattr__(self, "keys", (self.keys,))
