"""Runs that grow: which stored turns a new reading of their log has more of.

A turn keeps its digest when a result arrives, and gets another when the model's own part grows. Either way it is
rebuilt under its id.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from dotstore.db import episodes, records
from dotstore.db.dialects import Connection
from dotstore.db.episodes import TurnRow
from dotstore.db.load import load_logged
from dotstore.errors import ReadError
from dotstore.jobs.ingest.job import Job
from dotstore.jobs.ingest.scan import Batch, ScannedSample
from dotstore.jobs.ingest.visit import Visit
from dotstore.model.clean import clean_text
from dotstore.model.trace import Trace


@dataclass
class Growth:
    """Both are by a sample's index in its batch."""

    #: The stored turns to rebuild.
    revised: dict[int, TurnRow] = field(default_factory=dict)
    #: Turns that are as they were, in a record that has grown. They move to it, so that only one is kept.
    moved: dict[int, TurnRow] = field(default_factory=dict)

    def still_due(self, connection: Connection, batch: Batch) -> "Growth":
        """Without what another writer has rebuilt or deleted since."""
        rows = self.revised | self.moved
        digests = {digest for i, row in rows.items() for digest in (row.digest, batch.samples[i].digest)}
        now = episodes.turns_by_digest(connection, digests)
        due = {
            i
            for i, row in rows.items()
            if now.get(row.digest) == row == now.get(batch.samples[i].digest, row)
        }
        return Growth(*({i: held[i] for i in held if i in due} for held in (self.revised, self.moved)))


class GrowthFinder:
    def __init__(self, job: Job) -> None:
        self._job = job
        #: Those of the file being read, by place and turn. Only a run's last turn can be half-written.
        self._last_turns: dict[Visit, dict[tuple[str, int], list[TurnRow]]] = {}

    def find(self, connection: Connection, batch: Batch) -> Growth:
        growth = Growth()
        turns = {
            index: sample
            for index, sample in enumerate(batch.samples)
            if "turn" in sample.draft.fields and (sample.visit.earlier or sample.draft.tool_calls)
        }
        if self._job.replace or self._job.dry_run or not turns:
            return growth
        hashes = {
            text: records.record_hash(text) for text in {sample.record.text for sample in turns.values()}
        }
        stored = episodes.turns_by_digest(connection, {sample.digest for sample in turns.values()})
        pairs = [
            (index, row)
            for index, sample in turns.items()
            for row in self._earlier_states(
                connection, sample, stored.get(sample.digest), hashes[sample.record.text]
            )
        ]
        traces = load_logged(connection, sorted({row.id for _, row in pairs}))
        for index, row in pairs:
            sample = turns[index]
            if (
                row.id not in traces
                or index in growth.revised
                or (fresh := _built(sample, self._job)) is None
            ):
                continue
            if _is_behind(traces[row.id], fresh, sample, row):
                growth.revised[index] = row
                del traces[row.id]
            elif (
                row.digest == sample.digest
                and _is_own(sample, row)
                and row.record_hash != hashes[sample.record.text]
            ):
                growth.moved[index] = row
        return growth

    def _earlier_states(
        self, connection: Connection, sample: ScannedSample, row: TurnRow | None, record_hash: str
    ) -> list[TurnRow]:
        """The traces that may be this turn as it was before. `row` is the one that has its digest."""
        visit, fields = sample.visit, sample.draft.fields
        if row and _is_own(sample, row):  # A call's result may be in another record.
            return [row] if row.record_hash != record_hash or sample.draft.tool_calls else []
        if row:
            return [row] if row.is_waiting else []
        if visit.earlier is None or visit.resume:
            return []
        if visit not in self._last_turns:
            self._last_turns = {visit: defaultdict(list)}
            for last in episodes.last_turns(connection, visit.earlier.id):
                self._last_turns[visit][last.place, last.turn].append(last)
        return [
            last
            for last in self._last_turns[visit].get((clean_text(sample.record.place), fields["turn"]), ())
            if last.record_hash != record_hash
            and last.digest not in visit.occurrences
            and _is_of(last, sample)
        ]


def _is_own(sample: ScannedSample, row: TurnRow) -> bool:
    return sample.visit.earlier is not None and sample.visit.earlier.id == row.source_id


def _is_of(row: TurnRow, sample: ScannedSample) -> bool:
    """Whether it is of the sample's episode. One that is named for its content is renamed as it grows."""
    named = (draft.fields.get("episode") for draft in sample.record.drafts)
    return row.episode == sample.draft.fields.get("episode") or row.episode not in named


def _built(sample: ScannedSample, job: Job) -> Trace | None:
    try:
        return sample.draft.build(job.config.registry.readers, job.reading.limits)
    except ReadError:
        return None


def _is_behind(stored: Trace, fresh: Trace, sample: ScannedSample, row: TurnRow) -> bool:
    if row.digest != sample.digest:
        return sample.visit.change == "appended" or _goes_on_from(stored, fresh)
    gained = _results(fresh) - _results(stored)
    if not _is_own(sample, row):
        return gained > 0 and fresh.episode == stored.episode
    # A new grade arrives as an annotation.
    same = fresh._with(reader_version=stored.reader_version, correct=stored.correct, reward=stored.reward)
    return gained >= 0 and stored != same


def _results(trace: Trace) -> int:
    return sum(call.result is not None for call in trace.tool_calls)


def _goes_on_from(stored: Trace, fresh: Trace) -> bool:
    """A file that was saved anew may hold another run, which must not take this one's place."""
    asked = [[(call.name, call.arguments) for call in trace.tool_calls] for trace in (stored, fresh)]
    return (
        (stored.problem, stored.created_at) == (fresh.problem, fresh.created_at)
        and asked[0] == asked[1][: len(asked[0])]
        and "".join(fresh.texts).startswith("".join(stored.texts))
        and (fresh.answer or "").startswith(stored.answer or "")
        and len(asked[1]) + bool(fresh.answer) > len(asked[0]) + bool(stored.answer)
    )
