import random
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

import dotstore

types = st.lists(st.sampled_from(["CAL", "DED", "BCK"]), max_size=14)


def typed(steps):
    nodes = [dotstore.Node(number, step) for number, step in enumerate(steps, 1)]
    return dotstore.Trace(nodes, id=1, step_types=dict(enumerate(steps, 1)))


def longest_common(a, b):
    row = [0] * (len(b) + 1)
    for x in a:
        above, row = row, [0]
        for j, y in enumerate(b):
            row.append(above[j] + 1 if x == y else max(above[j + 1], row[j]))
    return row[-1]


@given(types, types)
def test_blocks_cover_both_traces_and_match_as_much_as_can_be(a, b):
    blocks = dotstore.align(typed(a), typed(b))
    assert [i for block in blocks for i in block.a] == list(range(1, len(a) + 1))
    assert [step for block in blocks for step in block.b_types] == b
    assert all(block.matched == (block.a_types == block.b_types) for block in blocks)
    assert all(first.matched != second.matched for first, second in pairwise(blocks))
    assert sum(len(block.a) for block in blocks if block.matched) == longest_common(a, b)


def test_long_traces_part_where_steps_were_inserted():
    steps = random.Random(0).choices(["CAL", "DED", "VER"], k=10_000)
    blocks = dotstore.align(typed(steps), typed([*steps[:7000], "BCK", "HYP", *steps[7000:]]))
    assert [(block.a, block.b) for block in blocks if not block.matched] == [((), (7001, 7002))]


def test_a_graph_is_aligned_in_the_order_of_its_signature(fill, store):
    nodes = [{"id": 1, "text": "SYN", "parents": [2]}, {"id": 2, "text": "CAL"}]
    fill({"nodes": nodes}, {"steps": "CAL SYN"})
    [block] = dotstore.align(store.get(1), store.get(2))
    assert (block.matched, block.a, block.b) == (True, (2, 1), (1, 2))


def test_compare_gives_the_parts_and_shows_where_traces_part(fill, cli):
    fill({"steps": "DEF CAL SYN"}, {"steps": "DEF CAL BCK CAL SYN"}, {"steps": "DEF CAL"})
    assert cli.json("compare", 1, 1) == {
        "simstruct": 1,
        "steps": 1,
        "entities": 1,
        "depth": 1,
        "branching": 1,
    }
    full = cli.json("compare", 1, 2, "--weights", "0,0,0,1", "--sensitivity", "--align")
    assert full["simstruct"] == full["branching"] == 0
    assert full["sensitivity"]["min"] < full["sensitivity"]["max"]
    assert [block["b"] for block in full["alignment"]] == [[1, 2], [3, 4], [5]]
    shown = cli("compare", 1, 2).stdout
    assert "A DEF CAL  -   -  SYN\n   |   |           |\nB DEF CAL BCK CAL SYN" in shown
    assert "They part after 2 steps:\nA  3 SYN SYN\nB  3 BCK BCK" in shown
    assert "B  (ends)" in cli("compare", 1, 3).stdout
    assert " > 3 BCK BCK\n" in cli("compare", 1, 2, "--align").stdout


def test_steps_cannot_drive_the_terminal(store, cli):
    ids = [
        store.add(steps) for steps in (["One \x1b]0;x\x07 two."], ["One \x1b]0;x\x07 two.", "A \x1b]0;x\x07"])
    ]
    for flags in ([], ["--align"]):
        shown = cli("compare", *ids, *flags).stdout
        assert "]0;x" in shown
        assert "\x1b" not in shown


def test_compare_says_what_it_cannot_use(fill, cli, cycle):
    fill({"steps": "DED"}, cycle)
    assert "trace 2 has no signature: `dotstore analyze`" in cli("compare", 1, 2, code=1).stderr
    assert "there is no trace 9" in cli("compare", 1, 9, code=1).stderr
    assert "sum to 1" in cli("compare", 1, 1, "--weights", "1,1,1,1", code=2).stderr
