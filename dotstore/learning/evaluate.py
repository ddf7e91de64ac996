"""Score a classifier, and an analyzer's dependencies or outlines, against labelled steps."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from dotstore.builtin_names import ARITHMETIC, DEFAULT_CLASSIFIER, DEPENDENCIES, OUTLINE
from dotstore.errors import UsageError
from dotstore.hooks.registry import PluginSource, listed
from dotstore.learning.outline_scores import score_outlines
from dotstore.learning.scores import Judged, score_edges, score_labels
from dotstore.learning.windows import Labelled, Window, corrected_windows, gather_windows, list_labelled
from dotstore.learning.wrong_steps import MarkedSolution, annotated_solutions, read_solutions, score_solutions
from dotstore.model.results import Label, Results
from dotstore.model.trace import Trace
from dotstore.pipeline.settings import require_known
from dotstore.pipeline.standalone import run_plugin


def evaluate(
    labels: Labelled = (),
    *,
    annotations: Iterable[Trace] = (),
    split: str | None = None,
    classifier: str | None = None,
    analyzer: str = DEPENDENCIES,
    merge: Mapping[str, str] | None = None,
    options: Mapping[str, Any] | None = None,
    plugins: Iterable[PluginSource] = (),
) -> dict[str, Any]:
    """The report that `dotstore evaluate --format json` prints.

    `labels` is a file of labelled steps, or a list of files and windows; `annotations` are traces with
    `step_type` corrections. `split` defaults to `test` if any row is marked so, and else to `all`.
    `merge={"PLN": "HYP"}` counts one label as another. Rows with segments score `analyzer`, or else `outline`;
    rows with a `first_wrong_step` score it too, or else `arithmetic`.
    """
    items = [
        (item, [] if isinstance(item, Window) else read_solutions(item)) for item in list_labelled(labels)
    ]
    solutions = [solution for _, found in items for solution in found]
    windows = gather_windows(item for item, found in items if not found)
    split = _choose_split([*windows, *solutions], split)
    solutions = [solution for solution in solutions if split in ("all", solution.split)]
    windows = [window for window in windows if split in ("all", window.split)]
    annotated = list(annotations)
    windows += corrected_windows(annotated)
    solutions += annotated_solutions(annotated)
    labelled = [window for window in windows if any(window.labels or ())]
    linked = [window for window in windows if window.depends_on]
    outlined = [window for window in windows if window.segments]
    if not labelled and not linked and not outlined and not solutions:
        raise UsageError(
            "there is nothing to score: no step has labels, depends_on, a segment or a step_type correction"
        )
    settings: dict[str, Any] = {"classifier": classifier, "options": options, "plugins": listed(plugins)}

    def run(name: str, chosen: Sequence[Window]) -> list[Results]:
        return run_plugin(name, [window.trace(context=True) for window in chosen], **settings)

    report: dict[str, Any] = {"classifier": classifier or DEFAULT_CLASSIFIER, "split": split}
    if labelled:
        report |= score_labels(list(_judged(labelled, run("classifier", labelled), merge or {})))
    if linked:
        report["dependencies"] = {"analyzer": analyzer, **_score_links(linked, run(analyzer, linked))}
    if outlined:
        name = OUTLINE if analyzer == DEPENDENCIES else analyzer
        report["outline"] = {"analyzer": name, **score_outlines(outlined, run(name, outlined))}
    if solutions:
        name = ARITHMETIC if analyzer == DEPENDENCIES else analyzer
        results = run_plugin(name, [solution.trace for solution in solutions], **settings)
        report["wrong_steps"] = {"analyzer": name, **score_solutions(solutions, results)}
    return report


def _choose_split(rows: Sequence[Window | MarkedSolution], split: str | None) -> str:
    """Scoring a model on the rows that it was trained on flatters it, so that has to be asked for."""
    splits = {row.split for row in rows if row.split}
    split = split.lower() if split else "test" if "test" in splits else "all"
    require_known("split", split, {"all", *splits})
    return split


def _judged(
    windows: Sequence[Window], results: Sequence[Results], merge: Mapping[str, str]
) -> Iterator[Judged]:
    def merged(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(merge.get(name, name) for name in names))

    for window, result in zip(windows, results, strict=True):
        by_node: dict[int, list[Label]] = defaultdict(list)
        for label in result.labels:
            by_node[label.node_id].append(label)
        for node_id, expected in enumerate(window.labels or (), len(window.before) + 1):
            if expected:
                given = by_node[node_id]
                confidence = given[0].confidence if given else None
                yield Judged(
                    merged(expected), merged(label.label for label in given), confidence, window.source
                )


def _score_links(windows: Sequence[Window], results: Sequence[Results]) -> dict[str, Any]:
    expected, predicted, previous = set(), set(), set()
    for index, (window, result) in enumerate(zip(windows, results, strict=True)):
        for dst, earlier in enumerate(window.depends_on or (), 1):
            expected |= {(index, src, dst) for src in earlier}
            previous |= {(index, dst - 1, dst)} if dst > 1 else set()
        # The reference says nothing of the steps before the window, so links to them are not judged.
        shift = len(window.before)
        predicted |= {
            (index, link.src - shift, link.dst - shift)
            for link in result.links
            if min(link.src, link.dst) > shift
        }
    return {
        "steps": sum(len(window.texts) for window in windows),
        "expected_edges": len(expected),
        **score_edges(expected, predicted),
        "previous_step": score_edges(expected, previous),
    }
