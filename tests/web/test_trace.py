import re

from hypothesis import given, settings
from hypothesis import strategies as st

import dotstore
from dotstore import Edge, Node, Trace


def drawn(client, address):
    page = client.get(address).text
    return [int(n) for n in re.findall(r'<a class="node [^>]*data-step="(-?\d+)"', page)]


def test_every_example_has_its_pages_by_id_and_by_digest(filled, client):
    for trace in filled.traces():
        assert drawn(client, f"/traces/{trace.id}") == [node.id for node in trace.nodes]
    assert client.get(f"/api/traces/{trace.digest}").json["id"] == trace.id
    for missing in (
        "/traces/999",
        "/traces/no-such",
        "/traces/1?step=999",
        "/api/traces/999",
        "/api/nothing",
    ):
        assert client.get(missing).status_code == 404


def test_the_json_holds_all_that_show_gives(filled, client, cli):
    [trace_id] = filled.ids("format = 'dot'")
    shown, served = cli.json("show", trace_id), client.get(f"/api/traces/{trace_id}").json
    assert all(0 < node.pop("confidence") <= 1 for node in served["nodes"])
    assert {name: served[name] for name in shown} == shown


def test_pruned_branches_fold(store, client, tree):
    address = f"/traces/{store.add(tree)}"
    assert drawn(client, address) == [1, 2, 3]
    assert re.findall(r"\+(\d+) pruned", client.get(address).text) == ["10", "1"]
    assert drawn(client, address + "?unfold=2") == [1, 2, 3, 20]
    assert drawn(client, address + "?step=30") == [1, 2, 3, 10, 30]
    assert drawn(client, address + "?pruned=show") == [node.id for node in tree.nodes]


def test_a_long_trace_comes_in_pages_and_a_step_finds_its_own(store, client):
    address = f"/traces/{store.add([f'Then add {n}.' for n in range(1005)])}"
    assert drawn(client, address) == list(range(1, 1001))
    assert (
        drawn(client, address + "?step=1003") == drawn(client, address + "?page=2") == list(range(1001, 1006))
    )


def test_a_third_party_plugins_results_and_failures_appear(url, explore):
    def judge(trace):
        yield dotstore.Metric("hedges", 41)
        yield dotstore.Metric("surprise", 0.625, node_id=2)
        yield dotstore.Artifact("verdict", {"tone": "breezy"})
        yield dotstore.Label(1, "overture")
        yield dotstore.Finding("hedge", "This step hedges.", node_id=2)

    class Plugin:
        @dotstore.hookimpl
        def dotstore_analyzers(self):
            return [dotstore.Analyzer("judge", "1", judge), dotstore.Analyzer("broken", "1", lambda _: 1 / 0)]

    with dotstore.open(url, plugins=[Plugin()]) as store:
        store.add(["First this.", "Maybe that."])
    page = explore(url).get("/traces/1").text
    for text in (
        "hedges <b>41",
        "surprise <b>0.625",
        "breezy",
        "overture",
        "This step hedges.",
        "division by zero",
    ):
        assert text in page


def test_a_corrected_step_loses_the_classifiers_confidence(store, client):
    store.annotate(store.add(["3 + 4 = 7", "So it is 7."]), {"step_type": "MINE"}, node_id=1)
    first, second = client.get("/api/traces/1").json["nodes"]
    assert (first["step_type"], first["confidence"]) == ("MINE", None)
    assert second["confidence"] > 0
    assert 't-other" title="">MINE' in client.get("/traces/1").text


def test_control_characters_are_shown_rather_than_obeyed(store, client):
    store.add(["Pay \u202eevil\x1b[0m."])
    assert r"Pay \u202eevil\x1b[0m." in client.get("/traces/1").text


def test_any_graph_is_drawn_with_each_node_listed_once(explore, new_url):
    ids = st.integers(-2, 9)
    marks = st.sampled_from([None, "pruned", "pruned", "selected", "odd"])
    nodes = st.builds(Node, ids, role=st.sampled_from([None, "thought"]), status=marks, score=st.none() | ids)
    edges = st.builds(Edge, ids, ids, st.sampled_from([None, "use", "eq"]))

    @settings(max_examples=40)
    @given(st.builds(Trace, st.lists(nodes, max_size=10), st.lists(edges, max_size=20)))
    def check(trace):
        page = client.get(f"/traces/{store.add(trace)}?pruned=fold")
        assert page.status_code == 200
        assert sorted(map(int, re.findall(r'id="step-(-?\d+)"', page.text))) == sorted(
            n.id for n in trace.nodes
        )

    with dotstore.open(url := new_url("sqlite")) as store:
        client = explore(url)
        check()


def test_compare_and_similar_give_the_librarys_answers(filled, client):
    a, b = filled.get(1), filled.get(2)
    compared = client.get("/api/compare?a=1&b=2").json
    assert compared["simstruct"] == dotstore.simstruct(a, b).simstruct
    assert [tuple(block["a"]) for block in compared["alignment"]] == [
        block.a for block in dotstore.align(a, b)
    ]
    page = client.get("/compare?a=1&b=2").text
    assert f"{compared['steps']:.3f}" in page
    assert page.partition("<table")[2].count("?step=") == len(a.nodes) + len(b.nodes)

    nearest = [row["trace_id"] for row in dotstore.similar(filled, 1, n=3)]
    assert [row["id"] for row in client.get("/api/traces/1/similar?n=3").json["traces"]] == nearest
    assert f"/compare?a=1&amp;b={nearest[0]}" in client.get("/traces/1/similar").text


def test_a_trace_without_a_signature_cannot_be_compared(store, client):
    store.add(Trace([Node(1), Node(2)], [Edge(1, 2), Edge(2, 1)]))
    for address in ("/compare?a=1&b=1", "/traces/1/similar"):
        response = client.get(address)
        assert (response.status_code, "has no signature" in response.text) == (422, True)
