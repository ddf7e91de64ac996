"""Go through a trace's steps, and report each that asserts something false."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from decimal import Context
from fractions import Fraction
from itertools import accumulate

from dotstore import Finding, Metric, Result, Status, Trace
from dotstore_plugins.validators.arithmetic.context import Surroundings
from dotstore_plugins.validators.arithmetic.notation import carry_on
from dotstore_plugins.validators.arithmetic.relations import Claim, check
from dotstore_plugins.validators.names import namer

_SPOKEN = re.compile(r"is (?=[-$\\\d]|equal to)(?:(?<=[\d%)}$] is )|(?<=[\d)}$], which is ))")
_SIGNS = ("=", "<", ">", "≤", "≥", "＝", "\\le", "\\ge", "\\lt", "\\gt", "quals ")
_FENCE = re.compile(r"```(\w{0,20})")
_NOT_CODE = ("math", "latex", "tex")


def results(trace: Trace) -> Iterator[Result]:
    around, texts = Surroundings(trace), trace.texts
    checked = 0
    slips: dict[int, Claim] = {}
    corrections: dict[int, int] = {}
    #: The steps whose slips have a given left side, and are not yet put right.
    standing: dict[str, list[int]] = {}
    for index in _candidates(trace):
        text = around.step(index)
        previous = around.neighbour(index - 1) if "=" in text[:3] or "=" in texts[index - 1] else ""
        text = carry_on(previous, text) if previous else text
        true, false = check(text, previous)
        claim = next((each for each in false if around.asserts(each, index, text)), None)
        checked += len(true) + bool(claim)
        if standing:
            for left in true:
                corrections |= dict.fromkeys(standing.pop(left.replace(" ", ""), ()), index)
        if claim:
            slips[index] = claim
            if (later := around.second_thought(claim, index, text)) is not None:
                corrections[index] = later
            elif trace.kind == "chain" and not claim.given:
                standing.setdefault(claim.left.replace(" ", ""), []).append(index)
    yield Metric("checked_equations", checked)
    if slips:
        yield from _findings(trace, slips, corrections)


def _candidates(trace: Trace) -> list[int]:
    """The steps that may hold a relation. Most hold none, so the search is over all of them at once."""
    texts = trace.texts
    whole = "\n".join(texts)
    found: set[int] = set()
    for sign in _SIGNS:
        if sign[0] in whole and sign in whole:
            found.update(index for index, text in enumerate(texts) if sign in text)
    if places := [match.start() for match in _SPOKEN.finditer(whole)]:
        ends = list(accumulate(len(text) + 1 for text in texts))
        found.update(bisect_right(ends, place) for place in places)
    if found and "`" in whole:
        found -= _in_code(texts, is_chain=trace.kind == "chain")
    if found and trace.kind == "graph":
        found -= {index for index, node in enumerate(trace.nodes) if node.role == "problem"}
    return sorted(found)


def _in_code(texts: Sequence[str], is_chain: bool) -> set[int]:
    """The steps that touch a fenced block of code."""
    touching: set[int] = set()
    language: str | None = None
    for index, text in enumerate(texts):
        languages = [language if is_chain else None]
        for fence in _FENCE.finditer(text):
            languages.append(fence[1] if languages[-1] is None else None)
        language = languages[-1]
        if any(name is not None and name not in _NOT_CODE for name in languages):
            touching.add(index)
    return touching


def _findings(trace: Trace, slips: dict[int, Claim], corrections: dict[int, int]) -> Iterator[Result]:
    name, ids = namer(trace), trace.node_ids
    approvals = {status.node_id: status.by_node for status in trace.statuses if status.mark == "validated"}
    for index, claim in slips.items():
        node, message = ids[index], _message(claim)
        if index in corrections:
            later = corrections[index]
            message += (
                " The same step corrects it." if later == index else f" Step {name(ids[later])} corrects it."
            )
        if node in approvals:
            critic = approvals[node]
            message += (
                " Yet it was validated." if critic is None else f" Yet critic {name(critic)} validated it."
            )
        yield Finding("wrong-arithmetic", message, node, "info" if index in corrections else "warning")
        yield Status(node, "invalidated")


def _message(claim: Claim) -> str:
    left, right = (" ".join(side.split()) for side in (claim.left, claim.right))
    as_decimal = "." in left + right or bool(claim.value.slack or claim.claimed.slack)
    value, claimed = (
        _written(claim.value.exact, as_decimal, left),
        _written(claim.claimed.exact, as_decimal, right),
    )
    if claim.sign in "<>≤≥":
        return f"{left} {claim.sign} {right} is false: the left side is {value} and the right is {claimed}."
    if value == claimed:
        return f"{left} differs from {right} by {_written(abs(claim.value.exact - claim.claimed.exact), True, '')}."
    if right.endswith("%") and ("%" in left or "100" not in left):
        value = _written(claim.value.exact * 100, True, left) + "%"
    if "=" in right:
        right = f"{claimed} as in {right}"
    elif sum(term.kind == "number" for term in claim.right_terms) > 1:
        right += f", which is {claimed}"
    return f"{f'Given {claim.given}, ' if claim.given else ''}{left} is {value}, not {right}."


def _written(value: Fraction, as_decimal: bool, side: str) -> str:
    if value.denominator == 1 and abs(value) < 10**30:
        return str(value)
    decimal = Context(prec=8).divide(value.numerator, value.denominator).normalize()
    digits = format(decimal, "f" if -7 < decimal.adjusted() < 15 else "e")
    if decimal == value:
        return digits
    is_fraction = not as_decimal and value.denominator < 10**6 and str(value) != side
    return f"{value} (about {digits})" if is_fraction else f"about {digits}"
