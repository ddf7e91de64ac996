"""The `dotstore` group: global flags, finding commands, and turning errors into one line."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from dotstore.cli.context import App
from dotstore.cli.output import fail, warn
from dotstore.errors import DotstoreError, DotstoreWarning, UsageError
from dotstore.release import RELEASE

#: The commands in each module of this package, in the order of `--help`.
_MODULES = {
    "ingest": ("ingest", "validate"),
    "analyze": ("analyze", "annotate"),
    "browse": ("sql", "list", "search", "schema", "plugins"),
    "show": ("show",),
    "compare": ("compare", "similar", "stability"),
    "drift": ("drift",),
    "accuracy": ("accuracy",),
    "plot": ("plot",),
    "learn": ("evaluate", "train"),
    "export": ("export",),
    "housekeeping": ("delete", "copy", "db"),
    "recover": ("recover",),
    "serve": ("serve",),
}
_HOME_OF = {name: module for module, names in _MODULES.items() for name in names}


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        # Loading the built-in plugins, which have no commands, would make `--help` several times slower.
        has_others = (ctx and ctx.params.get("plugins")) or _plugins_are_installed()
        return list(dict.fromkeys([*_HOME_OF, *(sorted(_added_commands(ctx)) if has_others else ())]))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _HOME_OF:
            return _added_commands(ctx).get(cmd_name)
        members = vars(import_module(f"dotstore.cli.{_HOME_OF[cmd_name]}")).values()
        return next((m for m in members if isinstance(m, click.Command) and m.name == cmd_name), None)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("default", DotstoreWarning)
                warnings.showwarning = lambda message, *_, **__: warn(str(message))
                return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except (Exception, KeyboardInterrupt) as error:
            if ctx.params["debug"]:
                raise
            fail(*_explanation(error))


def _plugins_are_installed() -> bool:
    """Even importing `importlib.metadata`, to ask it, would add a third to the time of `--help`."""
    lists = (path for folder in sys.path for path in Path(folder).glob("*-info/entry_points.txt"))
    return any(not x.parent.name.startswith("dotstore-") and b"[dotstore]" in x.read_bytes() for x in lists)


def _added_commands(ctx: click.Context) -> Mapping[str, click.Command]:
    from dotstore.hooks.registry import load_registry

    if "dotstore.commands" not in ctx.meta:
        files = filter(os.path.isfile, ctx.params.get("plugins") or ())
        ctx.meta["dotstore.commands"] = load_registry(files).commands
    commands: Mapping[str, click.Command] = ctx.meta["dotstore.commands"]
    return commands


def _explanation(error: BaseException) -> tuple[str, int]:
    if isinstance(error, KeyboardInterrupt):
        return "interrupted", 130
    if isinstance(error, DotstoreError):
        return str(error), 2 if isinstance(error, UsageError) else 1
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror, 1
    return f"{type(error).__name__}: {error} (--debug shows where)", 1


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "--db",
    envvar="DOTSTORE_DB",
    metavar="PATH|URL",
    help="The store [default: $DOTSTORE_DB, then dotstore.db].",
)
@click.option(
    "--plugin",
    "plugins",
    multiple=True,
    is_eager=True,
    metavar="FILE.py",
    help="Load a plugin file. Repeatable.",
)
@click.option("--no-migrate", is_flag=True, help="Refuse an older store rather than migrate it.")
@click.option("--debug", is_flag=True, help="Show the traceback of an error, or of a failed plugin.")
@click.version_option(RELEASE, prog_name="dotstore")
@click.pass_context
def cli(ctx: click.Context, db: str | None, plugins: tuple[str, ...], no_migrate: bool, debug: bool) -> None:
    """Keep chains, trees and graphs of thought in SQLite or Postgres, and query them with SQL."""
    ctx.obj = App(db, plugins, migrate=False if no_migrate else None)


def main() -> None:
    """The installed command. It owns its process, so it may tune what a library must leave alone."""
    # Batches are small matrices, for which BLAS threads only fight with `--jobs`.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Ingest makes millions of short-lived objects and almost no cycles.
    gc.set_threshold(200_000, 20, 100)
    # Once glibc has freed a block this large, it reuses the memory of smaller ones rather than map it anew.
    bytes(30 * 2**20)
    # Stop as on Ctrl-C, which keeps the results of paid calls in flight.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    try:
        cli(prog_name="dotstore")
    finally:
        gc.freeze()  # Spares the interpreter a last walk over every object.
