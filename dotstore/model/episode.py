"""A conversation or an agent's run: the traces that share an `episode`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

from dotstore.model.tool_call import ToolCall
from dotstore.model.trace import Trace

if TYPE_CHECKING:
    import networkx

#: A trace's id, a kind of node, and the step's id or the call's position.
_Key = tuple[int | None, str, int]


@dataclass(frozen=True)
class Episode:
    """Made by `Store.episode`. Its turns are in order, and each is one model call."""

    name: str | None
    turns: Sequence[Trace]

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [call for turn in self.turns for call in turn.tool_calls]

    def to_networkx(self) -> "networkx.MultiDiGraph":
        """One graph of the run. A node is `(trace id, kind, number)`, of kind `thought`, `call` or `result`.

        `next` edges follow the thoughts and lead from a turn's results to the next turn. `calls` and `returns`
        lead to a call and to its result. The edges that a turn has between its own steps are kept.
        """
        import networkx

        graph = networkx.MultiDiGraph(episode=self.name)
        ends: list[_Key] = []
        for turn in self.turns:
            ends = _add_calls(graph, turn, _add_thoughts(graph, turn, ends))
        return graph


def _add_thoughts(graph: "networkx.MultiDiGraph", turn: Trace, ends: list[_Key]) -> list[_Key]:
    """Go on from the nodes in `ends`. Returns the new ends."""
    for node in turn.nodes:
        key = turn.id, "thought", node.id
        graph.add_node(
            key, kind="thought", turn=turn.turn, text=node.text, step_type=turn.step_types.get(node.id)
        )
        graph.add_edges_from(product(ends, [key]), kind="next")
        ends = [key]
    for edge in turn.all_edges:
        source, target = ((turn.id, "thought", end) for end in (edge.src, edge.dst))
        graph.add_edge(source, target, kind=edge.kind, inferred_by=edge.inferred_by)
    return ends


def _add_calls(graph: "networkx.MultiDiGraph", turn: Trace, ends: list[_Key]) -> list[_Key]:
    reached = []
    for position, call in enumerate(turn.tool_calls):
        key = turn.id, "call", position
        graph.add_node(
            key, kind="call", turn=turn.turn, name=call.name, arguments=call.arguments, episode=call.episode
        )
        graph.add_edges_from(product(ends, [key]), kind="calls" if turn.nodes else "next")
        if call.result is not None:
            asked, key = key, (turn.id, "result", position)
            graph.add_node(key, kind="result", turn=turn.turn, text=call.result, is_error=call.is_error)
            graph.add_edge(asked, key, kind="returns")
        reached.append(key)
    return reached or ends
