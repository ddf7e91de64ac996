"""`export`."""

import sys
from typing import IO, Any

import click

import dotstore
from dotstore.cli.context import App, pass_app
from dotstore.cli.options import pairs_option, params_option, sample_option, where_option
from dotstore.cli.output import note
from dotstore.wording import plural

_FORMATS = (
    "jsonl",
    "json",
    "mermaid",
    "dot",
    "graphviz",
    "graphml",
    "sft",
    "dpo",
    "stepwise",
    "csv",
    "parquet",
)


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
@click.option("--dedupe", is_flag=True, default=None, help="Training data: drop near-identical text.")
@click.option(
    "--per-problem", type=click.IntRange(1), metavar="N", help="Training data: at most N rows a problem."
)
@click.option("--trim", is_flag=True, default=None, help="sft, dpo: cut the checks that follow the answer.")
@click.option(
    "--reasoning",
    type=click.Choice(["tags", "field"]),
    help="sft, dpo: in think tags, or as reasoning_content [default: tags].",
)
@click.option(
    "--pair",
    type=click.Choice(["correct", "reward", "shorter"]),
    help="dpo: what makes one sample the better [default: correct].",
)
@pairs_option("--option", "options", metavar="KEY=VALUE", help="Set an option of a plugin's format.")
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
    options: dict[str, str],
    **flags: Any,
) -> None:
    """Write traces, their graphs, training data, or a query's rows.

    \b
    Traces, which ingest reads back:  jsonl, json
    Their graphs:                     mermaid, dot (or graphviz), graphml
    Training data:                    sft, dpo, stepwise (Parquet if FILE says so)
    The rows of --query:              csv, parquet, jsonl, json
    """
    from dotstore.parameters import typed_params

    given = options | {name: value for name, value in flags.items() if value is not None}
    if query is None and params:
        raise click.UsageError("--param gives values to a query: add --query")
    if query is not None and (traces or where is not None or sample is not None or given):
        raise click.UsageError(
            "--query chooses its own rows: leave out TRACE, --where, --sample and a format's options"
        )
    store = app.open()
    file = _stdout(binary=output_format == "parquet") if output == "-" else output
    if query is None:
        _report(
            dotstore.write_export(
                store, file, traces or None, format=output_format, where=where, sample=sample, **given
            )
        )
    else:
        query = sys.stdin.read() if query == "-" else query
        dotstore.export_query(store, file, query, typed_params(store, query, params), format=output_format)
    sys.stdout.flush()


def _report(receipt: "dotstore.ExportReceipt") -> None:
    if receipt.rows is not None:
        note(f"Wrote {plural(receipt.rows, 'row')} from {plural(receipt.chosen, 'trace')}.")
    for reason, count in receipt.dropped.most_common():
        note(f"  dropped {count:,}: {reason}")
    for change, count in receipt.changed.most_common():
        note(f"  changed {count:,}: {change}")


def _stdout(*, binary: bool) -> IO[Any]:
    if binary and sys.stdout.isatty():
        raise click.UsageError("Parquet is not for a terminal: add -o FILE")
    return sys.stdout.buffer if binary else sys.stdout
