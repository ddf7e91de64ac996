"""Solutions whose steps have each been rated, as in the data sets that train process reward models."""

from collections.abc import Iterator, Sequence
from typing import Any

from dotstore import Edge, Node, Reader, ReadError, Record, Sample, Trace
from dotstore_plugins.readers.json_access import dig, mapping, mappings, small

#: PRM800K's 0 is a step that is neither wrong nor progress, and gets no status.
_STATUSES = {True: "validated", "+": "validated", False: "invalidated", "-": "invalidated", -1: "invalidated"}
#: Math-Shepherd ends each step with this token, where its labelled copy has + or -.
_STEP_END = "ки"


def _status(rating: Any) -> str | None:
    is_neutral = rating == 0 and rating is not False
    return None if is_neutral or isinstance(rating, list | dict) else _STATUSES.get(rating)


def rated_chain(steps: Sequence[str], ratings: Sequence[Any]) -> Trace:
    """Steps past the last rating have no status."""
    statuses = [*map(_status, ratings), *[None] * len(steps)]
    nodes = [Node(number, text, status=statuses[number - 1]) for number, text in enumerate(steps, 1)]
    return Trace(nodes, kind="chain", reasoning_from="thinking")


def _is_shepherd(record: Record) -> bool:
    text, label = dig(record.value, "input"), dig(record.value, "label")
    return isinstance(text, str) and isinstance(label, str) and text.rstrip().endswith(f" {_STEP_END}")


def _read_shepherd(record: Record) -> Iterator[Sample]:
    if not _is_shepherd(record):
        raise ReadError(f"this is not a row of Math-Shepherd: its input must end in {_STEP_END}")
    pieces, label = record.value["input"].split(f" {_STEP_END}")[:-1], record.value["label"]
    ratings, position = [], 0
    for piece in pieces:
        if not label.startswith(piece, position):
            raise ReadError(f"label is not input with + or - in place of each {_STEP_END}")
        position += len(piece) + 2
        ratings.append(label[position - 1 : position])
    problem, mark, step = pieces[0].partition("Step 1:")
    if not mark:
        raise ReadError("input has no 'Step 1:' to show where the problem ends")
    steps = [text.strip() for text in (mark + step, *pieces[1:])]
    _, is_stated, answer = steps[-1].rpartition("The answer is:")
    fields = {"problem": problem.strip(), "answer": answer.strip() if is_stated else None}
    yield Sample(graph=rated_chain(steps, ratings), fields=fields | {"dataset": record.value.get("task")})


def _is_prm800k(record: Record) -> bool:
    return "problem" in mapping(dig(record.value, "question")) and "steps" in mapping(
        dig(record.value, "label")
    )


def _read_prm800k(record: Record) -> Iterator[Sample]:
    """Phase 2 rates a solution that was written beforehand. In phase 1, the rater chose among several steps."""
    if not _is_prm800k(record):
        raise ReadError("this is not a row of PRM800K: it needs question.problem and label.steps")
    row, question = record.value, record.value["question"]
    rated = mappings(row["label"]["steps"])
    if steps := question.get("pre_generated_steps"):
        graph = rated_chain(steps, [_rating_of(text, step) for text, step in zip(steps, rated, strict=False)])
    else:
        graph = _choices_tree(question["problem"], rated)
    if any(node.meta for node in graph.nodes):
        record.warn("has steps that a rater wrote in place of the model's: their meta has author = human")
    fields = {
        "problem": question["problem"],
        "expected": question.get("ground_truth_answer"),
        "answer": question.get("pre_generated_answer") or _answer_in(rated[-1] if rated else {}),
        "created_at": row.get("timestamp"),
    }
    meta = {name: value for name, value in row.items() if name not in ("question", "label", "timestamp")}
    yield Sample(
        graph=graph, fields=fields, meta=small(meta | {"outcome": row["label"].get("finish_reason")})
    )


def _answer_in(step: dict[str, Any]) -> str | None:
    """What the chosen completion of a last step has under its heading `# Answer`."""
    chosen = step.get("chosen_completion")
    text = dig(step, "completions", chosen, "text") if isinstance(chosen, int) else None
    _, is_stated, answer = str(text).rpartition("# Answer")
    return answer.strip() if is_stated else None


def _rating_of(text: str, step: dict[str, Any]) -> Any:
    completions = mappings(step.get("completions"))
    return next(
        (one.get("rating") for one in completions if str(one.get("text")).strip() == text.strip()), None
    )


def _choices_tree(problem: str, rated: list[dict[str, Any]]) -> Trace:
    """Every step that was offered, each growing from the one that the rater went on with."""
    nodes, edges, parent = [Node(1, problem, "problem")], [], 1
    for step in rated:
        offered: list[tuple[dict[str, Any], dict[str, str]]] = [
            (one, {}) for one in mappings(step.get("completions"))
        ]
        chosen = step.get("chosen_completion")
        if written := step.get("human_completion"):
            chosen = len(offered) if chosen is None else chosen
            offered.append((mapping(written) or {"text": written}, {"author": "human"}))
        first_id = len(nodes) + 1
        for node_id, (one, meta) in enumerate(offered, first_id):
            nodes.append(
                Node(node_id, one.get("text") or "", "thought", status=_status(one.get("rating")), meta=meta)
            )
            edges.append(Edge(parent, node_id))
        if isinstance(chosen, int) and 0 <= chosen < len(offered):
            parent = first_id + chosen
    return Trace(nodes, edges, kind="graph")


READERS = [
    Reader(
        "math-shepherd",
        "1",
        _read_shepherd,
        recognises=_is_shepherd,
        description="Math-Shepherd's solutions, with a mark after each step",
        keys=("label",),
    ),
    Reader(
        "prm800k",
        "1",
        _read_prm800k,
        recognises=_is_prm800k,
        description="PRM800K's solutions, with people's ratings of each step",
        keys=("label",),
    ),
]
