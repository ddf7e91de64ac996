"""When a chain first reached its final answer, and how long it went on, from its outline's candidates."""

import re
from collections.abc import Iterator

from dotstore import Metric, Results, Trace

#: So few steps after the answer are no further reasoning, if each of them only states it.
_CLOSING_STEPS = 2
#: A candidate of more words than this is a step's own sentence, which is looked for in so much of the reply's ends.
_SHORT_ANSWER, _READ = 3, 3000
_WORD = re.compile(r"[a-z]{4,}|\d+|[^\W\x00-\x7f]")


def answer_metrics(trace: Trace) -> Iterator[Metric]:
    outline = trace.results.get("outline")
    if not outline or not outline.candidates:
        return
    grade = trace.results["grade"].grade if "grade" in trace.results else None
    final, values = (
        grade.final_answer if grade else None,
        [candidate.value for candidate in outline.candidates],
    )
    if final not in values:
        if not _is_replied(trace, values[-1], final):
            return
        final = values[-1]
    node_id = next(candidate.node_id for candidate in outline.candidates if candidate.value == final)
    later = len(trace.nodes) - 1 - trace.node_ids.index(node_id)
    yield Metric("first_answer_step", node_id)
    yield Metric(
        "after_answer_share", 0 if _only_concludes(trace, outline, later) else later / len(trace.nodes)
    )


def _is_replied(trace: Trace, value: str, final_answer: str | None) -> bool:
    """Whether the answer that the reasoning ended on is the reply's, if there is a reply."""
    if not trace.answer:
        return True
    if final_answer and len(value.split()) <= _SHORT_ANSWER:
        return False
    reply = (trace.answer[:_READ] + trace.answer[_READ:][-_READ:]).lower()
    words = _WORD.findall(value.lower()) or [value]
    return 2 * sum(word in reply for word in words) >= len(words)


def _only_concludes(trace: Trace, outline: Results, later: int) -> bool:
    """Whether the last `later` steps do no more than present the answer."""
    from dotstore_plugins.answers import stated_answer

    start = len(trace.nodes) - later
    if any(trace.step_types.get(node_id) in ("VER", "BCK") for node_id in trace.node_ids[start:]):
        return False
    if any(
        last.kind == "conclusion" and trace.node_ids.index(last.first) <= start
        for last in outline.segments[-1:]
    ):
        return True
    return later <= _CLOSING_STEPS and all(stated_answer(text, trace.problem) for text in trace.texts[start:])
