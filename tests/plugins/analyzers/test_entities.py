from importlib.resources import files

import pytest

import dotstore
from dotstore import Edge, Node, Trace


def entities(steps, **options):
    options = {f"entities.{key}": str(value) for key, value in options.items()}
    [results] = dotstore.run_plugin("entities", [steps], options=options)
    return [(name, artifact.node_id) for artifact in results.artifacts for name in artifact.value]


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("By Pythagoras, c is 5.", "Pythagorean theorem"),
        ("Use the **PYTHAGOREAN THEOREM**.", "Pythagorean theorem"),
        ("根据勾股定理可得。", "Pythagorean theorem"),
        ("Apply Bayes’s rule.", "Bayes' theorem"),
        ("Apply bayes theorem.", "Bayes' theorem"),
        ("From Newtons second law.", "Newton's second law"),
        ("By l'Hopital.", "L'Hôpital's rule"),
        ("By Cauchy–Schwarz.", "Cauchy-Schwarz inequality"),
        ("By Cauchy--Schwarz.", "Cauchy-Schwarz inequality"),
        ("By cauchy schwarz.", "Cauchy-Schwarz inequality"),
        ("Two truth tables.", "Truth table"),
        ("Run BFS.", "Breadth-first search"),
        ("The Chinese remainder theorem applies.", "Chinese remainder theorem"),
    ],
)
def test_spellings_give_one_name(text, name):
    assert entities([text]) == [(name, 1)]


@pytest.mark.parametrize(
    "steps",
    [
        ["Wrap it in foil."],
        ["It doesn't test that."],
        ["A blockchain rules."],
        ["Pull the chain", "Rule 2"],
        [],
    ],
)
def test_ordinary_words_are_no_entities(steps):
    assert entities(steps) == []


def test_an_entity_is_recorded_at_its_first_use():
    steps = ["Start.", "Use the chain rule, then Ohm's law.", "The chain rule again."]
    assert entities(steps) == [("Chain rule", 2), ("Ohm's law", 2)]


def test_first_use_in_a_graph_follows_its_edges():
    assert entities(Trace([Node(1, "Ohm's law"), Node(2, "Ohm's law")], [Edge(2, 1)])) == [("Ohm's law", 2)]


def test_every_built_in_spelling_finds_its_entity():
    text = files("dotstore_plugins.analyzers.entities").joinpath("entities.txt").read_text("utf-8")
    lines = [line.split(" | ") for line in text.splitlines() if line and not line.startswith("#")]
    assert len(lines) >= 300
    cases = [(spelling, line[0]) for line in lines for spelling in line]
    results = dotstore.run_plugin("entities", [[f"Use {spelling} here."] for spelling, _ in cases])
    assert [[a.value for a in found.artifacts] for found in results] == [[[name]] for _, name in cases]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_adds_entities_and_can_rename_them(tmp_path, encoding):
    path = tmp_path / "mine.txt"
    path.write_bytes("Zoë's trick | zig-zag move\r\n\r\n# Ours\r\nOhm | Ohm's law\r\n".encode(encoding))
    found = entities(["A zig zag move, Ohm's law and the chain rule."], file=path)
    assert found == [("Zoë's trick", 1), ("Ohm", 1), ("Chain rule", 1)]


def test_an_edit_to_the_file_takes_effect(tmp_path):
    path = tmp_path / "mine.txt"
    for name in ("Alpha", "Gamma"):
        path.write_text(name)
        assert entities(["Alpha and Gamma."], file=path) == [(name, 1)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"Fine\n| no name", "line 2"), (b'{"a": ["b"]}', "one entity a line"), (b"\xe9", "UTF-8")],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, cause):
    path = tmp_path / "mine.txt"
    path.write_bytes(content)
    with pytest.raises(dotstore.DotstoreError, match=f"mine.txt.*{cause}"):
        entities(["Text."], file=path)
