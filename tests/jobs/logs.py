"""Small logs, written and changed as their writers would."""

import json


def chain(number, **more):
    reasoning = (
        f"Let x be {number}. Then x + 1 = {number + 1}. Wait, let me check that. So it is {number + 1}."
    )
    return {"model": "m", "problem": f"What follows {number}?", "reasoning": reasoning} | more


def chains(*bounds, **more):
    return [chain(number, **more) for number in range(*bounds)]


def lines(records):
    return "".join((record if isinstance(record, str) else json.dumps(record)) + "\n" for record in records)


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(lines(records))
    return path


def append(path, more):
    with path.open("a") as file:
        file.write(more if isinstance(more, str) else lines(more))
    return path


def write_mixed(folder):
    """Files that overlap, with identical samples, a regraded trace, a graph and a bad line: 29 traces."""
    graph = {"nodes": [{"id": 1, "text": "a"}, {"id": 2, "text": "b"}], "edges": [{"src": 1, "dst": 2}]}
    write(folder / "a.jsonl", [*chains(10), *[chain(50)] * 7, '{"reasoning": oops}', chain(60, correct=True)])
    write(folder / "b.jsonl", [*chains(8, 19), graph, chain(60, correct=False)])
    (folder / "c.txt").write_text("<think>First one thing. Then another.</think>Done.")
    return folder
