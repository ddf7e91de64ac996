"""Validators, classifiers and analyzers: three names for one shape."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, ClassVar

from dotstore.model.trace import FIELDS, Trace

#: In `requires` or `uses`, these stand for the chosen classifier and for the trace's annotations.
CLASSIFIER = "classifier"
ANNOTATIONS = "annotations"
#: In `without`, this turns every plugin off but those named in `with_`.
ALL = "all"

#: The columns that traces can be grouped by. Grades change, and long texts have `problem_key`.
_GROUPING = {*FIELDS, "problem_key", "kind", "format"} - {
    "correct",
    "reward",
    "problem",
    "answer",
    "expected",
}


class Skip(Exception):
    """Raise this from `run` to record `skipped`, with the message as the reason."""


@dataclass(frozen=True)
class Plugin:
    """Something that looks at a trace and yields results.

    `run(trace, **options)` yields or returns results. With `batch`, `run(traces, **options)` gives one
    iterable of results for each trace, in order. With `group_by` it does the same for one whole group.
    """

    kind: ClassVar[str]

    name: str
    version: str
    run: Callable[..., Any]
    _: KW_ONLY
    #: One line for `dotstore plugins`.
    description: str = ""
    #: Plugins whose results it reads in `trace.results`. It is skipped where one of them has none.
    requires: Sequence[str] = ()
    #: Like `requires`, but it runs without them too.
    uses: Sequence[str] = ()
    #: Settings and their defaults, as JSON values.
    options: Mapping[str, Any] = field(default_factory=dict)
    #: The options that name a file. Editing that file makes the results stale.
    files: Sequence[str] = ()
    #: Traces for which this is false are `skipped`.
    applies: Callable[[Trace], bool] | None = None
    batch: bool = False
    #: Columns of `traces`. It runs on all the traces that share their values, and again when one of those changes.
    group_by: Sequence[str] = ()
    #: False for a slow or paid plugin: it runs only when named, and each result is committed as it arrives.
    default: bool = True
    concurrency: int = 1
    retries: int = 0
    #: Seconds that one call may take.
    timeout: float | None = None
    #: `train(windows, path)` fits a model to labelled windows and saves it for the `model` option.
    train: Callable[..., Any] | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w.-]*", self.name):
            raise ValueError(f"{self.name!r} cannot name a plugin: use letters, digits, _, . and -")
        if self.name in (CLASSIFIER, ANNOTATIONS, ALL):
            raise ValueError(f"{self.name!r} cannot name a plugin: that word is reserved")
        if not callable(self.run):
            raise ValueError(f"{self.name}: run must be a function")
        if self.concurrency < 1 or self.retries < 0:
            raise ValueError(f"{self.name}: concurrency must be at least 1, and retries at least 0")
        object.__setattr__(self, "version", str(self.version))
        for name in ("requires", "uses", "files", "group_by"):
            names = getattr(self, name)
            object.__setattr__(self, name, (names,) if isinstance(names, str) else tuple(names))
        if unknown := [name for name in self.group_by if name not in _GROUPING]:
            raise ValueError(
                f"{self.name}: cannot group by {unknown[0]}: choose from {', '.join(sorted(_GROUPING))}"
            )
        if unknown := [key for key in self.files if key not in self.options]:
            raise ValueError(f"{self.name}: files names {unknown[0]}, which is not one of its options")


class Validator(Plugin):
    """Checks a trace and yields findings."""

    kind = "validator"


class Classifier(Plugin):
    """Yields labels for a trace's nodes. It runs when it is the chosen one, or named."""

    kind = "classifier"


class Analyzer(Plugin):
    """Yields any results about a trace."""

    kind = "analyzer"
