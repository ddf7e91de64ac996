"""What Graph of Thoughts writes with `output_graph`: a list of operations, then the tokens used."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from dotstore import Edge, Node, Reader, ReadError, Record, Sample, Status, Trace
from dotstore_plugins.readers.graphs.got_lineage import (
    Entry,
    Lineage,
    LoggedOperation,
    LoggedThought,
    trace_lineage,
)
from dotstore_plugins.readers.graphs.values import (
    as_flag,
    as_list,
    as_mapping,
    as_number,
    as_text,
    optional_text,
)

_NAME = "got"
_RUN_FOLDER = re.compile(r"(?P<model>.+)_[^_]+_(?P<day>\d{4}-\d\d-\d\d)_(?P<time>\d\d-\d\d-\d\d)")
_PROBLEM_KEYS = ("original", "problem", "question", "requirement_text", "documents", "input", "task")
_EXPECTED_KEYS = ("ground_truth", "result", "expected")


def recognises(record: Record) -> bool:
    value = record.value
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and "operation" in first and isinstance(first.get("thoughts"), list)


def is_config(record: Record) -> bool:
    return _is_config(record.value)


def _is_config(value: Any) -> bool:
    return isinstance(value, dict) and "lm" in value and isinstance(value.get("methods"), list)


def read(record: Record) -> Iterator[Sample]:
    items = as_list(record.value, "a Graph of Thoughts log")
    setting = _setting(record)
    for run in _runs(items):
        yield _sample(run, setting)


def _runs(items: list[Any]) -> Iterator[list[dict[Any, Any]]]:
    """Logs that were joined end to end, or gathered in a list, are a run each."""
    run: list[dict[Any, Any]] = []
    for item in items:
        for part in item if isinstance(item, list) else [item]:
            run.append(as_mapping(part, "an operation"))
            if "operation" not in run[-1]:
                if not run[-1].keys() & {"prompt_tokens", "completion_tokens", "cost"}:
                    raise ReadError(f"an entry is neither an operation nor the token counts: {part!r:.60}")
                yield run
                run = []
    if run:
        yield run


def _setting(record: Record) -> dict[str, Any]:
    """The bundled tasks write RUN/config.json and RUN/METHOD/PROBLEM.json."""
    if record.path is None:
        return {}
    fields: dict[str, Any] = {}
    problem_id = record.path.name.partition(".")[0]
    folder = record.path.absolute().parent.parent.name
    if named := _RUN_FOLDER.fullmatch(folder):
        when = f"{named['day']}T{named['time'].replace('-', ':')}"
        fields = {"model": named["model"], "run": folder, "created_at": when, "problem_id": problem_id}
    for config in filter(_is_config, record.beside("../config.json") or record.beside("config.json")):
        fields["model"] = optional_text(config["lm"])
        for row in config["data"] if isinstance(config.get("data"), list) else ():
            if isinstance(row, list) and len(row) > 1 and str(row[0]) == problem_id:
                fields["problem_id"] = problem_id
                if len(row) == 3:
                    fields |= {"problem": as_text(row[1]), "expected": as_text(row[2])}
    return fields


def _operation(logged: dict[Any, Any]) -> LoggedOperation:
    states = as_list(logged.get("thoughts"), "thoughts")

    def column(values: str, applies: str) -> list[Any]:
        """A value means nothing where its flag is false: an unscored thought has the score 0."""
        given = as_list(logged.get(values), values) or [None] * len(states)
        flags = as_list(logged.get(applies), applies) or [True] * len(states)
        if not len(given) == len(flags) == len(states):
            raise ReadError(f"{values} and {applies} must have one entry for each of {len(states)} thoughts")
        return [value if as_flag(flag, applies) else None for value, flag in zip(given, flags, strict=True)]

    entries = map(
        Entry,
        [state if isinstance(state, dict) else {"current": state} for state in states],
        [as_number(score, "a thought's score") for score in column("scores", "scored")],
        [as_flag(valid, "validity") for valid in column("validity", "validated")],
        [as_flag(done, "problem_solved") for done in column("problem_solved", "compared_to_ground_truth")],
    )
    return LoggedOperation(as_text(logged["operation"]), list(entries))


def _sample(run: Sequence[dict[Any, Any]], setting: dict[str, Any]) -> Sample:
    lineage = trace_lineage([_operation(item) for item in run if "operation" in item])
    usage = {} if "operation" in run[-1] else dict(run[-1])
    shared = _shared_state(lineage.thoughts)
    lower_is_better = _lower_is_better(lineage, shared)
    graph = Trace(
        [_node(thought, shared) for thought in lineage.thoughts],
        [Edge(parent.id, t.id, t.operation, _NAME) for t in lineage.thoughts for parent in t.parents],
        [status for thought in lineage.thoughts for status in _statuses(thought)],
        kind="graph",
        lower_is_better=lower_is_better,
    )
    meta = dict(shared)
    fields = setting | _take_task(meta) | _outcome(lineage.final, lower_is_better)
    fields["input_tokens"] = usage.pop("prompt_tokens", None)
    fields["output_tokens"] = usage.pop("completion_tokens", None)
    return Sample(graph=graph, fields=fields, meta=meta | usage)


def _shared_state(thoughts: Sequence[LoggedThought]) -> dict[Any, Any]:
    """What every thought repeats, such as the problem. It is kept once, on the trace."""
    shared = dict(thoughts[0].state) if thoughts else {}
    for thought in thoughts:
        shared = {key: value for key, value in shared.items() if thought.state.get(key, ...) == value}
    return {key: value for key, value in shared.items() if key not in ("current", "final_answer")}


def _take_task(shared: dict[Any, Any]) -> dict[str, str]:
    fields = {}
    if "set1" in shared and "set2" in shared:
        fields["problem"] = "\n".join(as_text(shared.pop(key)) for key in ("set1", "set2"))
    for name, keys in (("problem", _PROBLEM_KEYS), ("expected", _EXPECTED_KEYS)):
        if key := next((key for key in keys if shared.get(key) is not None), None):
            fields[name] = as_text(shared.pop(key))
    return fields


def _text(thought: LoggedThought, shared: dict[Any, Any]) -> str:
    """A thought that only splits the problem has no `current` yet, but has its own part of the problem."""
    own = (as_text(value) for key, value in thought.state.items() if key not in shared)
    return as_text(thought.state.get("current")) or max(own, key=len, default="")


def _node(thought: LoggedThought, shared: dict[Any, Any]) -> Node:
    text = _text(thought, shared)
    state = {k: v for k, v in thought.state.items() if k not in shared and k != "current" and v != text}
    meta: dict[str, Any] = {"operation": thought.operation} | ({"state": state} if state else {})
    if thought.solved is not None:
        meta["solved"] = thought.solved
    return Node(thought.id, text, "thought", score=thought.score, meta=meta)


def _statuses(thought: LoggedThought) -> Iterator[Status]:
    if thought.valid is not None:
        yield Status(thought.id, "validated" if thought.valid else "invalidated")
    if thought.kept is not None:
        yield Status(thought.id, "selected" if thought.kept else "pruned", set_by=_NAME)


def _lower_is_better(lineage: Lineage, shared: dict[Any, Any]) -> bool | None:
    if all(thought.score is None for thought in lineage.thoughts):
        return None
    if lineage.kept_lower:
        return lineage.kept_lower > 0
    graded = [t for t in lineage.thoughts if t.score is not None and t.solved is not None]
    if solved := [thought for thought in graded if thought.solved]:
        return all(thought.score == 0 for thought in solved)
    if "original" in shared or "set1" in shared:
        return True
    # Most bundled tasks count errors, so that 0 means solved. Only document merging scores quality.
    return not any(thought.score == 0 for thought in graded) and "documents" not in shared


def _outcome(final: Sequence[LoggedThought], lower_is_better: bool | None) -> dict[str, Any]:
    if not final:
        return {}
    sign = -1 if lower_is_better else 1
    best = max(final, key=lambda t: (bool(t.solved), t.score is not None, sign * (t.score or 0)))
    answer = best.state.get("final_answer", best.state.get("current"))
    return {"answer": as_text(answer) or None, "correct": best.solved}


READER = Reader(
    _NAME,
    "1",
    read,
    recognises=recognises,
    description="Graph of Thoughts: the operations of `output_graph`, with inferred edges",
    priority=50,
    keys=("operation",),
    whole_file=True,
    companion=is_config,
)
