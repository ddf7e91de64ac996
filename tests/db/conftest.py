import json

import pytest

import dotstore


def first_word(trace, swap=""):
    """Each step says its own type, so that no test here depends on a trained model."""
    for node in trace.nodes:
        if (word := node.text.partition(" ")[0]).isupper():
            yield dotstore.Label(node.id, "HYP" if word == swap else word)


class Literal:
    @dotstore.hookimpl
    def dotstore_classifiers(self):
        return [dotstore.Classifier("literal", "1", first_word, options={"swap": ""})]


@pytest.fixture
def history(url, tmp_path):
    """`history(records)` ingests native records, and gives the store."""
    opened = []

    def make(records=(), plugins=(), **flags):
        store = dotstore.open(url, plugins=[Literal(), *plugins])
        opened.append(store)
        if records:
            log = tmp_path / f"{len(opened)}.jsonl"
            log.write_text("".join(json.dumps(record) + "\n" for record in records))
            receipt = store.ingest(log, classifier="literal", jobs=1, **{"without": ["dependencies"]} | flags)
            assert receipt.stored == len(records)
        return store

    yield make
    for store in opened:
        store.close()


@pytest.fixture
def plan():
    """`plan(store, sql, params)` gives the tables that a query reads whole, by the names that it gives them."""

    def scanned(store, sql, params):
        if store.dialect == "sqlite":
            lines = [row["detail"].split() for row in store.sql(f"explain query plan {sql}", params)]
            return {words[1] for words in lines if words[0] == "SCAN" or "AUTOMATIC" in words}
        [root] = store.sql(f"explain (format json) {sql}", params)[0].values()
        names, waiting = set(), [root[0]["Plan"]]
        while waiting:
            step = waiting.pop()
            waiting += step.get("Plans", [])
            if "Relation Name" in step and not step.keys() & {"Index Cond", "Recheck Cond"}:
                names.add(step["Relation Name"])
        return names

    return scanned
