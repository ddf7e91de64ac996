import pytest

import dotstore
from graph_samples import breadth_first_search, links, run, visit


def test_a_breadth_first_search_is_a_scored_tree(read_graphs):
    [trace] = read_graphs([breadth_first_search()])
    assert [(node.text, node.score, node.status) for node in trace.nodes] == [
        ("2 4 4", None, None),
        ("2 + 4 = 6 (left: 4 6)", 3, "selected"),
        ("2 * 4 = 8 (left: 4 8)", 1, "selected"),
        ("2 + 4 = 6 (left: 4 6)", 0, "pruned"),
        ("Answer: (2 + 4) * 4 = 24", 5, "selected"),
        ("Answer: 2 * 4 + 4 = 24", 9, "selected"),
    ]
    assert links(trace) == [(1, 2), (1, 3), (1, 4), (2, 5), (3, 6)]
    assert (trace.problem, trace.problem_id, trace.dataset) == ("2 4 4", "7", "game24")
    assert (trace.answer, trace.correct, trace.nodes[4].meta) == ("(2 + 4) * 4 = 24", True, {"r": 1})


def test_the_best_node_is_the_one_that_the_log_grades_right(read_graphs):
    outscored, pruned = (
        read_graphs([breadth_first_search()])[0],
        read_graphs([[visit(["h1. a"], 0.5), visit(["h1. a", "v1. b"], 1.0, impossible=1)]])[0],
    )
    assert run("value", outscored).artifact("best_path") == [1, 2, 5]
    assert (pruned.nodes[2].status, run("value", pruned).artifact("best_node")) == ("pruned", 3)


def test_running_totals_become_each_searchs_own_tokens(read_graphs):
    traces = read_graphs([breadth_first_search(n, tokens) for n, tokens in enumerate([100, 130, 20])])
    assert [(t.input_tokens, t.output_tokens) for t in traces] == [(200, 100), (60, 30), (40, 20)]
    assert traces[1].meta["cost"] == 0.3


def test_the_name_that_the_tool_gave_the_file_supplies_model_and_temperature(read_graphs):
    [trace] = read_graphs(
        [breadth_first_search()], "my_model-3.5_0.7_propose1_value3_greedy5_start0_end9.json"
    )
    assert (trace.model, trace.temperature) == ("my_model-3.5", 0.7)


def test_the_parent_is_the_longest_prefix(read_graphs):
    steps = [
        {"x": "Write.", "ys": [""], "new_ys": ["Plan", "Plan B"], "values": [1, 1]},
        {"x": "Write.", "ys": ["Plan", "Plan B"], "new_ys": ["Plan B: go", "Plan C"], "values": [0, 2]},
    ]
    assert links(read_graphs([{"steps": steps}])[0]) == [(1, 2), (1, 3), (2, 5), (3, 4)]


def test_each_sample_is_a_chain(read_graphs):
    ys = ["Add them.\nAnswer: 20 + 4 = 24"] * 2 + ["No idea."]
    traces = read_graphs([{"idx": 0, "ys": ys, "infos": [{"r": 1}, {"r": 1}, {"r": 0}]}])
    assert [(t.kind, t.correct) for t in traces] == [("chain", True), ("chain", True), ("chain", False)]
    assert (traces[0].answer, len({trace.digest for trace in traces})) == ("20 + 4 = 24", 3)


def test_creative_writing_is_rated_and_never_correct(read_graphs):
    [trace] = read_graphs(
        [{"idx": 0, "ys": ["Plan:\nRain.\n\nPassage:\nIt rained."], "infos": [{"rs": [1], "r": 1}]}]
    )
    assert (trace.reward, trace.correct, trace.answer, trace.dataset) == (1, None, "It rained.", "text")


def test_a_depth_first_search_backtracks(read_graphs):
    visits = [visit(["h1. a"]), visit(["h1. a", "v1. b"], impossible=1), visit(["h1. a", "v2. c"], 1.0)]
    solved, empty = read_graphs([[*visits, visit(["h2. d"])], []])
    assert links(solved) == [(1, 2), (1, 5), (2, 3), (2, 4)]
    assert [(node.text, node.status) for node in solved.nodes[2:4]] == [("v1. b", "pruned"), ("v2. c", None)]
    assert (solved.correct, solved.answer, empty.nodes) == (True, "h1. a\nv2. c", ())


def test_nothing_is_pruned_in_a_search_that_expands_hopeless_states(read_graphs):
    [trace] = read_graphs([[visit(["a"], impossible=1), visit(["a", "b"], impossible=2)]])
    assert trace.statuses == ()


def test_lists_that_should_be_parallel_are_never_misaligned(read_graphs):
    search = breadth_first_search()
    search["steps"][0]["values"].pop()
    with pytest.raises(dotstore.ReadError, match="3 candidates in new_ys, but 2 values"):
        read_graphs([search])


def test_numbers_saved_as_text_mean_the_same(read_graphs):
    [trace] = read_graphs([[visit(["a"], "1.0", impossible="0")]])
    assert (trace.correct, trace.statuses) == (True, ())
    [trace] = read_graphs([breadth_first_search() | {"usage_so_far": {"prompt_tokens": "12", "cost": "?"}}])
    assert trace.input_tokens == 12


def test_without_ys_a_step_goes_on_from_what_was_selected(read_graphs):
    search = breadth_first_search()
    del search["steps"][1]["ys"]
    assert read_graphs([search]) == read_graphs([breadth_first_search()])
