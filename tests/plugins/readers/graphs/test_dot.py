import pytest

from dotstore import Edge, Status
from graph_samples import DIAGRAM, LAYOUTS, codes, diagram, links, run

EDGES = [(1, 2, "use"), (2, 3, "critique"), (3, 4, "refine"), (4, 5, "critique"), (4, 6, "use")]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("place", ["file", "windows file", "fence", "completion", "thinking"])
def test_every_layout_gives_the_same_graph(read_graphs, layout, place):
    text = diagram(layout)
    [trace] = read_graphs(
        {
            "file": text,
            "windows file": "\ufeff" + text.replace("\n", "\r\n"),
            "fence": f"Here it is:\n```xml\n{text}\n```\n",
            "completion": {"model": "m", "response": text},
            "thinking": f"<think>\n{text}\n</think>\nNo, it is not.",
        }[place]
    )
    inferred = "dot" if "only" in layout else None
    assert [(node.role, node.text) for node in trace.nodes] == [turn[:2] for turn in DIAGRAM]
    assert trace.edges == tuple(Edge(*edge, inferred) for edge in EDGES)
    assert trace.statuses == (Status(2, "invalidated", 3, inferred), Status(4, "validated", 5, inferred))
    assert (trace.format, trace.problem, trace.answer) == ("dot", "Is 91 prime?", "No, it is not.")
    assert codes(trace) == []


def test_a_legend_is_not_part_of_the_graph(read_graphs):
    legend = "Use <problem> and:\n- <critic>: Checks.\n@node id=N role=a|b\n@status target=<i> mark=validated"
    [trace] = read_graphs(f"{legend}\n\n{diagram('open tags')}")
    assert (len(trace.nodes), len(trace.statuses), trace.meta) == (6, 2, {"outside_text": legend})


@pytest.mark.parametrize(
    "prose",
    [
        "The prompt wants a <proposer> tag. Then comes a <critic> tag.",
        "Wrap a step in <proposer> and </proposer>, and a review in <critic> and </critic>.",
        "<proposer> offers a step.\n<critic> checks that step.\n<summarizer> ends it all.",
        "A record such as @node id=1 role=problem opens it, and @node id=2 role=proposer follows.",
        "<problem>Add 2 and 2.</problem>\nThat makes 4.",
        "I should explain the format first. " * 9 + "\n<proposer>A</proposer>\n<critic>B</critic>\nLike so.",
    ],
)
def test_prose_that_mentions_the_format_stays_a_chain(read_graphs, prose):
    [trace] = read_graphs({"reasoning": prose})
    assert trace.kind == "chain"


def test_a_tag_mentioned_in_a_thought_stays_in_its_text(read_graphs):
    text = "The <critic> will object, and `</proposer>` ends this."
    [trace] = read_graphs(diagram("closed tags").replace("91 = 7 * 13.", text))
    assert (len(trace.nodes), trace.nodes[3].text) == (6, text)


def test_literal_text_is_counted_in_bytes_and_never_parsed(read_graphs):
    literal = "é→\n@node id=9 role=critic\n<critic>"
    [trace] = read_graphs(
        f"@node id=1 role=problem\n@@len={len(literal.encode())}@@{literal}\n@node id=2 role=proposer\nOn."
    )
    assert [node.text for node in trace.nodes] == [literal, "On."]


def test_relations_and_propositions_are_kept_out_of_the_dag(read_graphs):
    records = '@entails src=4 dst=2 witness=5\n@eq src=2 dst=4\n@prop id=4 {"gt": [91, 7]}'
    [trace] = read_graphs(diagram().replace("I find no errors.", records))
    assert {Edge(4, 2, "entails"), Edge(2, 4, "eq")} < set(trace.edges)
    assert trace.nodes[3].meta == {"prop": {"gt": [91, 7]}}
    assert (codes(trace), run("dag", trace).artifact("branch_points")) == ([], [4])


def test_the_first_status_stands(read_graphs):
    [trace] = read_graphs(diagram() + "@status target=2 mark=validated")
    assert (trace.nodes[1].status, len(trace.statuses)) == ("invalidated", 3)


def test_records_without_edges_get_none_invented(read_graphs):
    [trace] = read_graphs("@node id=1 role=problem\nWhy?\n@node id=2 role=proposer\nBecause.")
    assert trace.edges == ()


def test_a_critic_reviews_every_proposal_since_the_last(read_graphs):
    [trace] = read_graphs(
        "<proposer>A</proposer><proposer>B</proposer><critic>Both hold.</critic><summarizer>C"
    )
    assert links(trace) == [(1, 2), (1, 3), (1, 4), (2, 3), (2, 4)]


@pytest.mark.parametrize(
    ("critique", "mark"),
    [
        ("The step is valid.", "validated"),
        ("There are no obvious errors or mistakes here.", "validated"),
        ("Nothing wrong with it.", "validated"),
        ("Correct, and it avoids the earlier mistake.", "validated"),
        ("This is correct: the claim is false.", "validated"),
        ("Correct. 91 is not a valid prime.", "validated"),
        ("That isn't quite right.", "invalidated"),
        ("The sum is correct, but the product is wrong.", "invalidated"),
        ("Incorrect; the right value is 7.", "invalidated"),
        ("The correct value is 7, not 6.", "invalidated"),
        ("This does not follow.", "invalidated"),
        ("这一步不正确。", "invalidated"),
        ("Please check whether this is correct.", None),
        ("Is that right?", None),
        ("Indeed 2 * 3 = 6, which shows the earlier claim was wrong.", None),
        ("Yes, so calling it 7 is a mistake.", None),
        ("This is valid. My objection was mistaken.", "validated"),
        ("Yes, but the unit is wrong.", "invalidated"),
        ("The earlier claim was wrong, and this one is flawed too.", "invalidated"),
        ("Consider the units.", None),
    ],
)
def test_a_verdict_is_inferred_from_the_critics_words(read_graphs, critique, mark):
    [trace] = read_graphs(f"<proposer>It is 6.</proposer>\n<critic>{critique}</critic>")
    assert trace.nodes[0].status == mark
