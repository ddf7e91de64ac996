"""An evaluation as titled tables for people, or as flat rows for programs."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Table = tuple[str, list[dict[str, Any]]]

_AGREEMENT = ("accuracy", "macro_accuracy", "macro_f1", "kappa")
_EDGES = ("precision", "recall", "f1", "edges", "long_share")
_MARKUP = re.compile(r"[\\`*\[\]<>|&~]|(?<![^\W_])_|_(?![^\W_])")


def tables(report: Mapping[str, Any]) -> Iterator[Table]:
    if "accuracy" in report:
        yield from _label_tables(report)
    if links := report.get("dependencies"):
        rivals = [(links["analyzer"], links), ("previous step", links["previous_step"])]
        yield (
            f"Dependencies: {links['expected_edges']:,} reference edges, split {report['split']}",
            [{"links": name} | {key: scores[key] for key in _EDGES} for name, scores in rivals],
        )
    if outline := report.get("outline"):
        yield f"Outlines, as {outline['analyzer']} draws them: split {report['split']}", _by_source(outline)
    if marks := report.get("wrong_steps"):
        yield (
            f"First wrong steps, as {marks['analyzer']} marks them: split {report['split']}",
            _by_source(marks),
        )


def flat_rows(report: Mapping[str, Any], path: Sequence[str] = ()) -> Iterator[dict[str, Any]]:
    """One row for each value, named by its path in the report."""
    for key, value in report.items():
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        if isinstance(value, Mapping):
            yield from flat_rows(value, (*path, key))
        else:
            yield {"measure": ".".join((*path, key)), "value": value}


def markdown_lines(title: str, rows: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    def line(cells: Sequence[Any]) -> str:
        return f"| {' | '.join(map(_markdown_cell, cells))} |"

    yield f"### {_markdown_cell(title)}\n"
    yield line(list(rows[0]))
    yield "|" + "".join("---|" if isinstance(cell, str) else "--:|" for cell in rows[0].values())
    yield from (line(list(row.values())) for row in rows)


def _label_tables(report: Mapping[str, Any]) -> Iterator[Table]:
    levels = {name: scores for name, scores in (("types", report), ("groups", report["groups"])) if scores}
    yield (
        f"Classifier {report['classifier']}: {report['steps']:,} steps, split {report['split']}",
        [{"main label": name} | {key: scores[key] for key in _AGREEMENT} for name, scores in levels.items()],
    )
    yield "By type", _named("type", report["per_class"])
    if report["groups"]:
        yield "By group", _named("group", report["groups"]["per_class"])
    yield (
        "Confusion: a row for each reference label, a column for each prediction",
        _named("", report["confusion"]),
    )
    if calibration := report["calibration"]:
        yield f"Calibration: expected error {calibration['ece']:.3f}", calibration["bins"]
    yield "All of a step's labels", [report["multi_label"]]
    yield "By source", _named("source", report["per_source"])


def _by_source(scores: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A row for all, and one for each source if there are several."""
    overall = {key: value for key, value in scores.items() if key not in ("analyzer", "per_source")}
    sources = _named("source", scores["per_source"])
    return [{"source": "all", **overall}, *(sources if len(sources) > 1 else ())]


def _named(heading: str, rows: Mapping[str, Mapping[str, Any]]) -> list[dict[str, Any]]:
    return [{heading: name, **row} for name, row in rows.items()]


def _markdown_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))
