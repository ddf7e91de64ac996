"""`export`."""

import sys
from typing import IO, Any

import click

import dotstore
from dotstore.cli.context import App, pass_app
from dotstore.cli.options import params_option, sample_option, where_option

_FORMATS = ("jsonl", "json", "mermaid", "dot", "graphviz", "graphml", "csv", "parquet")


class _Format(click.Choice[str]):
    """`--help` lists the built-in formats without loading plugins, whose own are checked later."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return str(value)


@click.command()
@click.argument("traces", nargs=-1, metavar="[TRACE]...")
@where_option
@sample_option
@click.option("--query", metavar="SQL", help="Write this query's rows rather than traces; - is stdin.")
@params_option
@click.option(
    "--format",
    "output_format",
    type=_Format(_FORMATS),
    help="[default: by FILE's suffix, else jsonl for traces and csv for a query]",
)
@click.option("--output", "-o", default="-", metavar="FILE", help="Write here rather than to stdout.")
@pass_app
def export(
    app: App,
    traces: tuple[str, ...],
    where: str | None,
    sample: int | None,
    query: str | None,
    params: dict[str, str],
    output_format: str | None,
    output: str,
) -> None:
    """Write traces, their graphs, or a query's rows.

    \b
    Traces, which ingest reads back:  jsonl, json
    Their graphs:                     mermaid, dot (or graphviz), graphml
    The rows of --query:              csv, parquet, jsonl, json
    """
    from dotstore.parameters import typed_params

    if query is None and params:
        raise click.UsageError("--param gives values to a query: add --query")
    if query is not None and (traces or where is not None or sample is not None):
        raise click.UsageError("--query chooses its own rows: leave out TRACE, --where and --sample")
    store = app.open()
    file = _stdout(binary=output_format == "parquet") if output == "-" else output
    if query is None:
        dotstore.export_traces(store, file, traces or None, format=output_format, where=where, sample=sample)
    else:
        query = sys.stdin.read() if query == "-" else query
        dotstore.export_query(store, file, query, typed_params(store, query, params), format=output_format)
    sys.stdout.flush()


def _stdout(*, binary: bool) -> IO[Any]:
    if binary and sys.stdout.isatty():
        raise click.UsageError("Parquet is not for a terminal: add -o FILE")
    return sys.stdout.buffer if binary else sys.stdout
