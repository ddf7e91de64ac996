"""YAML documents, measured before they are built, because aliases can make a small file huge."""

import re
from collections.abc import Iterator
from typing import Any, ClassVar

import yaml

from dotstore.errors import ReadError
from dotstore.model.clean import clean_json
from dotstore.reading.containers.item import REJECT_CHARACTERS, Item
from dotstore.reading.options import Limits, past_limit

_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_BOOLEAN = "tag:yaml.org,2002:bool"
#: The least that a value is counted as, in bytes. It bounds the number of values as well as their text.
_VALUE_BYTES = 16
_TEXT = "tag:yaml.org,2002:str"
_CONVERTED = tuple(f"tag:yaml.org,2002:{name}" for name in ("int", "float", "timestamp"))
#: YAML 1.1 reads 12:30 in base 60 and 010 in base 8.
_OLD_NUMBER = re.compile(r"[-+]?(?:\d[\d_]*:[\d:._]+|0[\d_]+)")
_TEXT_KEY = re.compile(
    r"(?i)(?:answer|expected|target|truth|gold|reference|solution|response|reply|completion|output|prediction"
    r"|reasoning|step|text|content|question|problem|prompt|choice|model|run|checkpoint|dataset|version|_id|^id)s?$"
)


class _Loader(_SafeLoader):  # type: ignore[misc]
    """As in YAML 1.2, `yes`, `no`, `on` and `off` are text: they are common answers and edge labels."""

    yaml_implicit_resolvers: ClassVar[dict[str, Any]] = {
        first: [
            (tag, re.compile("(?i:true|false)$") if tag == _BOOLEAN else pattern)
            for tag, pattern in resolvers
        ]
        for first, resolvers in _SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        """An answer such as 1.10 or 0x1F is kept as it is written, where a number would be spelled otherwise."""
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            is_text = isinstance(key.value, str) and _TEXT_KEY.search(key.value[-40:])
            for scalar in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if scalar.tag in _CONVERTED and (
                    _OLD_NUMBER.fullmatch(scalar.value) or (is_text and self._is_respelled(scalar))
                ):
                    scalar.tag = _TEXT
        return super().construct_mapping(node, deep)

    def _is_respelled(self, scalar: yaml.ScalarNode) -> bool:
        return bool(str(clean_json(self.yaml_constructors[scalar.tag](self, scalar))) != scalar.value)


def read_yaml(text: str, limits: Limits) -> Iterator[Item]:
    number = 0
    try:
        _measure(text, limits)
        for document in yaml.load_all(text, _Loader):
            for value in document if isinstance(document, list) else [document]:
                if value is not None:
                    item = Item(f"record {number + 1}", clean_json(value))
                    number += 1
                    yield item
    except ReadError as error:
        yield Item(f"record {number + 1}", None, text[:REJECT_CHARACTERS], str(error))
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = " ".join(str(getattr(error, "problem", None) or error).split())[:200]
        cause = f"not valid YAML: {problem}{f' at line {mark.line + 1}' if mark else ''}"
        yield Item(
            f"record {number + 1}", None, text[:REJECT_CHARACTERS], cause, foreign="nodes:" not in text
        )


def _measure(text: str, limits: Limits) -> None:
    """Refuse a document that is past a limit once its aliases are expanded."""
    anchors: dict[str, tuple[int, int]] = {}
    opened: list[list[Any]] = []  # Each collection's anchor, the size before it, and its deepest level.
    size = 0
    for event in yaml.parse(text, _Loader):
        deepest = len(opened)
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append([event.anchor, size, len(opened) + 1])
            anchors.pop(event.anchor or "", None)
            size, deepest = size + _VALUE_BYTES, len(opened)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before, deepest = opened.pop()
            anchors[anchor] = (size - before, deepest - len(opened))
        elif isinstance(event, yaml.ScalarEvent):
            anchors[event.anchor or ""] = (max(len(event.value), _VALUE_BYTES), 0)
            size += max(len(event.value), _VALUE_BYTES)
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise ReadError(f"the YAML alias *{event.anchor} is inside its own anchor, or has none")
            size, deepest = size + anchors[event.anchor][0], deepest + anchors[event.anchor][1]
        if opened:
            opened[-1][2] = max(opened[-1][2], deepest)
        if size > limits.bytes:
            raise ReadError(f"with its aliases expanded, {past_limit(limits, 'bytes')}")
        if deepest > limits.depth:
            raise ReadError(past_limit(limits, "depth"))
