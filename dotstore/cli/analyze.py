"""`analyze` and `annotate`."""

from typing import Any

import click

from dotstore.cli.context import App, pass_app
from dotstore.cli.options import format_option, names_option, pipeline_options, sample_option, where_option
from dotstore.cli.output import note, print_object, say, warn, working
from dotstore.cli.receipt import print_failures
from dotstore.wording import plural


@click.command()
@where_option
@sample_option
@names_option("--only", metavar="PLUGIN", help="Run just this plugin, and what it needs.")
@click.option("--force", is_flag=True, help="Run again even where the results are fresh.")
@click.option("--dry-run", is_flag=True, help="Count what is due, and run nothing.")
@pipeline_options
@format_option()
@pass_app
def analyze(app: App, output_format: str, **flags: Any) -> None:
    """Run missing, stale and failed plugins on stored traces."""
    with working("Analysing") as progress:
        receipt = app.open().analyze(progress=progress, **flags)
    print_failures(receipt)
    for warning in receipt.warnings:
        warn(warning)
    if output_format != "table":
        print_object(receipt.counts(), output_format)
    elif not receipt.plugins:
        say("Nothing to do: every result is fresh.")
    else:
        done = f"{receipt.ran:,} ran, {receipt.failed:,} failed, {receipt.skipped:,} skipped."
        say(f"{plural(receipt.ran, 'run')} due." if flags["dry_run"] else done)
        for plugin, count in receipt.plugins.items():
            say(f"  {plugin}: {plural(count, 'trace')}")
    if receipt.failed:
        raise click.exceptions.Exit(1)


@click.command()
@click.argument("arguments", nargs=-1, metavar="[TRACE NAME=VALUE...]")
@click.option("--node", "node_id", type=int, metavar="ID", help="Annotate this node rather than the trace.")
@click.option("--file", "path", metavar="FILE", help="Read annotations from a CSV or JSON Lines file.")
@names_option("--key", metavar="COLUMN", help="The file's columns that choose the traces [default: guessed].")
@click.option("--author", metavar="NAME", help="Who says so.")
@pass_app
def annotate(
    app: App,
    arguments: tuple[str, ...],
    node_id: int | None,
    path: str | None,
    key: tuple[str, ...],
    author: str | None,
) -> None:
    """Record corrections and late grades.

    \b
    dotstore annotate 12 correct=false
    dotstore annotate 12 --node 7 step_type=VER
    dotstore annotate --file grades.csv --key model,problem
    """
    pairs = [argument.partition("=") for argument in arguments[1:]]
    if path is not None and not arguments and node_id is None:
        count = app.open().annotate_from(path, key=key, author=author)
    elif path is None and pairs and all(equals for _, equals, _ in pairs):
        values = {name: value for name, _, value in pairs}
        app.open().annotate(arguments[0], values, node_id=node_id, author=author)
        count = len(values)
    else:
        raise click.UsageError("give either TRACE NAME=VALUE, or --file FILE")
    say(f"Recorded {plural(count, 'annotation')}.")
    if count:
        note("`dotstore analyze` updates the results that depend on them.")
