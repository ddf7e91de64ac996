"""Work out which thought came from which. Graph of Thoughts logs its operations in order, with no edges."""

import json
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from dotstore import ReadError

#: Operations that pass on thoughts which exist already.
_KEEPS = ("keep_best_n", "keep_valid")
_JUDGES = ("score", "validate_and_improve")
_REPEATS = (*_KEEPS, *_JUDGES, "selector", "ground_truth_evaluator")

#: How many other thoughts are weighed as a new one's parent, so that a huge log takes linear time.
_RIVALS = 64
#: An aggregate joins each of its inputs to each of its thoughts, which could far outgrow the log.
_MAX_EDGES = 1_000_000


@dataclass(frozen=True)
class Entry:
    """A thought as one operation lists it."""

    state: dict[Any, Any]
    score: float | None = None
    valid: bool | None = None
    solved: bool | None = None


@dataclass(frozen=True)
class LoggedOperation:
    name: str
    entries: Sequence[Entry]


@dataclass(eq=False)
class LoggedThought:
    id: int
    state: dict[Any, Any]
    key: str
    operation: str
    parents: Sequence["LoggedThought"]
    #: How many aggregations lie behind it.
    merges: int
    #: The last operation that listed it, by its place in the log.
    holder: int = -1
    score: float | None = None
    valid: bool | None = None
    solved: bool | None = None
    kept: bool | None = None


@dataclass
class Lineage:
    thoughts: list[LoggedThought] = field(default_factory=list)
    #: What the last operation with any thoughts gave.
    final: list[LoggedThought] = field(default_factory=list)
    #: Above 0 when keep-best operations mostly kept the lower scores, and below 0 for the higher.
    kept_lower: int = 0


def trace_lineage(operations: Sequence[LoggedOperation]) -> Lineage:
    return _Replay(operations).run()


def _key(state: dict[Any, Any]) -> str:
    return json.dumps(sorted(state.items(), key=lambda item: str(item[0])), default=str)


class _Replay:
    def __init__(self, operations: Sequence[LoggedOperation]) -> None:
        self._operations = operations
        self._lineage = Lineage()
        self._aggregates_left = sum(op.name == "aggregate" and bool(op.entries) for op in operations)
        #: The output of each operation that no later operation has used yet.
        self._ends: dict[int, list[LoggedThought]] = {}
        self._by_state: defaultdict[str, list[LoggedThought]] = defaultdict(list)
        self._previous: list[LoggedThought] = []
        self._edges = 0

    def run(self) -> Lineage:
        for place, operation in enumerate(self._operations):
            if operation.name in _REPEATS:
                output = self._repeat(place, operation)
            elif operation.name == "aggregate":
                output = self._aggregate(operation)
            else:
                output = self._generate(operation)
            for thought, entry in zip(output, operation.entries, strict=True):
                thought.holder = place
                for name in ("score", "valid", "solved"):
                    if getattr(entry, name) is not None:
                        setattr(thought, name, getattr(entry, name))
            if output:
                self._ends[place] = self._lineage.final = output
            self._previous = output
        return self._lineage

    def _new(
        self, entry: Entry, operation: LoggedOperation, parents: Sequence[LoggedThought]
    ) -> LoggedThought:
        merges = max((parent.merges for parent in parents), default=0) + (operation.name == "aggregate")
        thoughts = self._lineage.thoughts
        thought = LoggedThought(
            len(thoughts) + 1, entry.state, _key(entry.state), operation.name, parents, merges
        )
        thoughts.append(thought)
        self._by_state[thought.key].append(thought)
        return thought

    def _close(self, places: Iterable[int]) -> list[LoggedThought]:
        return [thought for place in places for thought in self._ends.pop(place, ())]

    def _generate(self, operation: LoggedOperation) -> list[LoggedThought]:
        loose = chain.from_iterable(reversed(self._ends.values()))
        rivals = list(islice(loose, _RIVALS))
        count, previous = len(operation.entries), self._previous
        output = []
        for index, entry in enumerate(operation.entries):
            # Each input is expanded in turn, into the same number of thoughts.
            in_turn = [previous[index * len(previous) // count]] if previous else []
            output.append(self._new(entry, operation, _likeliest(entry.state, in_turn + rivals)))
        self._close(parent.holder for thought in output for parent in thought.parents)
        return output

    def _aggregate(self, operation: LoggedOperation) -> list[LoggedThought]:
        """Branches are merged level by level, in order, as few at a time as will leave one at the end."""
        if not operation.entries:
            return []
        width = max(2, math.ceil((len(self._ends) - 1) / self._aggregates_left) + 1)
        self._aggregates_left -= 1
        oldest = islice(self._ends, max(width, _RIVALS))
        merged = sorted(oldest, key=lambda place: self._ends[place][0].merges)[:width]
        parents = sorted(set(self._close(merged)), key=lambda thought: thought.id)
        self._edges += len(parents) * len(operation.entries)
        if self._edges > _MAX_EDGES:
            raise ReadError(f"its aggregate operations imply more than {_MAX_EDGES:,} edges")
        return [self._new(entry, operation, parents) for entry in operation.entries]

    def _repeat(self, place: int, operation: LoggedOperation) -> list[LoggedThought]:
        found = self._find(operation)
        output = []
        for index, (entry, thought) in enumerate(zip(operation.entries, found, strict=True)):
            if thought is None:  # The operation changed the state, as an improvement or a selector may.
                in_turn = self._previous[index : index + 1] if len(found) == len(self._previous) else []
                parents = _likeliest(entry.state, in_turn + self._previous[:_RIVALS])
                if operation.name == "selector" and parents and parents[0].operation == "selector":
                    parents = parents[0].parents
                thought = self._new(entry, operation, parents)
            output.append(thought)
        sources = [t.holder for thought in output for t in (thought, *thought.parents[: thought.holder < 0])]
        if operation.name in _KEEPS and place and self._operations[place - 1].name in _JUDGES:
            sources.append(place - 1)  # Its thought was a candidate, though another was kept.
        offered = self._close(sources)
        if operation.name in _KEEPS:
            self._keep(operation, output, offered)
        return output

    def _find(self, operation: LoggedOperation) -> list[LoggedThought | None]:
        """The thought that each entry repeats: from the operation before, or else the latest like it."""
        keys = [_key(entry.state) for entry in operation.entries]
        twins: defaultdict[str, list[LoggedThought]] = defaultdict(list)
        for thought in self._previous:
            twins[thought.key].append(thought)
        for key, needed in Counter(keys).items():
            near = set(twins[key])
            recent = (t for t in self._by_state[key][: -needed - _RIVALS - 1 : -1] if t not in near)
            earlier = sorted(recent, key=lambda thought: thought.kept is False)
            twins[key] = earlier[: max(0, needed - len(near))][::-1] + twins[key]
        # Equal thoughts can differ in score, and a keep-best operation logs the score of the one it kept.
        alike: defaultdict[tuple[str, float | None], list[LoggedThought]] = defaultdict(list)
        for key, thoughts in twins.items():
            for thought in reversed(thoughts):
                alike[key, None].append(thought)
                if operation.name != "score" and thought.score is not None:
                    alike[key, thought.score].append(thought)
        taken: set[LoggedThought] = set()
        return [
            _first_free(alike[key, entry.score], taken) or _first_free(alike[key, None], taken)
            for key, entry in zip(keys, operation.entries, strict=True)
        ]

    def _keep(
        self, operation: LoggedOperation, kept: Sequence[LoggedThought], offered: Sequence[LoggedThought]
    ) -> None:
        dropped = set(offered).difference(kept)
        for thought in kept:
            thought.kept = True
        for thought in dropped:
            thought.kept = bool(thought.kept)
        winners, losers = ([t.score for t in side if t.score is not None] for side in (kept, dropped))
        if operation.name == "keep_best_n" and winners and losers:
            self._lineage.kept_lower += (min(winners) < max(losers)) - (max(winners) > min(losers))


def _first_free(stack: list[LoggedThought], taken: set[LoggedThought]) -> LoggedThought | None:
    while stack:
        if (thought := stack.pop()) not in taken:
            taken.add(thought)
            return thought
    return None


def _likeliest(state: dict[Any, Any], candidates: Iterable[LoggedThought]) -> Sequence[LoggedThought]:
    """A state is its parent's with some keys changed or added. The first candidate wins unless another
    needs only some of the same changes."""
    best: list[LoggedThought] = []
    fewest: set[Any] = set()
    for candidate in candidates:
        if candidate.state.keys() <= state.keys():
            changes = {key for key, value in candidate.state.items() if state[key] != value} - {"current"}
            if not best or changes < fewest:
                best, fewest = [candidate], changes
    return best
