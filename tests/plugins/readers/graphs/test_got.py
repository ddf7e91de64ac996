import json
from datetime import UTC, datetime

import pytest

import dotstore
from graph_samples import codes, links, operation, run, sorting_run


def test_branches_that_follow_each_other_in_the_log_meet_at_the_aggregate(read_graphs):
    [trace] = read_graphs(sorting_run())
    assert [(node.text, node.score, node.status) for node in trace.nodes] == [
        ("[4, 1]", None, None),
        ("[3, 2]", None, None),
        ("[1]", 1, "pruned"),
        ("[1, 4]", 0, "selected"),
        ("[2, 3]", None, None),
        ("[1, 2, 3, 4]", 0, None),
    ]
    assert links(trace) == [(1, 3), (1, 4), (2, 5), (4, 6), (5, 6)]
    assert {edge.inferred_by for edge in trace.edges} == {"got"}
    assert (trace.problem, trace.answer, trace.correct) == ("[4, 1, 3, 2]", "[1, 2, 3, 4]", True)
    assert (trace.input_tokens, trace.output_tokens, trace.lower_is_better) == (30, 12, True)
    assert (codes(trace), run("value", trace).artifact("best_path")) == ([], [1, 4, 6])


def test_a_results_folder_supplies_the_setting(tmp_path):
    folder = tmp_path / "big_io-got_2024-03-05_10-20-30"
    (folder / "got").mkdir(parents=True)
    config = {"data": [[3, "[4, 1, 3, 2]", "[1, 2, 3, 4]"]], "methods": ["got"], "lm": "big-1"}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "got" / "3.json").write_text(json.dumps(sorting_run()))
    [trace] = dotstore.read(tmp_path)
    assert (trace.model, trace.problem_id, trace.expected) == ("big-1", "3", "[1, 2, 3, 4]")
    assert (trace.run, trace.created_at) == (folder.name, datetime(2024, 3, 5, 10, 20, 30, tzinfo=UTC))


@pytest.mark.parametrize("order", ["a b c d ab cd abcd", "a b ab c d cd abcd"])
def test_four_branches_merge_in_pairs(read_graphs, order):
    log = [operation("generate", *"ABCD")]
    for name in order.split():
        branch = [operation("selector", name.upper()), operation("generate", name)]
        log += branch if len(name) == 1 else [operation("aggregate", name)]
    [trace] = read_graphs(log)
    text = {node.id: node.text for node in trace.nodes}
    merged = {(text[edge.src], text[edge.dst]) for edge in trace.edges if edge.kind == "aggregate"}
    assert merged == {("a", "ab"), ("b", "ab"), ("c", "cd"), ("d", "cd"), ("ab", "abcd"), ("cd", "abcd")}


def test_a_thought_that_lacks_the_keys_of_the_one_before_is_a_new_root(read_graphs):
    first, second = {"by_cost": 1}, {"by_time": 1}
    log = [operation("generate", "a", state=first), operation("generate", "b", state=second)]
    log.append(operation("generate", "a2", state=first))
    assert links(read_graphs(log)[0]) == [(1, 3)]


def test_the_search_goes_on_from_an_earlier_thought_that_is_kept_again(read_graphs):
    log = [operation("generate", "a"), operation("score", "a", scores=[9]), operation("keep_best_n", "a")]
    log += [operation("generate", "b"), operation("score", "b", scores=[2]), operation("keep_best_n", "a")]
    [trace] = read_graphs([*log, operation("generate", "c")])
    assert (links(trace), trace.nodes[1].status, trace.lower_is_better) == ([(1, 2), (1, 3)], "pruned", False)


def test_of_identical_thoughts_the_one_with_the_kept_score_is_kept(read_graphs):
    log = [operation("generate", "a", "a"), operation("score", "a", "a", scores=[3, 1])]
    [trace] = read_graphs([*log, operation("keep_best_n", "a", scores=[1])])
    assert [node.status for node in trace.nodes] == ["pruned", "selected"]


def test_validated_means_checked_and_validity_is_the_verdict(read_graphs):
    checked = operation("validate_and_improve", "a", "b2", "c", validated=[True, True, False])
    [trace] = read_graphs(
        [operation("generate", "a", "b", "c"), checked | {"validity": [False, True, False]}]
    )
    assert [node.status for node in trace.nodes] == ["invalidated", None, None, "validated"]
    assert links(trace) == [(2, 4)]


def test_an_unscored_thought_has_no_score(read_graphs):
    [trace] = read_graphs([operation("generate", "a", "b", scores=[0, 4]) | {"scored": [False, True]}])
    assert [node.score for node in trace.nodes] == [None, 4]


def test_a_failed_run_is_stored_empty(read_graphs):
    [trace] = read_graphs([operation("generate"), operation("aggregate"), {"prompt_tokens": 0, "cost": 0}])
    assert (trace.kind, codes(trace)) == ("graph", ["empty"])


def test_runs_gathered_in_a_list_stay_apart(read_graphs):
    assert read_graphs([sorting_run(), sorting_run()]) == read_graphs(sorting_run()) * 2


def test_an_aggregate_cannot_make_millions_of_edges(read_graphs):
    many = [str(n) for n in range(1001)]
    with pytest.raises(dotstore.ReadError, match="edges"):
        read_graphs([operation("generate", *many), operation("aggregate", *many)])


def test_false_saved_as_text_is_false(read_graphs):
    [trace] = read_graphs([operation("generate", "a", validity=["False"], problem_solved=["false"])])
    assert (trace.nodes[0].status, trace.correct) == ("invalidated", False)
