"""A graph of operations, declared once, and run in dependency order with what is independent in parallel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from graphlib import TopologicalSorter
from itertools import chain
from queue import SimpleQueue
from typing import Any

from dotstore.errors import UsageError
from dotstore.recording.calls import BudgetSpent
from dotstore.recording.recorder import OfState, Recorder, Thought, at_least, same_key

#: What an operation does to one batch of its input, and how it cuts that input into independent batches.
Work = Callable[[Recorder, list[Thought]], list[Thought]]
Batches = Callable[[list[Thought]], list[list[Thought]]]


def _together(thoughts: list[Thought]) -> list[list[Thought]]:
    return [thoughts] if thoughts else []


def _apart(thoughts: list[Thought], times: int = 1) -> list[list[Thought]]:
    return [[thought] for thought in thoughts for _ in range(times)]


def _grouped(thoughts: list[Thought], by: OfState) -> list[list[Thought]]:
    groups: dict[Any, list[Thought]] = {}
    for thought in thoughts:
        groups.setdefault(same_key(by(thought.state)), []).append(thought)
    return list(groups.values())


def _unchanged(_: Recorder, thoughts: list[Thought]) -> list[Thought]:
    return thoughts


class Operation:
    """A step of a controller's plan. Each method declares one more, which takes this one's thoughts.

    The methods are those of `Recorder`, and `a + b` has the thoughts of both.
    """

    def __init__(
        self, plan: list[Operation], inputs: Sequence[Operation], work: Work, batches: Batches
    ) -> None:
        self._plan = plan
        self._inputs = inputs
        self._work = work
        self._batches = batches
        plan.append(self)

    def _then(self, work: Work, batches: Batches = _together) -> Operation:
        return Operation(self._plan, [self], work, batches)

    def __add__(self, other: Operation) -> Operation:
        if not isinstance(other, Operation) or other._plan is not self._plan:
            raise UsageError("only operations of the same controller can be joined")
        return Operation(self._plan, [self, other], _unchanged, _together)

    def generate(self, propose: OfState, *, samples: int = 1) -> Operation:
        batches = partial(_apart, times=at_least(1, samples=samples))
        return self._then(lambda run, batch: run.generate(batch, propose), batches)

    def merge(self, combine: Callable[[list[Any]], Any], *, by: OfState | None = None) -> Operation:
        """Merge them all; or each group with an equal `by(state)`, where a thought alone passes as it is."""
        if by is None:
            return self._then(lambda run, batch: [run.merge(batch, combine)])
        return self._then(
            lambda run, group: [run.merge(group, combine)] if len(group) > 1 else group,
            partial(_grouped, by=by),
        )

    def refine(self, improve: Callable[[Any, Any], Any], check: OfState, *, limit: int = 3) -> Operation:
        at_least(0, limit=limit)
        return self._then(lambda run, batch: [run.refine(batch[0], improve, check, limit=limit)], _apart)

    def score(self, scorer: OfState, *, samples: int = 1) -> Operation:
        at_least(1, samples=samples)
        return self._then(lambda run, batch: run.score(batch, scorer, samples=samples), _apart)

    def vote(self, answer: OfState | None = None) -> Operation:
        return self._then(lambda run, batch: run.vote(batch, answer))

    def prune(self, where: Callable[[Thought], object]) -> Operation:
        return self._then(lambda run, batch: run.prune(batch, where))

    def keep_best(self, n: int = 1) -> Operation:
        at_least(1, n=n)
        return self._then(lambda run, batch: run.keep_best(batch, n))

    def select(self, choose: Callable[[list[Thought]], Sequence[Thought]]) -> Operation:
        """Start a branch with `choose(thoughts)`. Nothing is pruned."""
        return self._then(lambda run, batch: run._own(choose(batch)))


class Controller:
    """A plan that grows from `start`. Each `run` has the whole budget, and at most `workers` threads."""

    def __init__(
        self, *, max_calls: int | None = None, max_tokens: int | None = None, workers: int = 4
    ) -> None:
        self._max_calls = None if max_calls is None else at_least(0, max_calls=max_calls)
        self._max_tokens = None if max_tokens is None else at_least(0, max_tokens=max_tokens)
        self._workers = at_least(1, workers=workers)
        self._plan: list[Operation] = []
        self.start = Operation(self._plan, [], _unchanged, _together)

    def run(self, recorder: Recorder, start: Any) -> list[Thought]:
        """Run the plan from a state or a thought. Returns the thoughts of the operations that nothing follows.

        When the budget is spent it stops, sets `finish_reason` to `budget`, and returns no thoughts.
        """
        if not isinstance(recorder, Recorder):
            raise UsageError(
                "a controller runs in a recorder: `with store.record() as run: plan.run(run, state)`"
            )
        roots = recorder._own(start if isinstance(start, Thought) else recorder.add(start, role="problem"))
        with recorder._run_log.meter.budget(self._max_calls, self._max_tokens):
            try:
                outputs = _Schedule(self._plan, recorder, roots).run(self._workers)
            except BudgetSpent:
                recorder.set(finish_reason="budget")
                return []
        followed = {before for operation in self._plan for before in operation._inputs}
        return list(
            dict.fromkeys(chain.from_iterable(outputs[op] for op in self._plan if op not in followed))
        )


class _Schedule:
    """One run of a plan. Only the calling thread hands out work, so no worker ever waits for another."""

    def __init__(self, plan: Sequence[Operation], recorder: Recorder, roots: list[Thought]) -> None:
        self._order = TopologicalSorter({operation: operation._inputs for operation in plan})
        self._recorder = recorder
        self._roots = roots
        self._outputs: dict[Operation, list[Thought]] = {}
        self._tasks: dict[Operation, list[Future[list[Thought]]]] = {}
        self._unfinished: dict[Operation, int] = {}
        self._finished: SimpleQueue[Operation] = SimpleQueue()
        self._errors: list[BaseException] = []

    def run(self, workers: int) -> dict[Operation, list[Thought]]:
        self._order.prepare()
        # Leaving the pool waits for the calls under way: they are paid for, so they are recorded.
        with ThreadPoolExecutor(workers, "dotstore") as pool:
            try:
                while self._order.is_active() and not self._errors:
                    for operation in self._order.get_ready():
                        self._begin(operation, pool)
                    self._count_finished(self._finished.get())
            except BaseException as error:
                self._errors.insert(0, error)
        if self._errors:
            raise min(self._errors, key=lambda error: isinstance(error, BudgetSpent))
        return self._outputs

    def _begin(self, operation: Operation, pool: ThreadPoolExecutor) -> None:
        inputs = [self._outputs[before] for before in operation._inputs] or [self._roots]
        batches = operation._batches(list(dict.fromkeys(chain.from_iterable(inputs)))) or [[]]
        self._unfinished[operation] = len(batches)
        self._tasks[operation] = [pool.submit(copy_context().run, self._do, operation, b) for b in batches]

    def _do(self, operation: Operation, batch: list[Thought]) -> list[Thought]:
        try:
            return operation._work(self._recorder, batch) if batch and not self._errors else []
        except BaseException as error:
            self._errors.append(error)
            return []
        finally:
            self._finished.put(operation)

    def _count_finished(self, operation: Operation) -> None:
        self._unfinished[operation] -= 1
        if not self._unfinished[operation]:
            # In the order of the input, however the threads were timed.
            self._outputs[operation] = [t for task in self._tasks.pop(operation) for t in task.result()]
            self._order.done(operation)
