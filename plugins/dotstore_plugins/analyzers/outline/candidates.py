"""The steps at which a chain reaches an answer, or changes it, and the values that they put forward."""

from dataclasses import dataclass

import numpy as np

from dotstore import Trace
from dotstore_plugins.analyzers.outline.chains import Chains, of_leads
from dotstore_plugins.analyzers.outline.cues import CODES
from dotstore_plugins.analyzers.outline.naming import declared_value, has_words, is_same, quoted
from dotstore_plugins.analyzers.outline.network import Predictions
from dotstore_plugins.analyzers.outline.timeline import Flags
from dotstore_plugins.analyzers.outline.values import LETTER, QUANTITY, VERDICT

#: The first answer is placed where its chance within this many steps is highest, and is there at all if its
#: chance in the whole trace is this high.
_NEAR, _LIKELY_ANSWERED = 2, 0.4
#: A later step changes the answer if its value differs and the change is this likely. One that says "the
#: answer is" need only be this likely to give an answer, as must one that goes back to the final answer.
_LIKELY_CHANGE, _LIKELY_ASSERTED = 0.3, 0.3
#: A first answer that has no name stands before one that has only if its place is this likely.
_LIKELY_FIRST = 0.3
_UNDETERMINED = {CODES["unknowable"]: "cannot be determined", CODES["impossible"]: "impossible"}
#: A new value is compared with the final answer and this many before it, so that time stays linear.
_REMEMBERED = 4
#: A final answer in words that the model did not see coming back is looked for in this many last steps.
_ENDING = 10


@dataclass(frozen=True, slots=True)
class Reached:
    #: Counted from 0 in its trace.
    step: int
    #: Spelt the same wherever a trace reaches it. Where it has no name, these are the step's own words.
    value: str
    is_named: bool


class CandidateFinder:
    """The model says where answers are given. Only those few steps are then read one by one."""

    def __init__(self, chains: Chains, predictions: Predictions, is_answered: Flags) -> None:
        """`is_answered` says of each trace whether it has a final answer in short form."""
        line, mentions = chains.line, chains.steps.mentions
        self._chains = chains
        self._declares = np.zeros(len(line.steps), dtype=np.bool_)
        self._declares[chains.steps.tokens.steps[chains.steps.cues == CODES["answer is"]]] = True
        ends_on = (chains.final_kinds * is_answered).take(line.owners)
        self._has_final = _final_steps(chains) & (ends_on > 0)
        kinds = of_leads(mentions, mentions.kinds * ~mentions.is_weak)
        is_stated = of_leads(mentions, mentions.is_stated)
        # A bare number or letter passes for an answer only where the trace ends on one, and its step is not
        # just recalling it or planning.
        refers = np.logical_or.reduce([chains.types[name] for name in ("RET", "DEF", "EXP", "PLN")])
        self._has_value = (kinds > 0) & (kinds == ends_on) & (is_stated | ~refers)
        self._has_value &= ~of_leads(mentions, mentions.is_operand)
        self._has_value &= ~(of_leads(mentions, chains.is_final) & (line.until(self._has_final) <= _NEAR))
        # "This case is impossible" is no answer.
        is_unknowable = of_leads(mentions, chains.steps.cues.take(mentions.last) == CODES["unknowable"])
        is_verdict = is_stated | (~self._declares & (is_unknowable | chains.types["SYN"]))
        self._has_value |= (kinds == VERDICT) & is_verdict
        self._has_value |= (kinds == LETTER) & is_stated & chains.has_options.take(line.owners)

        chances = predictions.first
        around = line.neighbours(chances, _NEAR).sum(axis=0)
        firsts = line.best(around + chances / 4)
        self._is_sure: list[bool] = (around.take(firsts) >= _LIKELY_FIRST).tolist()
        is_asserted = (predictions.asserts >= _LIKELY_ASSERTED) & (
            self._declares | is_stated | self._has_final
        )
        has_any = np.add.reduceat(predictions.first, line.starts) >= _LIKELY_ANSWERED
        has_any |= np.logical_or.reduceat(self._has_final | (is_asserted & self._declares), line.starts)
        self._firsts: list[int] = np.where(has_any, firsts, -1).tolist()

        is_later = line.steps > firsts.take(line.owners)
        self._later = self._by_trace(is_later & (is_asserted | (predictions.changes >= _LIKELY_CHANGE)))
        self._finals = self._by_trace(self._has_final)

    def _by_trace(self, flags: Flags) -> list[list[int]]:
        line, steps = self._chains.line, np.flatnonzero(flags)
        starts, stops = (np.searchsorted(steps, ends).tolist() for ends in (line.starts, line.stops))
        listed = steps.tolist()
        return [listed[start:stop] for start, stop in zip(starts, stops, strict=True)]

    def in_trace(self, index: int, trace: Trace, final_answer: str | None) -> list[Reached]:
        first, start = self._firsts[index], int(self._chains.line.starts[index])
        if first < 0:
            return []
        texts = trace.texts
        in_words = final_answer if not self._chains.final_kinds[index] else None
        spellings = {final_answer: final_answer} if final_answer else {}
        reached: list[Reached] = []

        def reach(step: int) -> None:
            text = texts[step - start]
            value = (
                final_answer if self._has_final[step] else self._value(step, text, trace.problem, in_words)
            )
            if value is None:
                return
            if value not in spellings:
                known = dict.fromkeys([final_answer, *(each.value for each in reached[-_REMEMBERED:])])
                same = (other for other in known if other and _is_same(value, other, trace.problem))
                spellings[value] = next(same, value)
            if not reached or reached[-1].value != spellings[value]:
                reached.append(Reached(step - start, spellings[value], True))

        # The model is often a step or two off, where the value's own place is plain to see.
        nearby = [step for step in self._finals[index] if first - _NEAR <= step <= first]
        for step in (*nearby[:1], first, *self._later[index]):
            reach(step)
        if final_answer and not (reached and reached[-1].value == final_answer):
            since = start + reached[-1].step if reached else first
            returns = [step for step in self._finals[index] if step > since]
            if in_words:
                ending = range(max(since + 1, start + len(texts) - _ENDING), start + len(texts))
                returns = [step for step in ending if has_words(texts[step - start], in_words)]
            if returns:
                reached.append(Reached(returns[0] - start, final_answer, True))
        if not reached or (self._is_sure[index] and reached[0].step > first - start + _NEAR):
            reached.insert(0, Reached(first - start, quoted(texts[first - start]), False))
        return reached

    def _value(self, step: int, text: str, problem: str | None, in_words: str | None) -> str | None:
        """The value that a step puts forward, if it can be named. `in_words` is a final answer to look for."""
        if self._has_value[step]:
            return self._lead_value(step, text)
        if self._declares[step] and (declared := declared_value(text, problem)):
            return declared
        return in_words if in_words and has_words(text, in_words) else None

    def _lead_value(self, step: int, text: str) -> str:
        steps = self._chains.steps
        tokens, lead = steps.tokens, steps.mentions.leads[step]
        first, last, offset = steps.mentions.first[lead], steps.mentions.last[lead], tokens.text_starts[step]
        if steps.mentions.kinds[lead] == VERDICT:
            return _UNDETERMINED[steps.cues[last]]
        spelt = text[tokens.starts[first] - offset : tokens.starts[last] + tokens.lengths[last] - offset]
        return quoted(spelt.replace("}{", "/").replace(" ", ""))


def _final_steps(chains: Chains) -> Flags:
    """The steps that reach the value that their trace ends on, and do not just mention it."""
    mentions, types = chains.steps.mentions, chains.types
    concludes = (types["SYN"] | types["DED"] | types["CAL"] | types["SUB"]).take(mentions.steps)
    is_number = mentions.kinds == QUANTITY
    is_new = is_number & ~chains.is_given & (mentions.is_result | (chains.is_lead & ~mentions.is_weak))
    # What the problem gives turns up long before it is concluded.
    is_worked_out = is_number & mentions.is_result & chains.is_lead & concludes
    is_verdict = (mentions.kinds == VERDICT) & ~mentions.is_weak
    found = np.zeros(len(chains.line.steps), dtype=np.bool_)
    reaches = chains.is_final & (chains.is_claim | is_new | is_worked_out | is_verdict) & ~mentions.is_operand
    found[mentions.steps[reaches]] = True
    reached: Flags = found & ~of_leads(mentions, mentions.is_stated & ~chains.is_final)
    return reached


def _is_same(a: str, b: str, problem: str | None) -> bool:
    return {a, b} <= set(_UNDETERMINED.values()) or is_same(a, b, problem)
