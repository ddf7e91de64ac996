"""The rows of any tabular file, for annotations."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dotstore.errors import NotFoundError, ReadError
from dotstore.reading.containers.item import NotALogError, Request
from dotstore.reading.containers.sniff import read_items
from dotstore.reading.source import ByteSource


def read_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row with its place. Cells of a CSV file stay text, which `fields.coerce` can type."""
    try:
        with ByteSource(path) as source:
            for item in read_items(source, Request()):
                item = item.document.whole() if item.document else item
                if item.error or not isinstance(item.value, dict):
                    cause = item.error or "not a row: use CSV with a header, or JSON objects"
                    raise _RowError(f"{path}, {item.place}: {cause}")
                yield item.place, item.value
    except _RowError as error:
        raise ReadError(str(error)) from None
    except NotALogError as error:
        raise ReadError(f"{path}: not a table: {error}") from None
    except ReadError as error:
        raise ReadError(f"{path}: {error}") from None
    except FileNotFoundError:
        raise NotFoundError(f"{path}: no such file") from None
    except OSError as error:
        raise ReadError(f"{path}: {error.strerror or error}") from None


class _RowError(Exception):
    """Already names its file and place."""
