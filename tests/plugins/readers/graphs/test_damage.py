"""Whatever is done to a log, its reader gives traces that the plugins accept, or a cause."""

import copy
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dotstore
from dotstore import Annotation, Status
from dotstore_plugins.readers.graphs import dotstore_readers
from graph_samples import LAYOUTS, breadth_first_search, diagram, graph, plan, sorting_run, visit

READERS = {reader.name: reader for reader in dotstore_readers()}
EXPORT = graph([(1, 2, "use")], statuses=[Status(2, "ok", 1)], annotations=[Annotation("note", "x", 1)])
LOGS = [
    (
        "native-graph",
        dotstore.to_native(EXPORT) | {"annotations": [{"name": "n", "created_at": "2024-01-01"}]},
    ),
    ("native-graph", {"nodes": [{"id": "a", "score": 1, "char_start": 0}, {"id": "b", "parents": ["a"]}]}),
    (
        "node-link",
        {"directed": True, "graph": {}, "nodes": [{"id": "a"}], "links": [{"source": 0, "target": 0}]},
    ),
    ("intent-kit", plan()),
    ("tot", breadth_first_search()),
    ("tot", {"idx": 1, "ys": ["a"], "infos": [{"r": 1}], "usage_so_far": {"cost": 1}}),
    ("tot", [visit(["a"]), visit(["a", "b"], impossible=1)]),
    ("got", sorting_run()),
]
JUNK = st.sampled_from(
    [None, True, -1, 10**400, 0.5, float("nan"), "", "x", "\0", [], [[]], [None], [1, "a"], {}, {"id": {}}]
)


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places(value[key])


def check(trace):
    for plugin in ("dag", "value"):
        dotstore.run_plugin(plugin, [trace])
    assert all(finding.message for finding in dotstore.validate(trace))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "log"), LOGS)
@given(st.data())
def test_a_damaged_record_is_read_or_refused_on_purpose(name, log, data):
    log = copy.deepcopy(log)
    for _ in range(data.draw(st.integers(1, 2))):
        holder, key = data.draw(st.sampled_from(list(places(log)) or [([None], 0)]))
        if data.draw(st.booleans()):
            holder[key] = copy.deepcopy(data.draw(JUNK))
        else:
            del holder[key]
    record = dotstore.Record(log, previous=log)
    assert all(reader.recognises(record) in (True, False) for reader in READERS.values())
    samples = []
    with suppress(dotstore.ReadError):
        samples = list(READERS[name].read(record))
    for sample in samples:
        check(sample.graph or dotstore.Trace())


PIECES = st.sampled_from(
    [
        *(
            "\n",
            "\n@node id=",
            "\n@edge src=",
            "\n@status target=",
            "\n@prop id=1 ",
            "\n@eq src=1 dst=",
            "```",
        ),
        *(
            "<critic>",
            "</critic>",
            "@@len=7@@",
            "9" * 30,
            "[" * 2000,
            " role=",
            "=",
            "\ud800",
            "NaN",
            "1",
            "-",
        ),
    ]
)


@given(st.sampled_from(list(LAYOUTS)), st.lists(st.tuples(st.integers(0, 600), st.integers(0, 9), PIECES)))
def test_a_damaged_diagram_is_a_graph_or_no_diagram(layout, edits):
    text = diagram(layout)
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    check(READERS["dot"].from_text(text) or dotstore.Trace())
