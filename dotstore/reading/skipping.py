"""Which files in a folder are plainly not logs."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dotstore.reading.selector import column_key
from dotstore.splitting.think import has_think_tags

_KINDS = {
    "source code": ".py .pyi .ipynb .sh .bat .ps1 .js .ts .c .h .cpp .rs .go .java .rb .r .sql .css .j2",
    "a document": ".html .htm .xml .svg .tex .bib .rst .rtf .pdf .docx .pptx",
    "a settings file": ".toml .ini .cfg .conf .lock .env .properties",
    "a database": ".db .db-wal .db-shm .db-journal .db-lock .sqlite .sqlite3 .duckdb",
    "a binary file": ".pyc .so .pkl .pickle .pt .pth .bin .safetensors .gguf .npy .npz .whl",
    "a temporary file": ".tmp .swp .part .crdownload",
}
_KIND_OF = {suffix: kind for kind, suffixes in _KINDS.items() for suffix in suffixes.split()}
_PROJECT_FILE = re.compile(
    r"(?:readme|licen[cs]e|copying|notice|changelog|changes|authors|contributing|citation|makefile|dockerfile"
    r"|requirements|constraints|todo|\w*sums)(?:[-_.][\w.-]*)?",
    re.IGNORECASE,
)
_LICENCE = re.compile(
    r"(?im)^\W{0,40}(?:copyright (?:\(c\)|©|\d{4})|[\w .-]{0,40} licen[cs]e\s*$|creative commons)"
)
_PROBLEM_KEYS = ("question", "prompt", "problem", "instruction", "query", "messages")
_SEARCH_DEPTH = 8
_NOT_THE_MODELS = re.compile(
    r"system|error|exception|traceback|expected|reference|truth|gold|time(?:stamp)?$|date$"
)
#: Two words in a row, a sum with spaces in it, or a phrase in a script that is written without them.
_PROSE = re.compile(
    r"[^\W\d_]{2}[,.]? [^\W\d_A-Z]{2}|[^\W\d_A-Z]{2} \d+[.,]|\w [=+*×] \w|[\u0e00-\u0e7f\u3040-\u9fff]{5}"
)


def why_not_by_name(path: Path) -> str | None:
    if path.name.startswith((".", "~$")):
        return "a hidden file"
    if path.suffix.lower() in ("", ".md", ".txt") and _PROJECT_FILE.fullmatch(path.name):
        return "a project's own file"
    return _KIND_OF.get(path.suffix.lower())


def why_not_reasoning(suffix: str, text: str) -> str | None:
    """For a file of text that has no think tags and is in no known format."""
    if suffix not in ("", ".txt", ".text"):
        return "text with no sign of reasoning; name the file to read it anyway"
    return "a licence" if _LICENCE.search(text[:1000]) else None


def resembles_a_log(value: Any) -> bool:
    """Whether a record that no reader knows is still more likely a log than not."""
    return isinstance(value, dict) and any(
        column_key(key) in _PROBLEM_KEYS and isinstance(item, str | list) for key, item in value.items()
    )


def why_unrecognised(value: Any) -> str:
    """Name the columns, and the flag to try."""
    if isinstance(value, str):
        return "a string with no think tags; if it is reasoning, pass --reader text"
    if not isinstance(value, dict) or not value:
        return f"no reader knows a record that is just {value!r:.60}"
    names = ", ".join(f"{key!s:.40}" for key in list(value)[:20]) + (", …" if len(value) > 20 else "")
    flags = _flags_to_try(value)
    advice = (
        f"try {shlex.join(flags)}" if flags else "none holds prose; to read one anyway, name it with --map"
    )
    return f"no reasoning found in the columns {names}: {advice}"


def _flags_to_try(value: dict[Any, Any]) -> list[str]:
    """Those that lead to the likeliest prose: the longest with think tags, or else the longest."""
    texts = [(path, text) for path, text in _texts(value) if _could_be_reasoning(path, text)]
    if not texts:
        return []
    path, _ = max(texts, key=lambda pair: (has_think_tags(pair[1]), len(pair[1])))
    if len(path) > 2 and path[1] == "[]" and not resembles_a_log(value):
        return ["--records", _expression(path[:1]), "--map", f"reasoning={_expression(path[2:])}"]
    return ["--map", f"reasoning={path[0][:80] if len(path) == 1 else _expression(path)}"]


def _could_be_reasoning(path: tuple[str, ...], text: str) -> bool:
    if has_think_tags(text):
        return True
    names = [column_key(key) for key in path if key != "[]"]
    if not names or names[-1] in _PROBLEM_KEYS or any(map(_NOT_THE_MODELS.search, names)):
        return False
    return _PROSE.search(text[:2000]) is not None and not text.startswith(('{"', "[{", "{'"))


def _texts(value: Any) -> Iterator[tuple[tuple[str, ...], str]]:
    """The strings near the top of a record, with their paths. A list is known by its first item."""
    level: list[tuple[tuple[str, ...], Any]] = [((), value)]
    for _ in range(_SEARCH_DEPTH):
        below = []
        for path, held in level:
            if isinstance(held, str):
                yield path, held
            elif isinstance(held, dict):
                below += [((*path, str(key)), item) for key, item in held.items()]
            elif isinstance(held, list) and held:
                below.append(((*path, "[]"), held[0]))
        level = below


def _expression(path: tuple[str, ...]) -> str:
    names = (
        key if key == "[]" or (key.isascii() and key.isidentifier()) else json.dumps(key[:80]) for key in path
    )
    return "".join(name if name == "[]" else f".{name}" for name in names).removeprefix(".")[:200]
