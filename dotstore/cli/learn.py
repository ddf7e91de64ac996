"""`evaluate` and `train`."""

import shlex
from collections.abc import Iterable, Mapping
from typing import Any

import click

import dotstore
from dotstore.builtin_names import DEPENDENCIES
from dotstore.cli.context import App, pass_app
from dotstore.cli.options import (
    classifier_option,
    format_option,
    pairs_option,
    plugin_options_option,
    together,
    where_option,
)
from dotstore.cli.output import print_object, print_rows, say, working
from dotstore.wording import plural

_CORRECTED = "id in (select trace_id from annotations where name in ('step_type', 'first_wrong_step'))"

_labels_options = together(
    click.argument("labels", nargs=-1, metavar="[LABELS]..."),
    click.option(
        "--annotations", is_flag=True, help="Use the store's step_type and first_wrong_step labels."
    ),
    where_option,
)


@click.command()
@_labels_options
@click.option("--split", metavar="NAME", help="The rows to score, or `all` [default: test, if there is one].")
@classifier_option
@click.option("--analyzer", default=DEPENDENCIES, metavar="NAME", help="The plugin whose results are scored.")
@pairs_option("--merge", metavar="LABEL=LABEL", help="Count the first label as the second.")
@plugin_options_option
@format_option("markdown")
@pass_app
def evaluate(
    app: App, labels: tuple[str, ...], annotations: bool, where: str | None, output_format: str, **flags: Any
) -> None:
    """Score a classifier, dependencies or outlines on labelled steps.

    LABELS is JSON Lines: {"steps": [{"text": "...", "labels": ["CAL"], "depends_on": []}, ...]}

    A whole trace may add its outline: "segments": [{"first": 1, "last": 9, "kind": "setup"}, ...]

    To score a plugin that marks mistakes [default: arithmetic]: {"steps": ["...", "..."], "first_wrong_step": 2}
    """
    from dotstore.learning.report import flat_rows

    with working("Scoring"):
        corrected = _corrected_traces(app, labels, annotations, where)
        report = dotstore.evaluate(labels, annotations=corrected, plugins=app.plugins, **flags)
    if output_format in ("json", "jsonl"):
        print_object(report, output_format)
    elif output_format == "csv":
        print_rows(flat_rows(report), output_format)
    else:
        _print_tables(report, markdown=output_format == "markdown")


@click.command()
@_labels_options
@click.option(
    "--output", "-o", default="model.npz", show_default=True, metavar="FILE", help="The model's file."
)
@click.option(
    "--name",
    metavar="PLUGIN",
    help="learned, dependencies, outline or your own [default: the first that LABELS has labels for].",
)
@click.option("--fine-tune", is_flag=True, help="Start from the shipped model. Best with few labels.")
@format_option()
@pass_app
def train(
    app: App, labels: tuple[str, ...], annotations: bool, where: str | None, output_format: str, **flags: Any
) -> None:
    """Fit a model to labelled steps.

    LABELS is as for `evaluate`. Rows whose split is `test` are left out.
    """
    with working("Training"):
        corrected = _corrected_traces(app, labels, annotations, where)
        trained = dotstore.train(labels, annotations=corrected, plugins=app.plugins, **flags)
    if output_format == "table":
        option = shlex.quote(f"{trained['plugin']}.model={trained['output']}")
        say(
            f"Trained {trained['plugin']} on {plural(trained['steps'], 'step')}. Use it with --option {option}"
        )
    else:
        print_object(trained, output_format)


def _corrected_traces(
    app: App, labels: tuple[str, ...], annotations: bool, where: str | None
) -> "Iterable[dotstore.Trace]":
    if annotations:
        return app.open().traces(f"{_CORRECTED} and ({where}\n)" if where else _CORRECTED)
    if where:
        raise click.UsageError("--where chooses among a store's corrections: add --annotations")
    if not labels:
        raise click.UsageError("give a LABELS file, --annotations, or both")
    return ()


def _print_tables(report: Mapping[str, Any], markdown: bool) -> None:
    from dotstore.learning.report import markdown_lines, tables

    for number, (title, rows) in enumerate(tables(report)):
        if number:
            say()
        if markdown:
            say("\n".join(markdown_lines(title, rows)))
        else:
            say(title)
            rounded = [
                {key: round(v, 3) if isinstance(v, float) else v for key, v in row.items()} for row in rows
            ]
            print_rows(rounded, "table")
