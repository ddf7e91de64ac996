"""`show`."""

import shutil
import sys

import click

import dotstore
from dotstore.cli.context import App, pass_app
from dotstore.cli.options import format_option
from dotstore.cli.output import print_object, print_rows
from dotstore.cli.trace_text import TraceText
from dotstore.escape import printable


@click.command()
@click.argument("trace_id", metavar="TRACE")
@click.option("--full", is_flag=True, help="Do not cut long text to fit the terminal.")
@click.option("--source", is_flag=True, help="Print the log's own record instead.")
@format_option()
@pass_app
def show(app: App, trace_id: str, full: bool, source: bool, output_format: str) -> None:
    """Show one trace, by id or digest prefix, with its statuses and findings."""
    from dotstore.export.report import trace_report

    store = app.open()
    if source:
        record = store.source_record(trace_id)
        if record is None:
            raise dotstore.NotFoundError(f"trace {trace_id} was added from Python, and has no source record")
        click.echo(printable(record) if sys.stdout.isatty() else record, color=True)
        return
    trace = store.get(trace_id)
    if output_format == "table":
        width = shutil.get_terminal_size().columns if sys.stdout.isatty() and not full else None
        click.echo("\n".join(TraceText(trace, width).lines()))
    elif output_format == "csv":
        print_rows(trace_report(trace)["nodes"], output_format)
    else:
        print_object(trace_report(trace), output_format)
