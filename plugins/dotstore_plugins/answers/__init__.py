"""Find the answer in a reply, and compare answers. Every verdict is None where there is no telling."""

from dotstore_plugins.answers.algebra import algebra_within
from dotstore_plugins.answers.choices import options_of
from dotstore_plugins.answers.comparing import same_answer
from dotstore_plugins.answers.finding import FoundAnswer, find_answer, stated_answer, trace_answer
from dotstore_plugins.answers.grading import is_correct, judge, reference_answers
from dotstore_plugins.answers.keys import answer_key

__all__ = [
    "FoundAnswer",
    "algebra_within",
    "answer_key",
    "find_answer",
    "is_correct",
    "judge",
    "options_of",
    "reference_answers",
    "same_answer",
    "stated_answer",
    "trace_answer",
]
