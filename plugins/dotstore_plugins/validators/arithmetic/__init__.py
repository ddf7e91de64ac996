"""Steps whose arithmetic is false."""

from collections.abc import Iterator

from dotstore import Result, Trace, Validator


def check_arithmetic(trace: Trace) -> Iterator[Result]:
    # Compiling the patterns takes longer than all of plugin discovery.
    from dotstore_plugins.validators.arithmetic.slips import results

    return results(trace)


VALIDATOR = Validator(
    "arithmetic",
    "1",
    check_arithmetic,
    description="Equations and inequalities that a step asserts and are false",
)
