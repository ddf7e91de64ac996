from dotstore import Node, Trace
from dotstore_plugins.text.steps import texts_of


def test_only_the_ends_of_a_step_of_over_a_million_characters_are_read():
    whole, huge = "a" * 1_000_000, "b" * 500_000 + "middle" + "c" * 500_000
    assert texts_of([Trace([Node(1, whole), Node(2, huge)])]) == [whole, huge.replace("middle", " ")]
