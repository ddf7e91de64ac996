"""The JMESPath expressions of profiles. This is imported only when a profile is used."""

from functools import cache
from typing import Any

import jmespath
from jmespath.functions import Functions, signature

from dotstore_plugins.readers.json_access import dig


class _Functions(Functions):
    @signature({"types": []}, {"types": []})
    def _func_at(self, items: Any, place: Any) -> Any:
        """JMESPath itself can index only by a constant."""
        if isinstance(place, list):
            return [self._func_at(items, one) for one in place]
        return dig(items, place) if isinstance(place, int | str) else None


_OPTIONS = jmespath.Options(custom_functions=_Functions())
compiled = cache(jmespath.compile)


def evaluate(expression: str, record: dict[str, Any]) -> Any:
    """A column's name needs no quotes, whatever characters it has."""
    return record[expression] if expression in record else compiled(expression).search(record, _OPTIONS)
