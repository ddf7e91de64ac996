"""Inputs for the speed benchmark, made from real traces."""

import json
from collections.abc import Sequence
from pathlib import Path

import dotstore

#: For each shape, the parents of node n, counting from 0.
SHAPES = {
    "a chain": lambda n: [n - 1],
    "a fan": lambda n: [0],
    "stacked diamonds": lambda n: [n - 2, n - 1] if n % 3 == 0 else [n - n % 3],
}


def copies(
    traces: Sequence[dotstore.Trace], path: Path, count: int, *, first: int = 0, array: bool = False
) -> Path:
    """The traces `count` times over, each copy a checkpoint of its own."""
    records = [
        {"model": t.model, "problem": t.problem, "reasoning": t.reasoning, "answer": t.answer} for t in traces
    ]
    lines = (
        json.dumps(record | {"checkpoint": n}) for n in range(first, first + count) for record in records
    )
    with path.open("w") as file:
        file.write("[" * array + next(lines))
        file.writelines("," * array + "\n" + line for line in lines)
        file.write("]" * array + "\n")
    return path


def cut_short(traces: Sequence[dotstore.Trace], steps: int = 8) -> list[dotstore.Trace]:
    """The same text as many traces, each about as long as a school sum's working."""
    pieces = (
        trace.texts[start : start + steps] for trace in traces for start in range(0, len(trace.nodes), steps)
    )
    return [dotstore.Trace([dotstore.Node(n, text) for n, text in enumerate(piece, 1)]) for piece in pieces]


def rollouts(count: int, path: Path) -> Path:
    """Traces of two steps, eight to a problem, as a training run logs them."""
    sums = ((n // 8 % 97, n // 8 // 97 + 1, n) for n in range(count))
    records = (
        {
            "checkpoint": n // 1000,
            "problem": f"What is {a} plus {b}?",
            "completion": f"<think>I add {a} and {b}. That gives {a + b + n % 2}.</think>It is {a + b + n % 2}.",
            "expected": str(a + b),
            "reward": 1 - n % 2,
        }
        for a, b, n in sums
    )
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def presplit(traces: Sequence[dotstore.Trace], folder: Path) -> tuple[Path, Path]:
    """The same steps twice: a line a trace for dotstore, and a line a step for a tool that stores rows."""
    by_trace, by_step = folder / "traces.jsonl", folder / "steps.jsonl"
    by_trace.write_text(
        "".join(json.dumps({"turn": i, "steps": t.texts}) + "\n" for i, t in enumerate(traces))
    )
    rows = (
        {"trace_id": i, "node_id": n.id, "text": n.text} for i, t in enumerate(traces, 1) for n in t.nodes
    )
    by_step.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return by_trace, by_step


def graph(shape: str, count: int, path: Path) -> Path:
    nodes = [
        {"id": n, "text": f"So the total is {n}.", "score": n % 97, "parents": SHAPES[shape](n) if n else []}
        for n in range(count)
    ]
    path.write_text(json.dumps({"nodes": nodes}))
    return path
