"""Read a file of entities: one a line, as `Name | another spelling | …`."""

import json
import unicodedata
from pathlib import Path

from dotstore import UsageError

BUILT_IN = Path(__file__).with_name("entities.txt")
_LAYOUT = "write one entity a line, as `Name | another spelling`"


def parse_catalogue(content: bytes, path: Path) -> dict[str, str]:
    """Each spelling with the name that it stands for."""
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    if path.suffix.lower() in (".json", ".jsonl", ".yaml", ".yml", ".toml", ".csv", ".tsv") or (
        text.lstrip().startswith(("{", "["))
    ):
        raise UsageError(f"{path}: not a plain list of entities; {_LAYOUT}, in a .txt file")
    spellings = {}
    for number, line in enumerate(unicodedata.normalize("NFC", text).splitlines(), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        name, *others = (" ".join(part.split()) for part in line.split("|"))
        for spelling in (name, *filter(None, others)):
            if not any(map(str.isalnum, spelling)):
                raise UsageError(f"{path}, line {number}: a name needs a letter or a digit; {_LAYOUT}")
            spellings[spelling] = name
    return spellings
