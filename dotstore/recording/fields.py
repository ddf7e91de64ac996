"""Turn what a program hands over into the columns of a trace and the text of a node."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from dotstore.errors import UsageError
from dotstore.model.clean import dump_json
from dotstore.model.trace import FIELDS, Trace
from dotstore.recording.credentials import safe_json


def as_text(state: Any, what: str = "a thought's state") -> str:
    """A string as it is, and any other JSON value as JSON."""
    value = safe_json(state, what)
    return value if isinstance(value, str) else dump_json(value)


def checked_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    """Columns and `meta`, checked at once, so that a slip does not surface only after a paid run."""
    fields = dict(given)
    for name, value in given.items():
        if name == "meta":
            fields[name] = safe_json({} if value is None else value, name)
        elif name not in FIELDS:
            close = get_close_matches(name, FIELDS, 1)
            advice = f"did you mean {close[0]}?" if close else f"pass it as meta={{{name!r}: ...}}"
            raise UsageError(f"a trace has no field {name}: {advice}")
        elif FIELDS[name] is str and value is not None:
            fields[name] = as_text(value, name)
    try:
        trace = Trace(**fields)
    except ValueError as error:
        raise UsageError(str(error)) from None
    return {name: getattr(trace, name) for name in fields}
