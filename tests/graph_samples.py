"""Small invented logs and graphs."""

from hypothesis import strategies as st

import dotstore
from dotstore import Edge, Node, Trace


def graph(edges, ids=None, **columns):
    ids = ids or sorted({end for edge in edges for end in edge[:2]})
    return Trace([Node(n, role="thought") for n in ids], [Edge(*edge) for edge in edges], **columns)


def links(trace):
    return sorted((edge.src, edge.dst) for edge in trace.edges)


def run(plugin, trace, **options):
    [results] = dotstore.run_plugin(plugin, [trace], options={f"{plugin}.{k}": v for k, v in options.items()})
    return results


def codes(trace):
    return sorted(finding.code for finding in dotstore.validate(trace))


@st.composite
def graphs(draw, acyclic=False):
    """Up to eight nodes whose ids are in no particular order, with parallel edges."""
    ids = draw(st.lists(st.integers(-3, 20), min_size=1, max_size=8, unique=True))
    place = st.integers(0, len(ids) - 1)
    pairs = draw(st.lists(st.tuples(place, place), max_size=14))
    if acyclic:
        pairs = [sorted(pair) for pair in pairs if pair[0] != pair[1]]
    role = st.sampled_from(["problem", "proposer", "proposer", "summarizer"])
    status = st.sampled_from([None, None, "pruned", "validated", "invalidated"])
    score = st.none() | st.integers(0, 3)
    nodes = [Node(n, role=draw(role), status=draw(status), score=draw(score)) for n in ids]
    kind = st.sampled_from([None, "a", "b", "entails"])
    return Trace(nodes, [Edge(ids[a], ids[b], draw(kind)) for a, b in pairs])


def breadth_first_search(idx=7, tokens=100):
    first = ["2 + 4 = 6 (left: 4 6)\n", "2 * 4 = 8 (left: 4 8)\n", "2 + 4 = 6 (left: 4 6)\n"]
    second = [first[0] + "Answer: (2 + 4) * 4 = 24\n", first[1] + "Answer: 2 * 4 + 4 = 24\n"]
    return {
        "steps": [
            {"x": "2 4 4", "ys": [""], "new_ys": first, "values": [3, 1, 0], "select_new_ys": first[:2]},
            {
                "x": "2 4 4",
                "ys": first[:2],
                "new_ys": second,
                "values": [5, 9],
                "select_new_ys": second[::-1],
            },
        ],
        "idx": idx,
        "ys": second[::-1],
        "infos": [{"r": 0}, {"r": 1}],
        "usage_so_far": {"completion_tokens": tokens, "prompt_tokens": 2 * tokens, "cost": tokens / 100},
    }


def visit(actions, reward=0.1, impossible=0):
    return {"actions": actions, "info": {"r_word": reward}, "count": {"sure": 1, "impossible": impossible}}


def operation(name, *currents, scores=None, state=None, **lists):
    thoughts = [{"original": "[4, 1, 3, 2]", "current": current, **(state or {})} for current in currents]
    scored = {"scored": [True] * len(scores), "scores": scores} if scores else {}
    return {"operation": name, "thoughts": thoughts, **scored, **lists}


def sorting_run():
    return [
        operation("generate", "[4, 1]", "[3, 2]"),
        operation("selector", "[4, 1]"),
        operation("generate", "[1]", "[1, 4]"),
        operation("score", "[1]", "[1, 4]", scores=[1, 0]),
        operation("keep_best_n", "[1, 4]", scores=[0]),
        operation("selector", "[3, 2]"),
        operation("generate", "[2, 3]"),
        operation("aggregate", "[1, 2, 3, 4]"),
        operation("score", "[1, 2, 3, 4]", scores=[0]),
        operation(
            "ground_truth_evaluator", "[1, 2, 3, 4]", compared_to_ground_truth=[True], problem_solved=[True]
        ),
        {"prompt_tokens": 30, "completion_tokens": 12, "cost": 0.5},
    ]


def plan():
    return {
        "nodes": {
            "route": {"type": "classifier", "description": "Pick a desk", "output_labels": ["pay", "reset"]},
            "take_payment": {"type": "action"},
            "reset_password": {"type": "action", "description": "Send a link"},
        },
        "edges": [
            {"from": "route", "to": "take_payment", "label": "pay"},
            {"from": "route", "to": "reset_password", "label": "reset"},
        ],
        "entrypoints": ["route"],
        "default_llm_config": {"model": "small", "temperature": 0.2, "max_tokens": 64},
    }


#: Each turn's role, text and records.
DIAGRAM = [
    ("problem", "Is 91 prime?", []),
    ("proposer", "It is odd, so it is prime.", ["@edge src=1 dst=2 kind=use"]),
    (
        "critic",
        "Wrong: 9 is odd too.",
        ["@edge src=2 dst=3 kind=critique", "@status target=2 mark=invalidated"],
    ),
    ("proposer", "91 = 7 * 13.", ["@edge src=3 dst=4 kind=refine"]),
    ("critic", "I find no errors.", ["@edge src=4 dst=5 kind=critique", "@status target=4 mark=validated"]),
    ("summarizer", "No, it is not.", ["@edge src=4 dst=6 kind=use"]),
]
LAYOUTS = {
    "records first": "{records}\n{text}\n",
    "open tags": "<{role}>\n{text}\n{records}\n",
    "closed tags": "<{role}>\n{records}\n{text}\n</{role}>\n",
    "one line": "<{role}>{records}\n{text}</{role}>",
    "one line, open": "<{role}>{records}\n{text}",
    "records after the tag": "<{role}>{text}</{role}>\n{records}\n",
    "records after the words": "<{role}>{text} {records}</{role}>",
    "bold tags": "**<{role}>**\n{text}\n{records}\n",
    "tags only": "<{role}>\n{text}\n</{role}>\n",
    "open tags only": "<{role}> {text}",
}


def diagram(layout="records first"):
    return "\n".join(
        LAYOUTS[layout].format(
            role=role, text=text, records="\n".join([f"@node id={n} role={role}", *records])
        )
        for n, (role, text, records) in enumerate(DIAGRAM, 1)
    )
