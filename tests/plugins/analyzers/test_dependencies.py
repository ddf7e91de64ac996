import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dotstore
from dotstore import Edge, Node, Trace, Window

SUM = ["A crate holds 48 pears.", "A basket holds 17 plums.", "Together that is 48 + 17 = 65 fruit."]


def edges(*traces, **settings):
    results = dotstore.run_plugin("dependencies", traces, **settings)
    return [[(link.src, link.dst) for link in found.links] for found in results]


def test_a_calculation_depends_on_the_steps_that_give_its_values():
    assert {(1, 3), (2, 3)} <= set(edges(SUM)[0])


def test_list_items_depend_on_their_lead_in():
    [found] = edges(["We need three things:", "- a long rope", "- two matches", "- some patience"])
    assert found == [(1, 2), (1, 3), (1, 4)]


@pytest.mark.parametrize("gap", [5, 50, 500])
def test_a_check_points_to_what_it_checks_however_far_back(gap):
    filler = [f"Then shelf {number} is painted green." for number in range(gap)]
    steps = ["I need the area.", "The area is 731 * 29 = 21199.", *filler]
    [found] = edges([*steps, "Let me double-check the area: 731 * 29 = 21199, which matches."])
    assert (2, gap + 3) in found


def test_links_use_the_ids_of_the_nodes():
    trace = Trace([Node(node_id, text) for node_id, text in zip((30, 10, 20), SUM, strict=True)])
    assert {(30, 20), (10, 20)} <= set(edges(trace)[0])


@pytest.mark.parametrize("kind", ["chain", "graph"])
def test_declared_edges_are_left_alone(kind):
    nodes = [Node(number, text) for number, text in enumerate(SUM, 1)]
    assert edges(Trace(nodes, [Edge(1, 2)], kind=kind)) == [[]]


STEPS = st.lists(
    st.sampled_from([*SUM, "", "So:", "- 48", "1. Pears", "2. Plums", "梨が48個。"]) | st.text(), max_size=8
)


@pytest.mark.slow
@settings(max_examples=40, deadline=None)
@given(st.lists(STEPS, min_size=1, max_size=4))
def test_links_point_forward_and_do_not_depend_on_the_batch(traces):
    together = edges(*traces)
    assert together == [edges(steps)[0] for steps in traces]
    for steps, found in zip(traces, together, strict=True):
        assert len(set(found)) == len(found)
        assert all(1 <= src < dst <= len(steps) for src, dst in found)


def train(windows, path):
    from dotstore_plugins.analyzers.dependencies import dotstore_analyzers

    dotstore_analyzers()[0].train(windows, path)


@pytest.mark.slow
def test_training_learns_the_labels_and_repeats_exactly(tmp_path):
    words = random.Random(0)
    two_back = ((), (), *((number,) for number in range(1, 9)))
    windows = [
        Window(tuple(f"Take {words.randrange(10_000)}." for _ in two_back), depends_on=two_back)
        for _ in range(60)
    ]
    for name in ("one", "two"):
        train(windows, tmp_path / name)
    assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()
    steps = ["Take 11.", "Take 22.", "Take 33.", "Take 44."]
    assert edges(steps, options={"dependencies.model": str(tmp_path / "one")}) == [[(1, 3), (2, 4)]]


def test_training_without_edges_is_refused(tmp_path):
    with pytest.raises(dotstore.UsageError, match="depends_on"):
        train([Window(tuple(SUM))], tmp_path / "model")


@pytest.mark.parametrize("content", [b"", b"[]", b'{"format": "other"}', b"PK\x03\x04\xff"])
def test_a_file_that_is_no_model_is_refused(tmp_path, content):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(dotstore.DotstoreError, match="not a model"):
        edges(SUM, options={"dependencies.model": str(tmp_path / "model")})
