import pickle

import pytest

import dotstore
from dotstore import Analyzer, Columns, Label, Link, Node


def test_columns_behave_as_a_tuple_of_their_items():
    columns, items = Columns(Node, id=[1, 2], text="ab"), (Node(1, "a"), Node(2, "b"))
    assert (len(columns), columns[-1], columns[1:]) == (2, items[-1], items[1:])
    assert columns == items == pickle.loads(pickle.dumps(columns))
    assert next(iter(columns)).meta is not list(columns)[1].meta
    for name in ("text", "role", "meta"):
        assert Columns.values(columns, name) == Columns.values(items, name)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"src": [1]}, "needs dst"),
        ({"src": [1], "dst": [2], "to": [3]}, "has no to"),
        ({"src": [1], "dst": []}, "length"),
    ],
)
def test_wrong_columns_are_refused(columns, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Columns(Link, **columns)


def run(results):
    return dotstore.run_plugin("p", [["a", "b", "c"]], plugins=[Analyzer("p", "1", lambda _: results)])[0]


def test_a_plugins_columns_are_checked_and_ordered_like_any_results():
    assert run(Columns(Link, src=[2, 1, 1], dst=[3, 2, 2])).links == (Link(1, 2), Link(2, 3))
    assert run(Columns(Label, node_id=[2, 1], label="XY")).labels == (Label(1, "Y"), Label(2, "X"))
    with pytest.raises(dotstore.DotstoreError, match="no node of this trace"):
        run(Columns(Label, node_id=[9], label="X"))
