"""Find each trace's final answer and, where there is a reference, say whether it is right."""

from collections.abc import Sequence

from dotstore import Analyzer, Grade, Trace, UsageError, hookimpl


def grade(traces: Sequence[Trace], symbolic: bool = False, seconds: float = 5.0) -> list[list[Grade]]:
    from dotstore_plugins import answers  # Late, as its many patterns would slow every command's start.

    if not 0 < seconds <= 3600:
        raise UsageError(f"grade.seconds must be above 0 and at most 3600, not {seconds!r}")
    algebra = answers.algebra_within(seconds) if symbolic else None

    def grades_of(trace: Trace) -> list[Grade]:
        found = answers.trace_answer(trace)
        if not found or not (found.value or trace.expected):
            return [Grade(None)] if trace.expected else []
        correct, method = None, found.method
        if trace.expected:
            correct, compared_as = answers.judge(found, trace.expected, trace.problem, algebra)
            method += f"/{compared_as}"
        key = answers.answer_key(found.text, trace.problem) if found.value else None
        return [Grade(correct, found.value, method, key)]

    return list(map(grades_of, traces))


@hookimpl
def dotstore_analyzers() -> list[Analyzer]:
    return [
        Analyzer(
            "grade",
            version="1",
            run=grade,
            description="The final answer, and whether it matches the reference",
            options={"symbolic": False, "seconds": 5.0},
            batch=True,
        )
    ]
