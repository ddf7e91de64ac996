"""Commands that compare: `compare`, `similar`, `stability` and `drift`."""

from __future__ import annotations

import json
from collections.abc import Collection
from dataclasses import asdict
from itertools import groupby
from typing import Any, BinaryIO

import click

import dotstore
from dotstore.cli.alignment import print_alignment, print_parting
from dotstore.cli.context import App, pass_app
from dotstore.cli.options import format_option, names_option, sample_option, together, where_option
from dotstore.cli.output import fail, note, print_object, print_rows, say
from dotstore.compare.weights import PARTS, PRESETS, checked_weights
from dotstore.wording import plural

scoring_options = together(
    click.option(
        "--weights",
        metavar="S,E,D,B|PRESET",
        help=f"Weights of {', '.join(PARTS)} that sum to 1, or one of: {', '.join(PRESETS)}.",
    ),
    click.option(
        "--order-weight",
        type=click.FloatRange(0, 1),
        default=0.5,
        show_default=True,
        metavar="SHARE",
        help="How much the order of steps counts, against their mix.",
    ),
)
by_option = names_option("--by", metavar="COLUMN", help="Group by this column of `traces` or key of `meta`.")


@click.command()
@click.argument("a")
@click.argument("b")
@scoring_options
@click.option("--sensitivity", is_flag=True, help="Also show how far other weights would move the score.")
@click.option("--align", is_flag=True, help="Show every step of the two side by side.")
@format_option()
@pass_app
def compare(
    app: App, a: str, b: str, sensitivity: bool, align: bool, output_format: str, **scoring: Any
) -> None:
    """Score how alike two traces are in structure, and show where they part."""
    store = app.open()
    first, second = store.get(a), store.get(b)
    similarity = dotstore.simstruct(first, second, **scoring)
    result = asdict(similarity)
    if output_format != "table":
        if sensitivity:
            result["sensitivity"] = similarity.sensitivity()
        if align:
            result["alignment"] = [asdict(block) for block in dotstore.align(first, second)]
        print_object(result, output_format)
        return
    weights = dict(zip(PARTS, checked_weights(**scoring), strict=True))
    _print(
        [{"part": name, "score": score, "weight": weights.get(name)} for name, score in result.items()],
        "table",
    )
    if sensitivity:
        spread = ", ".join(f"{name} {value:.3f}" for name, value in similarity.sensitivity().items())
        say(f"\nWith step and entity weights from 0.30 to 0.50: {spread}")
    say()
    try:
        blocks = dotstore.align(first, second)
    except dotstore.DotstoreError as error:
        if align:
            raise
        note(f"No alignment: {error}")
    else:
        (print_alignment if align else print_parting)(first, second, blocks)


@click.command()
@click.argument("trace", required=False)
@click.option("--text", metavar="TEXT", help="Match this text, which is not stored, in place of a trace.")
@click.option("--file", type=click.File("rb"), help="Like --text, from a file or - for standard input.")
@click.option(
    "--limit",
    "-n",
    "n",
    type=click.IntRange(0),
    default=10,
    show_default=True,
    metavar="N",
    help="The N nearest.",
)
@where_option
@sample_option
@scoring_options
@format_option()
@pass_app
def similar(
    app: App, trace: str | None, text: str | None, file: BinaryIO | None, output_format: str, **flags: Any
) -> None:
    """List the traces nearest in structure to a trace or a text."""
    if [trace, text, file].count(None) != 2:
        raise click.UsageError("give one of TRACE, --text and --file")
    _print(dotstore.similar(app.open(), trace, text=_text_of(file) if file else text, **flags), output_format)


def _text_of(file: BinaryIO) -> str:
    raw = file.read()
    try:
        return raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        fail(f"the file is not UTF-8 text, at byte {error.start:,}: save it as UTF-8")


@click.command()
@by_option
@click.option("--centroids", is_flag=True, help="List each problem's most typical sample instead.")
@click.option("--templates", is_flag=True, help="List structures that several problems share instead.")
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    metavar="SCORE",
    help="The SimStruct at which problems share a template [default: 0.9].",
)
@where_option
@sample_option
@scoring_options
@format_option()
@pass_app
def stability(
    app: App, centroids: bool, templates: bool, threshold: float | None, output_format: str, **flags: Any
) -> None:
    """Measure how much reasoning varies within a problem and between problems.

    \b
    iqv      distance between samples of one problem: 0 when they are all alike
    ad       similarity between problems: near 1 when one template serves all
    sr       (1 - ad) / iqv: high when the problem, not chance, sets the structure
    entropy  bits in the transitions between step types
    """
    if centroids and templates:
        raise click.UsageError("give --centroids or --templates, not both")
    if threshold is not None:
        if not templates:
            raise click.UsageError("--threshold needs --templates")
        flags["threshold"] = threshold
    measure = dotstore.centroids if centroids else dotstore.templates if templates else dotstore.stability
    rows = measure(app.open(), **flags)
    if templates and output_format == "table":
        for row in rows:
            row["trace_ids"] = " ".join(map(str, row["trace_ids"][:5])) + " …" * (row["problems"] > 5)
    _print(rows, output_format, exact=flags["by"])
    if templates and not rows:
        note("No two problems share a template: a lower --threshold finds looser ones.")


@click.command()
@click.option("--a", required=True, metavar="SQL", help="The baseline: a condition on `traces`.")
@click.option("--b", required=True, metavar="SQL", help="The traces to compare with it.")
@by_option
@names_option("--measure", "measures", metavar="NAME", help="Only this measure, or a pattern such as type.*.")
@click.option(
    "--alpha",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.01,
    show_default=True,
    metavar="P",
    help="The accepted chance of any false alarm.",
)
@click.option("--resamples", type=int, default=2000, show_default=True, metavar="N", help="Draws to make.")
@click.option("--seed", type=int, default=0, show_default=True, metavar="N", help="The seed of the draws.")
@click.option(
    "--limit", "-n", type=click.IntRange(0), metavar="N", help="Only the first N rows of each group."
)
@click.option("--fail-on-change", is_flag=True, help="Exit 1 if any measure changed.")
@format_option()
@pass_app
def drift(app: App, limit: int | None, fail_on_change: bool, output_format: str, **flags: Any) -> None:
    """Rank what differs between two sets of traces, with 95% intervals for b less a."""
    rows = dotstore.drift(app.open(), **flags)
    keys = rows.columns[: rows.columns.index("measure")]
    groups = groupby(rows, lambda row: [row[key] for key in keys])
    shown = [row for _, group in groups for row in list(group)[:limit]]
    if output_format == "table":
        columns = [*keys, "measure", "per", "a", "b", "difference", "low", "high", "effect", "p", "changed"]
        worded = (row | {"p": float(f"{row['p']:.2g}"), "changed": _verdict(row)} for row in shown)
        _print(dotstore.Rows(columns, worded), "table", exact=keys)
    else:
        print_rows(shown, output_format, rows.columns)
    changed = sum(row["changed"] for row in rows)
    summary = f"{changed:,} of {len(rows):,} measures changed{'' if keys else _basis(rows)}"
    if changed and fail_on_change:
        fail(summary)
    note(f"{summary}.")


def _verdict(row: dict[str, Any]) -> str:
    return "with length" if row["with_length"] else "yes" if row["changed"] else "no"


def _basis(rows: dotstore.Rows) -> str:
    a, b, pairs = (max((row[key] for row in rows), default=0) for key in ("traces_a", "traces_b", "pairs"))
    pairing = f"paired on {plural(pairs, 'problem')}" if pairs else "not paired by problem"
    return f", between {a:,} and {b:,} traces, {pairing}"


def _print(rows: list[dict[str, Any]], output_format: str, exact: Collection[str] = ()) -> None:
    """A table shows four digits, and every other format all of them."""
    if output_format == "table":
        for row in rows:
            for name, value in row.items():
                if type(value) is float and abs(value) < 1000 and name not in exact:
                    row[name] = float(f"{value:.4g}")
    print_rows(rows, output_format)
