"""Hooks behave as pluggy's do, across plugins."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

import dotstore

ADDING = """
import click, dotstore

@click.command()
@click.option("--times", default=1)
@dotstore.pass_store
def tally(store, times):
    'Count the traces.'
    click.echo(len(store.ids()) * times)

@dotstore.hookimpl
def dotstore_commands():
    return [tally]

@dotstore.hookimpl
def dotstore_exporters():
    yield dotstore.Exporter("sizes", lambda traces: ({"steps": len(t.nodes), "of": len(traces)} for t in traces))
    yield dotstore.Exporter("prose", lambda traces: (" ".join(t.texts) for t in traces), suffixes=("html",))
"""


def counting(number):
    return dotstore.Analyzer("count", "1", lambda _: dotstore.Metric("n", number))


def module(function, **options):
    return SimpleNamespace(dotstore_analyzers=dotstore.hookimpl(**options)(function))


def counted(*plugins):
    return dotstore.run_plugin("count", "One.", plugins=plugins)[0].metric("n")


def test_the_last_plugin_keeps_a_name_unless_another_asks_to_go_first():
    assert counted(module(lambda: [counting(1)]), counting(2)) == 2
    assert counted(module(lambda: [counting(1)], tryfirst=True), counting(2)) == 1


def test_a_wrapper_sees_and_changes_what_other_plugins_offer():
    def opt_in():
        return [[replace(item, default=item.name == "count") for item in items] for items in (yield)]

    results = dotstore.analyze("One.", plugins=[module(opt_in, wrapper=True), counting(1)]).results
    assert "count" in results and "signature" not in results


def failing_wrapper():
    yield
    raise KeyError("late")


@pytest.mark.parametrize(
    "broken",
    [
        module(lambda: 1 / 0),
        module(lambda: ["text"]),
        module(lambda unknown: []),
        module(failing_wrapper, wrapper=True),
        SimpleNamespace(dotstore_analysers=dotstore.hookimpl(lambda: [])),
    ],
)
def test_a_broken_hook_is_one_warning_and_costs_no_other_plugin(broken):
    with pytest.warns(dotstore.DotstoreWarning, match="cannot be loaded") as caught:
        assert counted(counting(1), broken, module(lambda: None)) == 1
    assert len(caught) == 1


@pytest.fixture
def adding(store, tmp_path):
    store.add(["One.", "Two."])
    (path := tmp_path / "adding.py").write_text(ADDING)
    return "--plugin", path


def test_a_plugin_adds_a_command_that_gets_the_store(cli, adding):
    assert cli(*adding, "tally", "--times", 3).stdout == "3\n"
    assert "Count the traces." in cli(*adding, "--help").stdout
    cli("tally", code=2)


def test_a_plugin_adds_formats_to_export(cli, adding, tmp_path):
    assert json.loads(cli(*adding, "export", "--format", "sizes").stdout) == {"steps": 2, "of": 1}
    cli(*adding, "export", "-o", tmp_path / "out.html")
    assert (tmp_path / "out.html").read_text() == "One. Two."
    assert "choose from" in cli("export", "--format", "sizes", code=2).stderr
