import io
import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dotstore
from dotstore import Edge, Node, Trace

AWKWARD = [
    'say "hi" \\',
    '"]; x -> y [label="',
    "<b>x</b> &amp; ]]>",
    r"\N \G \l \n",
    "`**b**` _i_ $$x$$",
    "%% fa:fa-user #35;",
    "direction TB",
    "日本語 😀 {a|b}",
]
TRACE = Trace(
    [Node(n, text, "proposer") for n, text in enumerate(AWKWARD, -1)],
    [Edge(n, n + 1, text) for n, text in enumerate(AWKWARD, -1)],
)

needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")


def run_dot(source, output):
    done = subprocess.run(["dot", f"-T{output}"], input=source.encode(), capture_output=True, check=True)
    return done.stdout


@needs_graphviz
def test_graphviz_draws_text_as_it_is():
    svg = ElementTree.fromstring(run_dot(dotstore.graph_text(TRACE, "graphviz"), "svg"))

    def texts(kind):
        return [
            [text.text for text in group.findall("{*}text")]
            for group in svg.findall(f".//*[@class='{kind}']")
        ]

    nodes = [[f"{n} · proposer", text] for n, text in enumerate(AWKWARD, -1)]
    assert sorted(texts("node")) == sorted([*nodes, ["7 · missing"]])
    assert sorted(texts("edge")) == sorted([text] for text in AWKWARD)


@needs_graphviz
def test_several_traces_are_one_graphviz_graph(store, cli):
    store.add(TRACE)
    store.add(["One step.", "x" * 20_000])
    drawn = json.loads(run_dot(cli("export", "--format", "dot").stdout, "json"))
    assert [len(item["nodes"]) for item in drawn["objects"] if "nodes" in item] == [9, 2]


def test_mermaid_labels_hold_no_syntax_and_decode_to_the_text():
    source = dotstore.graph_text(TRACE, "mermaid")
    nodes = re.findall(r'^  n\w+\["[^"<]*<br>([^"]*)"\]$', source, re.M)
    edges = re.findall(r'^  n\w+ -->\|"([^"]*)"\| n\w+$', source, re.M)
    for labels in (nodes, edges):
        assert [re.sub(r"#(\d+);", lambda m: chr(int(m[1])), label) for label in labels] == AWKWARD
        assert not re.search(r"[][<>&`*_$%:#;\\{|]|direction T", re.sub(r"#\d+;", "", "".join(labels)))


def test_mermaid_shows_statuses_and_inferred_edges_and_keeps_a_bare_chain_in_order():
    graph = Trace([Node(1, "a", status="invalidated"), Node(2, "b")], [Edge(1, 2, "depends", "reader")])
    assert dotstore.graph_text(graph, "mermaid").splitlines()[:4] == [
        "flowchart TD",
        '  n1["1 · invalidated<br>a"]:::invalidated',
        '  n2["2<br>b"]',
        "  n1 -.-> n2",
    ]
    assert "n1 ~~~ n2" in dotstore.graph_text(Trace([Node(1), Node(2)]), "mermaid")


def test_a_diagram_too_large_for_mermaid_warns():
    with pytest.warns(dotstore.DotstoreWarning, match="maxEdges of 500"):
        dotstore.graph_text(Trace([Node(n) for n in range(502)]), "mermaid")


@pytest.mark.slow
@given(st.text(min_size=1) | st.sampled_from([*AWKWARD, " a\r\nb\t", "\x1b[0m\x85\u202e\uffff"]))
def test_graphml_gives_back_any_text_that_xml_can_hold(text):
    trace = Trace([Node(1, text, score=0.1)], [Edge(1, 1, text)])
    graph = networkx.parse_graphml(dotstore.graph_text(trace, "graphml"), node_type=int)
    illegal = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
    expected = illegal.sub(lambda match: ascii(match[0])[1:-1], trace.nodes[0].text)
    assert graph.nodes[1].get("text", "") == graph.edges[1, 1].get("kind", "") == expected
    assert graph.nodes[1]["score"] == 0.1


def test_graphml_of_several_traces_keeps_every_node_and_parallel_edge(store):
    store.add(TRACE)
    store.add(Trace([Node(1, "a", status="pruned"), Node(2, "b")], [Edge(1, 2, "use"), Edge(1, 2, "refine")]))
    file = io.StringIO()
    assert dotstore.export_traces(store, file, format="graphml") == 2
    graph = networkx.parse_graphml(file.getvalue())
    assert len(graph) == 11
    assert graph.nodes["1:7"]["missing"] is True
    assert graph.nodes["2:1"]["status"] == "pruned"
    assert [edge["kind"] for edge in graph["2:1"]["2:2"].values()] == ["use", "refine"]
