"""Solutions and search trees in which each step has a rating or a value."""

from reading_samples import QUESTION, STEPS, steps, values


def offered(*ratings, chosen=0, human=None):
    completions = [{"text": text, "rating": rating} for text, rating in ratings]
    return {"completions": completions, "chosen_completion": chosen, "human_completion": human}


def test_math_shepherds_marks_are_statuses(read):
    text = f"{QUESTION} Step 1: 80 - 3 {{}}\nStep 2: The answer is: 7 {{}}"
    [trace] = read([{"input": text.format("ки", "ки"), "label": text.format("+", "-"), "task": "sums"}])
    assert steps(trace) == ["Step 1: 80 - 3", "Step 2: The answer is: 7"]
    assert trace.marks == {1: "validated", 2: "invalidated"}
    assert values(trace, "problem answer expected dataset") == (QUESTION, "7", None, "sums")


def test_a_prm800k_solution_that_was_written_beforehand_is_a_chain(read):
    question = {"problem": QUESTION, "ground_truth_answer": "77", "pre_generated_steps": [*STEPS, "So 78."]}
    rated = [offered((STEPS[0], 0)), offered(("Another.", 1), (STEPS[1], -1), chosen=None)]
    [trace] = read([{"generation": 4, "question": question, "label": {"steps": rated}}])
    assert (steps(trace), trace.marks, trace.expected) == ([*STEPS, "So 78."], {2: "invalidated"}, "77")


def test_the_steps_that_a_prm800k_rater_chose_among_are_a_tree(ingest, scratch_store):
    rated = [
        offered(("Bad.", -1), ("Good.", 1), chosen=1),
        offered(("Worse.", -1), chosen=None, human={"text": "Mine."}),
        offered(("Done.\n\n# Answer\n\n77", 1)),
    ]
    [warning] = ingest([{"question": {"problem": QUESTION}, "label": {"steps": rated}}]).warnings
    trace = scratch_store.get(1)
    assert [(edge.src, edge.dst) for edge in trace.edges] == [(1, 2), (1, 3), (3, 4), (3, 5), (5, 6)]
    assert [node.status for node in trace.nodes[1:5]] == ["invalidated", "validated", "invalidated", None]
    assert (trace.nodes[4].meta, trace.answer) == ({"author": "human"}, "77")
    assert "a rater wrote" in warning


def test_nested_children_are_a_tree_with_scores(read):
    leaf = {"text": STEPS[1], "mc_value": 1, "children": []}
    root = {
        "text": QUESTION,
        "children": [{"text": STEPS[0], "mc_value": 0.5, "children": [leaf]}, {"text": "No."}],
    }
    wrapped, bare = read([{"question": QUESTION, "final_answer": "77", "reasoning_steps": root}, root])
    for trace in (wrapped, bare):
        assert (trace.problem, steps(trace)) == (QUESTION, [QUESTION, *STEPS, "No."])
        assert [node.score for node in trace.nodes] == [None, 0.5, 1, None]
        assert sorted((edge.src, edge.dst) for edge in trace.edges) == [(1, 2), (1, 4), (2, 3)]
    assert values(wrapped, "answer expected") == (None, "77")
