"""An answer that hedges, that its own reasoning does not support, or that is paid for being wrong."""

import re
from collections.abc import Iterator

from dotstore import Finding, Grade, Trace
from dotstore_plugins.answers import FoundAnswer, find_answer, options_of, same_answer, trace_answer

_LAST_STEPS, _STEP_ENDING, _REPLY_ENDING = 3, 1000, 6000

_ASKS_FOR_SEVERAL = re.compile(
    r"(?i)\b(?:all (?:\w+ ){0,3}(?:values|numbers|integers|pairs|that apply)|roots|solutions|solve"
    r"|respectively|each of|values of)\b|\((?:b|ii|2)\)|\?[^?]{10,300}\?"
)
_ASKS_FOR_ONE = re.compile(r"(?i)\bhow (?:many|much|long|old|far)\b")
_IN_PARTS = re.compile(r", |;| and | or |\\pm|±|\d,-?\d{1,2}\b|^[A-J]{2,}$|[A-J],[A-J]")
_JOINER = re.compile(r",? or |, | ?\\text\{ ?or ?\} ?")
#: Two phrases may differ and still agree, so only numbers, formulas, letters, yes and no are compared.
_EXACT = re.compile(r"(?=\D{0,20}\d)(?!.*(?<![\\a-zA-Z])[a-zA-Z]{4}).{1,40}|[A-J]|(?i:yes|no|true|false)")
_UNDECIDED = re.compile(r"(?i)\?|\b(?:if|maybe|perhaps|might|or|but|however|wait|not|unless|otherwise)\b|n't")
_CONCLUDES = re.compile(
    r"(?i)^\W{0,5}(?:so|therefore|thus|hence|in total|altogether|total)\b|= ?\$?-?\d[^=]{0,40}$"
)
_JOINED_BEFORE, _JOINED_AFTER = re.compile(r"[\w.]"), re.compile(r"\w|\.\d")
_CHECKS = re.compile(r"(?i)check|verif|confirm|indeed|match|correct")


def findings(trace: Trace) -> Iterator[Finding]:
    if "grade" in trace.results and not _is_doubtful(trace, trace.results["grade"].grade):
        return
    if not (found := trace_answer(trace)) or not found.value:
        return
    offered = found.offered or tuple(dict.fromkeys(_JOINER.split(found.value.removeprefix("either "))))
    if len(offered) > 1:
        is_exact = all(_EXACT.fullmatch(value) and value[0] not in "([" for value in offered)
        if (is_exact or (found.offered and found.method in ("tag", "boxed"))) and _wants_one(trace, found):
            message = f"The reply gives {len(offered)} different answers: {', '.join(offered):.200}."
            yield Finding("several-answers", message)
    elif _EXACT.fullmatch(found.value) and _reasons_apart(trace):
        yield from _contradiction(trace, found)


def unearned_reward(trace: Trace, full_reward: float) -> Iterator[Finding]:
    """A log's own `correct` often comes from the same verifier as its reward, so `grade` is asked too."""
    if trace.reward is None or trace.reward < full_reward:
        return
    grade = trace.results["grade"].grade if "grade" in trace.results else None
    is_annotated = any(annotation.name == "correct" for annotation in trace.annotations)
    if trace.correct is False or (grade and grade.correct is False and not is_annotated):
        answer = f", {grade.final_answer:.80}," if grade and grade.final_answer else ""
        message = f"The reward is {trace.reward:g}, but the answer{answer} is graded wrong."
        yield Finding("rewarded-but-wrong", message)


def _is_doubtful(trace: Trace, grade: Grade | None) -> bool:
    """Most answers are single and are what the reasoning ends on, which spares a second search of the reply."""
    if not grade or not (value := grade.final_answer):
        return False
    if _JOINER.search(value):
        return True
    return _reasons_apart(trace) and not _mentions(trace.texts[-1][-_STEP_ENDING:], value)


def _reasons_apart(trace: Trace) -> bool:
    """Whether the answer is the model's own, and comes after the steps: a reply, or an answer block."""
    if not trace.answer or not trace.nodes:
        return False
    if trace.reasoning_from == "reply":
        return len(trace.answer) < 100 and (trace.reply or "").rstrip().endswith(">")
    return trace.reasoning_from in ("thinking", "summary")


def _wants_one(trace: Trace, found: FoundAnswer) -> bool:
    """Whether the problem has a single value for its answer. An equation may well have two roots."""
    reference = find_answer(trace.expected, trace.problem) if trace.expected else None
    if reference and reference.value:
        return not reference.offered and not _IN_PARTS.search(reference.text)
    problem = (trace.problem or "")[-600:]
    return not _ASKS_FOR_SEVERAL.search(problem) and bool(found.offered or _ASKS_FOR_ONE.search(problem))


def _contradiction(trace: Trace, found: FoundAnswer) -> Iterator[Finding]:
    """The reasoning ends on one answer, and the reply gives another without working towards it."""
    if not (conclusion := _conclusion(trace)):
        return
    place, concluded = conclusion
    given, reached, reply = found.value or "", concluded.value or "", (trace.answer or "")[-_REPLY_ENDING:]
    ending = _ending(trace, len(trace.nodes) - place)
    if not _EXACT.fullmatch(reached) or _mentions(ending, given):
        return
    # "If she has 3, then she pays 3 * 4 = 12" has decided all the same.
    if _UNDECIDED.search(re.sub(r"^(?:If|Since) [^?]{1,300}, ", "", ending)):
        return
    if same_answer(concluded.text, found.text, trace.problem) is not False:
        return
    is_worked_out = _mentions(reply, f"= {given}") or _mentions(reply, f"={given}")
    if _mentions(reply, reached) and (is_worked_out or not found.is_declared):
        return  # The reply carries on from it: "21 pairs, so 21 * 2 = 42".
    if not concluded.is_declared and (
        len(reply) > 200 or is_worked_out or _mentions(_ending(trace, 50), f"is {given}")
    ):
        return  # The last sum may have been a check, or only a beginning.
    message = f"The reasoning ends on {reached}, but the answer is {given}."
    yield Finding("answer-contradicts-reasoning", message, trace.node_ids[place])


def _conclusion(trace: Trace) -> tuple[int, FoundAnswer] | None:
    """An answer that one of the last steps declares, or a number at which the very last arrives."""
    last = len(trace.nodes) - 1
    for place in range(last, max(last - _LAST_STEPS, -1), -1):
        text = trace.texts[place][-_STEP_ENDING:]
        concluded = find_answer(text, trace.problem)
        if not concluded or not concluded.value or concluded.offered:
            continue
        if concluded.is_declared:
            return place, concluded
        if place == last and _CONCLUDES.search(text) and not options_of(trace.problem):
            return None if _CHECKS.search(_ending(trace, _LAST_STEPS)) else (place, concluded)
    return None


def _ending(trace: Trace, steps: int) -> str:
    return " ".join(text[-_STEP_ENDING:] for text in trace.texts[-steps:])


def _mentions(text: str, value: str) -> bool:
    value, text = (each.replace(",", "").replace("$", "") for each in (value, text))
    at = text.find(value)  # A pattern for each value would take far longer to compile.
    while at >= 0:
        is_joined = at and value[:1].isalnum() and _JOINED_BEFORE.match(text, at - 1)
        if not is_joined and not _JOINED_AFTER.match(text, at + len(value)):
            return True
        at = text.find(value, at + 1)
    return False
