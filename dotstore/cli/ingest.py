"""`ingest` and `validate`."""

from __future__ import annotations

import signal
import threading
import time
from typing import Any

import click

import dotstore
from dotstore.cli.context import App, pass_app
from dotstore.cli.options import (
    format_option,
    pairs_option,
    pipeline_options,
    plugin_options_option,
    together,
)
from dotstore.cli.output import note, print_rows, working
from dotstore.cli.receipt import print_receipt, print_remarks, summary

reading_options = together(
    click.argument("paths", nargs=-1, required=True, metavar="PATH..."),
    click.option("--reader", metavar="NAME", help="Use this reader rather than recognise the format."),
    click.option(
        "--profile", metavar="FILE", multiple=True, help="Recognise and map records as this TOML says."
    ),
    click.option("--records", metavar="JMESPATH", help="Where the list of records is in a document."),
    pairs_option("--map", metavar="FIELD=EXPR", help="Take a field from a column or a JMESPath expression."),
    pairs_option("--set", metavar="FIELD=VALUE", help="Give a field this value in every trace."),
    click.option(
        "--from-path", metavar="REGEX", help="Take fields from the path: named groups become fields."
    ),
    click.option("--encoding", metavar="NAME", help="The text encoding, where the guess is wrong."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 03/04/2025."),
    pairs_option(
        "--record-limit", "limits", metavar="NAME=N", help="Raise a record's limit on bytes, nodes or depth."
    ),
)


def _limits(given: dict[str, str]) -> dotstore.Limits:
    try:
        return dotstore.Limits(**{name: int(value) for name, value in given.items()})
    except (TypeError, ValueError):
        raise dotstore.UsageError(
            "--record-limit takes bytes=N, nodes=N or depth=N, with a whole number"
        ) from None


@click.command()
@reading_options
@click.option("--run", metavar="NAME", help="Short for --set run=NAME.")
@click.option("--replace", is_flag=True, help="Rebuild the traces of files that were read before.")
@click.option("--restore", is_flag=True, help="Bring back deleted traces.")
@click.option("--strict", is_flag=True, help="Reject invalid traces rather than store them.")
@click.option("--dry-run", is_flag=True, help="Show what would be stored, and store nothing.")
@click.option("--follow", is_flag=True, help="Keep watching, until Ctrl-C or SIGTERM.")
@pipeline_options
@format_option()
@pass_app
def ingest(
    app: App,
    paths: tuple[str, ...],
    limits: dict[str, str],
    dry_run: bool,
    follow: bool,
    scheduler: str | None,
    output_format: str,
    **flags: Any,
) -> None:
    """Read logs from files, folders or - into the store."""
    from dotstore.reading.files import require_paths

    if follow and (dry_run or scheduler):
        raise dotstore.UsageError("--follow cannot be used with --dry-run or --scheduler")
    flags["limits"] = _limits(limits)
    require_paths([*paths, *app.plugins])  # Before a store is created for nothing.
    store = app.open_or_empty() if dry_run else app.open(create=True)
    start = time.monotonic()
    with working("Ingesting") as progress:
        if follow:
            receipt = _follow(store, paths, flags)
        else:
            receipt = store.ingest(*paths, dry_run=dry_run, scheduler=scheduler, progress=progress, **flags)
    if not follow:
        print_remarks(receipt)
    print_receipt(receipt, output_format, dry_run=dry_run, seconds=time.monotonic() - start)
    if receipt.rejected or receipt.failed:
        raise click.exceptions.Exit(1)


def _follow(store: dotstore.Store, paths: tuple[str, ...], flags: dict[str, Any]) -> dotstore.Receipt:
    stop = threading.Event()

    def ask_to_stop(number: int, _: object) -> None:
        signal.signal(number, signal.default_int_handler)  # A second one does not wait for the batch.
        # From a thread, since the signal may have arrived while this thread held the event's lock.
        threading.Thread(target=stop.set).start()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, ask_to_stop)
    total = dotstore.Receipt()
    note(f"Following {', '.join(paths)}. Ctrl-C stops.")
    for receipt in store.follow(*paths, stop=stop, **flags):
        print_remarks(receipt)
        if receipt.stored or receipt.rejected:
            note(f"{time.strftime('%H:%M:%S')} {summary(receipt)}")
        total.add(receipt)
    return total


@click.command()
@reading_options
@plugin_options_option
@format_option()
@pass_app
def validate(
    app: App, paths: tuple[str, ...], limits: dict[str, str], output_format: str, **flags: Any
) -> None:
    """Check logs without storing them. Exits with 1 if there is an error."""
    with working("Validating"):
        findings = dotstore.validate_files(*paths, plugins=app.plugins, limits=_limits(limits), **flags)
    if findings or output_format != "table":
        columns = ["path", "place", "plugin", "severity", "code", "node_id", "message"]
        print_rows(findings, output_format, columns)
    else:
        note("No findings.")
    if any(finding["severity"] == "error" for finding in findings):
        raise click.exceptions.Exit(1)
