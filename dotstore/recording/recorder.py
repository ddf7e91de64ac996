"""The operations of a graph of thoughts, on plain functions, each recorded as it returns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from statistics import fmean
from typing import Any, Self

from dotstore.builtin_names import VALUE
from dotstore.errors import StoreError, UsageError
from dotstore.model.clean import clean_number
from dotstore.model.results import Results
from dotstore.model.trace import Trace
from dotstore.pipeline.standalone import run_plugin
from dotstore.recording.calls import Model, Reply
from dotstore.recording.credentials import safe_json
from dotstore.recording.destination import Destination
from dotstore.recording.fields import as_text
from dotstore.recording.run_log import RunLog

OfState = Callable[[Any], Any]

_PASSED_OVER = ("pruned", "invalidated")


class Thought:
    """A node of a run. Only its recorder makes one, and changes its score and status."""

    def __init__(self, run_log: RunLog, id: int, state: Any, parents: Iterable[Thought]) -> None:
        self.id = id
        self.parents = tuple(parents)
        self._run_log = run_log
        self._state = deepcopy(state)

    @property
    def state(self) -> Any:
        """A copy, so that a function which changes its argument cannot change the past."""
        return deepcopy(self._state)

    @property
    def score(self) -> float | None:
        return self._run_log.replay.nodes[self.id].score

    @property
    def status(self) -> str | None:
        return self._run_log.replay.nodes[self.id].status

    def __repr__(self) -> str:
        return f"<Thought {self.id} {self._run_log.replay.nodes[self.id].text!r:.60} score={self.score}>"


Thoughts = Thought | Iterable[Thought]


class Recorder:
    """One run, made by `store.record(**fields)`, which is stored as one trace when its `with` block ends.

    `fields` are columns of `traces`, and `meta`. It is safe to share between threads.
    """

    def __init__(self, store: Destination, **fields: Any) -> None:
        #: The id of the stored trace, once the block has ended.
        self.trace_id: int | None = None
        self._run_log = RunLog(store, fields)
        self._thoughts: dict[int, Thought] = {}

    def __enter__(self) -> Self:
        self._run_log.start()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        fields = self._run_log.replay.fields
        try:
            if (
                error is None
                and fields.keys().isdisjoint(("answer", "finish_reason"))
                and (best := self.best())
            ):
                self.set(answer=best.state)
        finally:
            try:
                self.trace_id = self._run_log.finish(error)
            except StoreError as failure:
                if error is None:
                    raise
                error.add_note(str(failure))

    def set(self, **fields: Any) -> None:
        """Set columns of the trace, such as `answer` or `correct`. `meta` is added to what is there."""
        self._run_log.set(fields)

    def ask(self, model: Model, prompt: Any) -> Any:
        """Call a model and return its text. The prompt, reply, reasoning and tokens are recorded."""
        return self._run_log.ask(model, prompt).text

    def add(
        self,
        state: Any,
        parents: Thoughts = (),
        *,
        kind: str | None = None,
        role: str = "thought",
        name: str | None = None,
        score: float | None = None,
        meta: Mapping[str, Any] | None = None,
    ) -> Thought:
        """Record a state, any JSON value, with an edge labelled `kind` from each parent."""
        parents = self._own(parents)
        state = _unwrapped(state)
        node = {
            "text": as_text(state),
            "role": as_text(role, "role"),
            "name": None if name is None else as_text(name, "name"),
            "score": _as_score(score),
            "meta": safe_json(dict(meta or {}), "meta"),
        }
        label = None if kind is None else as_text(kind, "kind")
        id = self._run_log.add(node, [parent.id for parent in parents], label)
        thought = self._thoughts[id] = Thought(self._run_log, id, state, parents)
        return thought

    def generate(self, thoughts: Thoughts, propose: OfState, *, samples: int = 1) -> list[Thought]:
        """One to many: a child for each state that `propose(state)` lists or yields, in each of `samples` calls."""
        children = []
        for parent in self._own(thoughts):
            for _ in range(at_least(1, samples=samples)):
                with self._run_log.operation():
                    for state in _as_states(_unwrapped(propose(parent.state))):
                        children.append(self.add(state, parent, kind="generate"))
        return children

    def merge(self, thoughts: Thoughts, combine: Callable[[list[Any]], Any]) -> Thought:
        """Many to one: `combine(states)`, as a child of them all."""
        if not (parents := self._own(thoughts)):
            raise UsageError("there are no thoughts to merge")
        with self._run_log.operation():
            return self.add(combine([parent.state for parent in parents]), parents, kind="merge")

    def refine(
        self, thought: Thought, improve: Callable[[Any, Any], Any], check: OfState, *, limit: int = 3
    ) -> Thought:
        """Apply `improve(state, feedback)`, at most `limit` times, until `check(state)` returns True.

        `check` fails a state by returning its feedback as a string, or False. Returns the last version, which
        like each before it is marked `validated` or `invalidated`.
        """
        [thought] = self._own(thought)
        with self._run_log.operation():
            for attempts_left in range(at_least(0, limit=limit), -1, -1):
                passed, feedback = _as_verdict(check(thought.state))
                meta = {} if feedback is None else {"feedback": as_text(feedback)}
                self._run_log.update(thought.id, status="validated" if passed else "invalidated", meta=meta)
                if passed or not attempts_left:
                    break
                thought = self.add(improve(thought.state, feedback), thought, kind="refine")
        return thought

    def score(self, thoughts: Thoughts, scorer: OfState, *, samples: int = 1) -> list[Thought]:
        """Give each thought the mean of `samples` calls of `scorer(state)`. None is no opinion."""
        for thought in (thoughts := self._own(thoughts)):
            opinions = []
            with self._run_log.operation():
                for _ in range(at_least(1, samples=samples)):
                    if (opinion := _as_score(scorer(thought.state))) is not None:
                        opinions.append(opinion)
                    self._run_log.update(thought.id, score=fmean(opinions) if opinions else None)
        return thoughts

    def vote(self, thoughts: Thoughts, answer: OfState | None = None) -> list[Thought]:
        """Self-consistency: score each thought by the share of them that have its `answer(state)`, or its state.

        An answer of None agrees with nothing. Where lower is better, the score is the share that differ.
        """
        thoughts = self._own(thoughts)
        with self._run_log.operation():
            answers = [answer(thought.state) if answer else thought.state for thought in thoughts]
        ballots = [None if given is None else same_key(given) for given in answers]
        tally = Counter(ballot for ballot in ballots if ballot is not None)
        for thought, ballot in zip(thoughts, ballots, strict=True):
            votes = 0 if ballot is None else tally[ballot]
            self._run_log.update(
                thought.id, score=(len(ballots) - votes if self._sign < 0 else votes) / len(ballots)
            )
        return thoughts

    def prune(self, thoughts: Thoughts, where: Callable[[Thought], object] | None = None) -> list[Thought]:
        """Mark as `pruned` the thoughts that meet `where(thought)`, or else all. Returns the others."""
        kept = []
        for thought in self._own(thoughts):
            with self._run_log.operation():
                if where is not None and not where(thought):
                    kept.append(thought)
                elif thought.status not in _PASSED_OVER:
                    self._run_log.update(thought.id, status="pruned")
        return kept

    def keep_best(self, thoughts: Thoughts, n: int = 1) -> list[Thought]:
        """The `n` best, best first; the rest are pruned. The unscored come last, and ties in the order given."""
        living = [thought for thought in self._own(thoughts) if thought.status not in _PASSED_OVER]
        living.sort(key=lambda thought: (thought.score is None, -self._sign * (thought.score or 0)))
        self.prune(living[at_least(1, n=n) :])
        return living[:n]

    def best(self) -> Thought | None:
        """The best score, then the greatest depth, among the thoughts that are not pruned or invalidated."""
        return self._thoughts.get(self._valued().artifact("best_node"))

    def best_path(self) -> list[Thought]:
        """The longest path from a root to the best thought."""
        return [self._thoughts[id] for id in self._valued().artifact("best_path") or ()]

    def values(self, discount: float = 1.0) -> dict[Thought, float]:
        """Back-propagation: the best score at or below each thought, times `discount` for each edge down."""
        metrics = self._valued(discount).metrics
        return {self._thoughts[m.node_id]: m.value for m in metrics if m.node_id in self._thoughts}

    def trace(self) -> Trace:
        """The run so far."""
        return self._run_log.trace()

    def _valued(self, discount: float = 1.0) -> Results:
        return run_plugin(VALUE, [self.trace()], options={f"{VALUE}.discount": float(discount)})[0]

    @property
    def _sign(self) -> int:
        return -1 if self._run_log.replay.fields.get("lower_is_better") else 1

    def _own(self, thoughts: Thoughts) -> list[Thought]:
        given = list(thoughts) if isinstance(thoughts, Iterable) else [thoughts]
        for thought in given:
            if not isinstance(thought, Thought):
                raise UsageError(
                    f"expected thoughts, not {type(thought).__name__}: make one with run.add(state)"
                )
            if thought._run_log is not self._run_log:
                raise UsageError(f"thought {thought.id} is from another run: add its state to this one")
        return list(dict.fromkeys(given))


def at_least(least: int, **named: int) -> int:
    [(name, count)] = named.items()
    if not isinstance(count, int) or count < least:
        raise UsageError(f"{name} must be a whole number of at least {least}, not {count!r:.60}")
    return count


def same_key(value: Any) -> Any:
    """Something hashable that is equal for equal values, such as 24 and 24.0, or two lists."""
    if isinstance(value, Mapping):
        return frozenset((key, same_key(item)) for key, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(same_key, value))
    return frozenset(value) if isinstance(value, set) else value


def _unwrapped(value: Any) -> Any:
    return value.text if isinstance(value, Reply) else value


def _as_states(proposed: Any) -> Iterable[Any]:
    """A string or a mapping is one state, not its letters or keys. An empty reply proposes nothing."""
    if proposed is None or (isinstance(proposed, str) and not proposed.strip()):
        return ()
    return (
        proposed if isinstance(proposed, Iterable) and not isinstance(proposed, str | Mapping) else [proposed]
    )


def _as_score(score: Any) -> float | None:
    try:
        return None if score is None else clean_number(score, "a score")
    except ValueError:
        raise UsageError(f"a score must be a number or None, not {type(score).__name__}") from None


def _as_verdict(verdict: Any) -> tuple[bool, str | None]:
    if isinstance(verdict, str):
        return False, verdict
    if verdict in (True, False):
        return bool(verdict), None
    raise UsageError(f"a check must return True, False or feedback as a string, not {type(verdict).__name__}")
