"""A sample that is identified and typed, but not yet split into steps."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from dotstore.errors import ReadError
from dotstore.hooks.reader import Reader
from dotstore.model.annotation import Annotation
from dotstore.model.clean import clean_text
from dotstore.model.columns import Columns
from dotstore.model.graph import Node, optional
from dotstore.model.trace import Trace
from dotstore.reading.fields import coerce
from dotstore.reading.options import Limits, past_limit
from dotstore.splitting.think import split_answer, split_reasoning, unwrap_answer


class Draft(NamedTuple):
    """Cheap to make and to pickle, so that ingest can drop duplicates first and split the rest in workers."""

    key: str
    #: These and `steps` are clean already.
    fields: Mapping[str, Any]
    meta: Mapping[str, Any]
    #: Only when the record carried one, as an export does.
    digest: str | None = None
    annotations: tuple[Annotation, ...] = ()
    #: Characters of text, for batching.
    size: int = 0
    format: str | None = None
    reader_version: str | None = None
    reply: str | None = None
    reasoning: str | None = None
    steps: tuple[str, ...] | None = None
    graph: Trace | None = None

    def build(self, readers: Sequence[Reader], limits: Limits) -> Trace:
        try:
            trace = (
                self._from_graph(self.graph, self.fields) if self.graph else self._from_text(readers, limits)
            )
        except ValueError as error:
            raise ReadError(str(error)) from error
        if len(trace.nodes) > limits.nodes:
            raise ReadError(past_limit(limits, "nodes"))
        return trace

    def _from_graph(self, graph: Trace, fields: Mapping[str, Any]) -> Trace:
        origin = graph if graph.format else self
        return graph._with(
            **fields,
            meta={**graph.meta, **self.meta},
            format=origin.format,
            reader_version=origin.reader_version,
            digest=self.digest,
            annotations=self.annotations,
        )

    def _from_text(self, readers: Sequence[Reader], limits: Limits) -> Trace:
        if self.steps is not None:
            return self._chain(self.reply, "thinking", text=self.steps)
        text, answer, source = self._parts()
        for candidate in dict.fromkeys(filter(None, (text, answer))):
            if graph := _graph_in(candidate, readers):
                said = {"answer": answer} if answer and answer != text and candidate == text else {}
                return self._from_graph(graph, {**said, **self.fields, "reasoning_from": None})
        from dotstore.splitting.steps import step_columns  # Its patterns take a while to compile.

        starts, steps = step_columns(clean_text(text))
        if len(steps) > limits.nodes:
            raise ReadError(past_limit(limits, "nodes"))
        return self._chain(answer, source, text=steps, char_start=starts)

    def _parts(self) -> tuple[str, str | None, str]:
        """The text to split into steps, the answer, and where that text came from."""
        tagged, answer = split_reasoning(self.reply) if self.reply else (None, None)
        if self.reasoning:
            apart, rest = split_reasoning(self.reasoning)
            if apart is None:
                apart, rest = rest, None
            elif rest and answer and rest != answer:  # The tags are part of what it thought.
                apart, rest = self.reasoning.strip(), None
            if apart:
                return _merged(apart, tagged), answer or rest, "thinking"
        if tagged:
            return tagged, answer, "thinking"
        working, marked = split_answer(answer or "")
        if marked and working.strip():
            return working.strip(), unwrap_answer(marked), self._reply_source()
        return answer or "", answer, self._reply_source()

    def _reply_source(self) -> str:
        return "hidden" if self.fields.get("reasoning_tokens") else "reply"

    def _chain(self, answer: str | None, source: str, **columns: Sequence[Any]) -> Trace:
        """The steps are clean already, which spares a check of each."""
        return _empty_chain(self.format, self.reader_version)._with(
            **{"answer": optional(clean_text, answer, "answer"), "reasoning_from": source, **self.fields},
            nodes=Columns(Node, id=range(1, len(columns["text"]) + 1), **columns),
            meta=self.meta,
            annotations=self.annotations,
            results={},
            step_types={},
        )


@lru_cache(maxsize=64)
def _empty_chain(format: str | None, reader_version: str | None) -> Trace:
    return Trace(kind="chain", format=format, reader_version=reader_version)


def _merged(apart: str, tagged: str | None) -> str:
    """Some servers give the reasoning in its own field and leave it in the reply too."""
    if not tagged:
        return apart
    bare_apart, bare_tagged = "".join(apart.split()), "".join(tagged.split())
    if bare_tagged in bare_apart:
        return apart
    return tagged if bare_apart in bare_tagged else f"{apart}\n\n{tagged}"


def _graph_in(text: str, readers: Sequence[Reader]) -> Trace | None:
    for reader in readers:
        if reader.from_text is None:
            continue
        try:
            graph = reader.from_text(text)
        except Exception as error:
            raise ReadError(reader_fault(reader, error)) from error
        if graph is not None:
            return graph._with(format=reader.name, reader_version=reader.version)
    return None


def reader_fault(reader: Reader, error: BaseException) -> str:
    """The cause of a reject, in one line, for whatever a reader raised."""
    if isinstance(error, ReadError):
        return " ".join(str(error).split()) or f"the {reader.name} reader refused it"
    detail = " ".join(str(error).split())[:200]
    return f"the {reader.name} reader cannot read it ({type(error).__name__}: {detail})"


def trace_from_text(text: str, readers: Sequence[Reader], problem: str | None) -> Trace:
    """The trace that a text file with this completion would give."""
    fields = {"problem": typed} if (typed := coerce("problem", problem)) else {}
    draft = Draft("", fields, {}, format="text", reader_version="1", reply=text.replace("\r\n", "\n"))
    return draft.build(readers, Limits())
