"""Cut the checks that a model went on with after it had its final answer."""

import re

from dotstore import Candidate, Segment, Trace
from dotstore_plugins.answers import same_answer

_DOUBT = re.compile(r"(?i)[?？]|^\W*(?:wait|hmm|but)\b|\b(?:however|though|while|doesn.t|not sure)\b")


def trimmed(trace: Trace) -> str | None:
    """The reasoning without the checks that follow its kept attempt, or None if that is not safe.

    It is safe if the attempt ends by stating the final answer, nothing later put another forward, and only checks
    and a conclusion follow.
    """
    outline = trace.results.get("outline")
    if outline is None or trace.final_answer is None:
        return None
    kept = [index for index, segment in enumerate(outline.segments) if segment.outcome == "kept"]
    if not kept:
        return None
    attempt, *later = outline.segments[kept[-1] :]
    ending = [later.pop()] if later and later[-1].kind == "conclusion" else []
    if not later or any(segment.kind != "check" for segment in later):
        return None
    reached = [candidate for candidate in outline.candidates if candidate.node_id <= attempt.last]
    standing = outline.candidates[len(reached) - 1 :] if reached else ()
    if not standing or not all(same_answer(x.value, trace.final_answer, trace.problem) for x in standing):
        return None
    if not _ends_on(trace, attempt, standing[0]):
        return None
    text, starts = trace.reasoning, _starts(trace)
    return "\n\n".join([text[: starts[later[0].first]].rstrip(), *(text[starts[x.first] :] for x in ending)])


def _ends_on(trace: Trace, attempt: Segment, answer: Candidate) -> bool:
    """An attempt that trails off into a doubt would be left with that doubt unanswered."""
    last = trace.texts[trace.node_ids.index(attempt.last)]
    names_it = re.search(rf"(?i)(?<![\w.]){re.escape(answer.value)}(?!\w)", last)
    return bool(answer.node_id == attempt.last or names_it) and not _DOUBT.search(last)


def _starts(trace: Trace) -> dict[int, int]:
    """Where each step begins in the reasoning, also for steps that came split and have no offset."""
    text, starts, end = trace.reasoning, {}, 0
    for node in trace.nodes:
        starts[node.id] = text.index(node.text, end) if node.char_start is None else node.char_start
        end = starts[node.id] + len(node.text)
    return starts
