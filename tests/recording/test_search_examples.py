import operator
import runpy
import sys
from fractions import Fraction

import pytest


@pytest.fixture
def example(checkout, url, monkeypatch, capsys):
    def run(name):
        monkeypatch.setattr(sys, "argv", [name, url])
        runpy.run_path(str(checkout / "examples" / name), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_the_sort_stores_one_trace_whose_best_thought_is_the_merge(example, store):
    example("sort_by_merging.py")
    [trace] = store.traces()
    best = trace.results["value"].artifact("best_node")
    texts = {node.id: node.text for node in trace.nodes}
    assert texts[best] == trace.answer == "[3,9,10,19,27,38,43,82]"
    assert [texts[edge.src] for edge in trace.edges if edge.dst == best] == ["[3,27,38,43]", "[9,10,19,82]"]
    assert (trace.valid, trace.correct) == (True, True)


def test_the_game_of_24_compares_three_strategies_whose_answers_are_right(example, store):
    header, *lines = [line.split() for line in example("game_of_24.py").splitlines()]
    chain, tree, graph = (
        {n: int(cell) for n, cell in zip(header[1:], row[1:], strict=True)} for row in lines
    )
    assert [row[0] for row in lines] == ["chain", "tree", "graph"]
    assert chain["solved"] < tree["solved"] <= graph["solved"]
    assert chain["tokens"] < graph["tokens"] < tree["tokens"]

    operators = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
    for row in store.sql("select problem, answer from traces where correct"):
        left = [Fraction(number) for number in row["problem"].split()[-4:]]
        for a, symbol, b, _, _ in map(str.split, row["answer"].split("; ")):
            left.remove(Fraction(a))
            left.remove(Fraction(b))
            left.append(operators[symbol](Fraction(a), Fraction(b)))
        assert left == [24]
    merging = store.sql(
        "select distinct name from traces join edges on trace_id = id where edges.kind = 'merge'"
    )
    assert [row["name"] for row in merging] == ["graph"]
