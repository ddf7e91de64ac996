"""`--map`, applied on top of whatever a reader found."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from dotstore.errors import ReadError
from dotstore.hooks.reader import Record, Sample
from dotstore.model.trace import FIELDS
from dotstore.reading.options import TEXT_FIELDS
from dotstore.reading.selector import MISSING, Selector
from dotstore.splitting.think import split_reasoning

_OUTCOME = ("correct", "reward", "finish_reason", "output_tokens", "reasoning_tokens")


class Maps:
    def __init__(self, expressions: Mapping[str, str]) -> None:
        self._selectors = {name: Selector(text) for name, text in expressions.items()}
        self._matched: set[str] = set()

    def _flag(self, name: str) -> str:
        return f"--map {name}={self._selectors[name].text}"

    def columns(self, value: Any, parent: Mapping[str, Any]) -> dict[str, str]:
        """Field to column, for each map that a record can supply."""
        if not self._selectors:
            return {}
        scope = _scope(value, parent)
        return {
            name: selector.column_in(scope) or selector.text
            for name, selector in self._selectors.items()
            if selector.find(scope) is not MISSING
        }

    def unmatched(self) -> list[str]:
        """The flags that found nothing in any record."""
        return [self._flag(name) for name in self._selectors if name not in self._matched]

    def require_text(self, record: Record) -> None:
        """Refuse to guess at a row's text when the user has said where it is."""
        if not self._selectors or not isinstance(record.value, dict):
            return
        wanted = [name for name in TEXT_FIELDS if name in self._selectors]
        if wanted and record.mapped.keys().isdisjoint(wanted):
            columns = ", ".join(map(str, record.value))
            raise ReadError(f"{self._flag(wanted[0])} finds nothing in the columns {columns:.400}")

    def apply(self, samples: list[Sample], record: Record) -> list[tuple[Sample, dict[str, Any]]]:
        """Each sample with its mapped text, and its other mapped values. A list has one item a sample."""
        if not record.mapped or not samples:
            return [(sample, {}) for sample in samples]
        self._matched.update(record.mapped)
        scope = _scope(record.value, record.parent)
        values = {name: self._selectors[name].find(scope) for name in record.mapped}
        lists = [values[name] for name in ("reasoning", "reply") if _is_several(values.get(name))]
        if lists and len(samples) == 1:
            samples = [_without_outcome(samples[0])] * len(lists[0]) if len(lists[0]) > 1 else samples
        if any(len(several) != len(samples) for several in lists):
            raise ReadError(f"--map gives a list of another length than the record's {len(samples)} samples")
        pairs = []
        for index, sample in enumerate(samples):
            own = {name: _share(name, value, index, len(samples)) for name, value in values.items()}
            texts = {name: own.pop(name) for name in TEXT_FIELDS if name in own}
            pairs.append((_with_texts(sample, texts, own) if texts and not sample.graph else sample, own))
        return pairs


def _without_outcome(sample: Sample) -> Sample:
    """What a record says once, of all the samples that a `--map` finds in it, is true of none alone."""
    fields = {f"meta.{name}" if name in _OUTCOME else name: value for name, value in sample.fields.items()}
    return replace(sample, fields=fields)


def _scope(value: Any, parent: Mapping[str, Any]) -> Any:
    return {**parent, **value} if parent and isinstance(value, dict) else value


def _is_several(value: Any) -> bool:
    """Whether a mapped value is a list of samples, rather than one sample's messages."""
    return bool(value) and isinstance(value, list) and not (isinstance(value[0], dict) and "role" in value[0])


def _share(name: str, value: Any, index: int, count: int) -> Any:
    if name == "steps" or not _is_several(value) or len(value) != count:
        return value
    return value[index] if count > 1 or name in FIELDS or name in TEXT_FIELDS else value


def _with_texts(sample: Sample, texts: Mapping[str, Any], mapped: Mapping[str, Any]) -> Sample:
    if "steps" in texts:
        sample = replace(sample, steps=_as_steps(texts["steps"]))
    if "reply" in texts:
        sample = replace(sample, reply=_said(texts["reply"]), prose=None)
    if "reasoning" in texts:
        answer = mapped.get("answer") or sample.fields.get("answer")
        sample = _with_reasoning(sample, _said(texts["reasoning"]), answer)
    return sample


def _with_reasoning(sample: Sample, text: str, answer: Any) -> Sample:
    """A column mapped as reasoning may hold the whole reply, and is then stored as a reply, not as thinking."""
    if not text.strip():
        return replace(sample, reply=sample.reply or (answer if isinstance(answer, str) else None))
    fields = dict(sample.fields)
    is_alone = not sample.reply and (not answer or fields.get("reasoning_from") == "reply")
    if is_alone or text in (sample.reply, answer) or all(split_reasoning(text)):
        return replace(sample, reply=text, prose=None, reasoning=None)
    if fields.get("reasoning_from") in ("reply", "hidden"):
        del fields["reasoning_from"]
    return replace(sample, reasoning=text, fields=fields)


def _as_steps(value: Any) -> list[str]:
    if isinstance(value, str) and value.startswith("["):
        value = json.loads(value)
    if not isinstance(value, list | None):
        raise ReadError(f"--map steps needs a list, not {value!r:.60}: try --map reasoning")
    return [_said(step) for step in value or ()]


def _said(value: Any) -> str:
    """Mapped text, which may be wrapped in a message or a list that ends in one."""
    while isinstance(value, list | dict) and value:
        if isinstance(value, list) and (len(value) == 1 or not _is_several(value)):
            value = value[-1]
        elif isinstance(value, dict) and (key := "content" if "content" in value else "text") in value:
            value = value[key]
        else:
            raise ReadError(f"--map must lead to text, not {value!r:.60}")
    return "" if value in (None, [], {}) or value != value else str(value)
