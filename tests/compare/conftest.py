"""Traces whose steps name their own types, so that no test here depends on what a classifier has learned."""

import json

import pytest

import dotstore

PLUGIN = """
import dotstore

def first_word(trace):
    return [dotstore.Label(node.id, node.text.split()[0]) for node in trace.nodes]

def reported(trace):
    for name, value in trace.meta.get("metrics", {}).items():
        yield dotstore.Metric(name, value)
    if "each" in trace.meta:
        yield from (dotstore.Metric("each", trace.meta["each"], node.id) for node in trace.nodes)

@dotstore.hookimpl
def dotstore_classifiers():
    return [dotstore.Classifier("first-word", "1", first_word)]

@dotstore.hookimpl
def dotstore_analyzers():
    return [dotstore.Analyzer("reported", "1", reported)]
"""


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    path = tmp_path_factory.mktemp("plugin") / "first_word.py"
    path.write_text(PLUGIN)
    return path


@pytest.fixture
def store(url, plugin):
    with dotstore.open(url, plugins=[plugin]) as opened:
        yield opened


@pytest.fixture
def fill(store, tmp_path):
    """Stores native records, whose `steps` are types joined by spaces. Ids count from 1."""

    def ingest(*records, into=store):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.jsonl"
        lines = ({**r, "steps": r["steps"].split()} if "steps" in r else r for r in records)
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        receipt = into.ingest(
            path, classifier="first-word", without=["dependencies", "outline", "repetition"], jobs=1
        )
        assert receipt.stored == len(records)

    return ingest


@pytest.fixture
def cycle():
    return {"nodes": [{"id": 1, "text": "DED", "parents": [2]}, {"id": 2, "text": "CAL", "parents": [1]}]}
