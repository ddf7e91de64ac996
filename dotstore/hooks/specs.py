"""The hooks that a plugin module can implement."""

from collections.abc import Iterable

import click
import pluggy

from dotstore.hooks.exporter import Exporter
from dotstore.hooks.plugin import Analyzer, Classifier, Validator
from dotstore.hooks.reader import Reader

hookspec = pluggy.HookspecMarker("dotstore")
hookimpl = pluggy.HookimplMarker("dotstore")


@hookspec
def dotstore_readers() -> Iterable[Reader] | None:
    """Return readers, which turn a log's records into traces."""


@hookspec
def dotstore_validators() -> Iterable[Validator] | None:
    """Return validators, which run first."""


@hookspec
def dotstore_classifiers() -> Iterable[Classifier] | None:
    """Return classifiers, of which a store uses one for `nodes.step_type`."""


@hookspec
def dotstore_analyzers() -> Iterable[Analyzer] | None:
    """Return analyzers, which run last."""


@hookspec
def dotstore_exporters() -> Iterable[Exporter] | None:
    """Return formats for `dotstore export`."""


@hookspec
def dotstore_commands() -> Iterable[click.Command] | None:
    """Return click commands to add to `dotstore`."""
