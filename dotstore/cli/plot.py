"""`plot`."""

from typing import Any

import click

import dotstore
from dotstore.cli.context import App, pass_app
from dotstore.cli.options import (
    classifier_option,
    names_option,
    plugin_options_option,
    sample_option,
    where_option,
)
from dotstore.cli.output import working


@click.command()
@click.argument("kind")
@click.argument("subjects", nargs=-1, metavar="[TRACE|LABELS]...")
@click.option("--output", "-o", required=True, metavar="FILE", help="A .png, .svg, .pdf or .jpg file.")
@where_option
@sample_option
@names_option("--by", metavar="COLUMN", help="Group by this column or meta key, or `none` [default: model].")
@names_option(
    "--metric", metavar="NAME", help="A column, a step type, a metric or a meta key [default: steps]."
)
@click.option(
    "--over", metavar="COLUMN", help="day, week, month or a column [default: checkpoint, else time]."
)
@click.option("--a", metavar="SQL", help="For drift: the baseline.")
@click.option("--b", metavar="SQL", help="For drift: the traces to compare with it.")
@click.option("--split", metavar="NAME", help="The rows of LABELS to score, or `all`.")
@classifier_option
@plugin_options_option
@pass_app
def plot(
    app: App,
    kind: str,
    subjects: tuple[str, ...],
    output: str,
    by: tuple[str, ...],
    split: str | None,
    classifier: str | None,
    options: dict[str, str],
    **flags: Any,
) -> None:
    """Draw a picture. KIND is one of:

    \b
    steps             the share of each step type, --by model
    outlines          the attempts, checks and answers of many traces, --by model
    confusion LABELS  a classifier's confusion matrix on labelled steps
    similarity        SimStruct of every pair of traces
    graph TRACE       a trace's dependency graph
    entities          where each entity is first used, in one trace or many
    stability         IQV, AD, SR and entropy, --by temperature,model
    metric            the mean of each --metric, --over time, checkpoints or any column
    distribution      how each --metric is spread, --by model
    findings          the share of traces with each finding, --over checkpoints
    drift             the effects between --a and --b, with their intervals
    pass@k            the chance of a right answer among k samples, --by model
    """
    flags["by"] = () if by == ("none",) else by or None
    if kind != "confusion":
        if split or classifier or options:
            raise click.UsageError("--split, --classifier and --option are for plot confusion alone")
        dotstore.plot(kind, app.open(), output, traces=subjects or None, **flags)
        return
    if not subjects:
        raise click.UsageError("plot confusion needs a LABELS file, as `dotstore evaluate` takes")
    with working("Scoring"):
        report = dotstore.evaluate(
            subjects, split=split, classifier=classifier, options=options, plugins=app.plugins
        )
    dotstore.plot(kind, report, output, **flags)
