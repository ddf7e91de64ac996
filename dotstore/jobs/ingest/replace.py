"""`--replace`: rebuild a file's traces keeping annotations, history and any trace that it cannot rebuild."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import Row, bindparam, delete, select, update

from dotstore.db import annotations, deletion, history, origins, records, write
from dotstore.db import schema as s
from dotstore.db.dialects import Connection
from dotstore.db.load import load_logged
from dotstore.db.origins import Origin
from dotstore.db.statements import chunks, select_in
from dotstore.jobs.ingest.prepare import Prepared
from dotstore.jobs.ingest.scan import ScannedSample
from dotstore.jobs.ingest.visit import Visit
from dotstore.model.graph import Node
from dotstore.model.trace import Trace

_origins, _traces = s.origins.c, s.traces.c
#: How many of a record's samples are searched for the words of an annotated trace.
_CANDIDATES = 200


def deleted_under_other_digests(connection: Connection, samples: Sequence[ScannedSample]) -> set[str]:
    """New flags give a sample a new digest, which must not bring back one that was deleted."""
    again = [
        (source.id, x)
        for x in samples
        if (source := x.visit.earlier or x.visit.original) and x.visit.change != "rewritten"
    ]
    deleted = origins.deleted_among(connection, {source_id for source_id, _ in again})
    gone = {(origin.source_id, origin.place, origin.slot) for origin in deleted}
    return {x.digest for source_id, x in again if (source_id, x.record.place, x.slot) in gone}


def rebuild(
    connection: Connection, prepared: Prepared, heads: Mapping[int, dict[str, Any]]
) -> Collection[int]:
    """Rebuild traces whose digest is the same, under their ids. Returns the indexes of those that changed."""
    old = load_logged(connection, [head["id"] for head in heads.values()])
    changed = {}
    for index, head in heads.items():
        before, after = old[head["id"]], prepared.traces[index]
        # Grades are no reason to rebuild: a new one arrives as an annotation.
        if before != after._with(
            reader_version=before.reader_version, correct=before.correct, reward=before.reward
        ):
            changed[index] = head
        elif (before.reader_version, before.sample) != (after.reader_version, after.sample):
            values = {"reader_version": after.reader_version, "sample": after.sample}
            connection.execute(update(s.traces).where(_traces.id == head["id"]), values)
    ids = [head["id"] for head in changed.values()]
    _retire(connection, ids)
    hashes = deletion.remove_rows(
        connection, ids, (s.nodes, s.edges, s.statuses, s.tool_calls, s.transcripts)
    )
    tables = {name: columns for name, columns in prepared.tables.items() if name != "annotations"}
    write.insert_traces(connection, tables, changed)
    for index, head in changed.items():
        _move_annotations(connection, old[head["id"]], prepared.traces[index], head["id"])
    records.drop_unused(connection, hashes)
    return changed


def supersede(connection: Connection, unseen: Mapping[Visit, Sequence[Origin]]) -> list[str]:
    """Remove the traces that these files gave under other digests. Returns warnings about those that stay.

    Without `--replace` this is only for a file that has grown, in which a half-written sample is now whole.
    """
    unseen = {visit: rows for visit, rows in unseen.items() if visit.replacing or visit.may_supersede}
    if not unseen:
        return []
    every = [origin for rows in unseen.values() for origin in rows]
    heads = select(_traces.id, _traces.digest, _traces.record_hash, _traces.ingested_at)
    old = {row.digest: row for row in select_in(connection, heads, _traces.digest, {o.digest for o in every})}
    notes = s.annotations.c.trace_id
    annotated = {row[0] for row in select_in(connection, select(notes), notes, [t.id for t in old.values()])}
    settled = _held_elsewhere(connection, every) & old.keys()
    moves: dict[int, int] = {}
    dropped, warnings = [], []
    for visit, rows in unseen.items():
        successors = _Successors(connection, visit)
        kept = 0
        for origin in rows:
            trace = old.get(origin.digest)
            successor = successors.of(origin, trace, trace is not None and trace.id in annotated)
            # A later trace is another writer's, from beyond the end of this reading.
            is_earlier = trace is not None and trace.ingested_at < visit.began_at
            if trace is None:
                if successor and successor.id is None:
                    _keep_deleted(connection, origin.digest, successor.digest)
            elif origin.digest in settled:
                continue
            elif successor and successor.id and (visit.replacing or is_earlier):
                moves[trace.id] = successor.id
                settled.add(origin.digest)
            elif visit.replacing and _is_whole(visit) and trace.id not in annotated and is_earlier:
                dropped.append(trace.id)
                settled.add(origin.digest)
            else:
                kept += 1
        if kept and visit.replacing:
            warnings.append(
                f"{visit.log}: nothing in it now replaces {kept:,} of its earlier traces, which stay"
            )
    _hand_over(connection, moves, annotated)
    records.drop_unused(connection, deletion.remove_rows(connection, [*moves, *dropped], s.PER_TRACE))
    origins.forget(connection, [origin for origin in every if origin.digest in settled])
    return warnings


def _is_whole(visit: Visit) -> bool:
    """Whether it read all that an earlier reading saw, so that what it did not give is no sample."""
    if visit.trusts_refusals:
        return True  # A corrected reader may refuse what the older one stored, such as a failed call.
    gave_traces = visit.settled.traces + visit.provisional.traces > 0
    return visit.change != "rewritten" and gave_traces and not visit.reject_hashes


class _Successors:
    """Finds what an old sample has become: by its place or, in a rewritten file, by its record's bytes."""

    def __init__(self, connection: Connection, visit: Visit) -> None:
        self._connection, self._is_rewritten = connection, visit.change == "rewritten"
        self._may_join = bool(visit.older_readers)
        query = (
            select(_origins.place, _origins.slot, _origins.digest, _traces.id, _traces.record_hash)
            .join(s.sources, s.sources.c.id == _origins.source_id)
            .outerjoin(s.traces, _traces.digest == _origins.digest)
            .where(s.sources.c.path == str(visit.log))
            .order_by(_origins.ordinal.desc())
        )
        self._by_place: dict[str, dict[int, Any]] = defaultdict(dict)
        self._by_record: dict[tuple[str, int], list[Any]] = defaultdict(list)
        for row in connection.execute(query):
            if row.digest in visit.occurrences:
                self._by_place[row.place][row.slot] = row
                self._by_record[row.record_hash, row.slot].append(row)
        self._latest: dict[int, Any] = {}

    def of(self, origin: Origin, trace: Row[Any] | None, is_annotated: bool) -> Any:
        """To be asked in the file's order."""
        if self._is_rewritten:
            candidates = self._by_record[trace.record_hash, origin.slot] if trace else []
            return candidates.pop() if candidates else None
        here = self._by_place.get(origin.place, {})
        # Records that are now read as one have the place of the first of them.
        self._latest = self._latest if self._may_join and not here else here
        same_slot = here.get(origin.slot)
        if trace is None or not is_annotated or (same_slot and len(here) == 1):
            return same_slot
        return self._with_words_of(trace.id, origin.slot) or same_slot

    def _with_words_of(self, trace_id: int, slot: int) -> Any:
        """A corrected reader may cut a record into other samples, and annotations should follow the words."""
        nearest = sorted(self._latest.values(), key=lambda row: abs(row.slot - slot))[:_CANDIDATES]
        loaded = load_logged(self._connection, [trace_id, *(row.id for row in nearest if row.id)])
        old = [text for text in _words(loaded[trace_id]) if text]
        for row in nearest if old else ():
            new = "".join(_words(loaded[row.id])) if row.id else ""
            if all(text in new for text in (old[0], old[-1])):
                return row
        return None


def _words(trace: Trace) -> list[str]:
    return ["".join(text.split()) for text in (*trace.texts, trace.answer or "")]


def _keep_deleted(connection: Connection, old: str, new: str) -> None:
    if when := connection.execute(select(s.deleted.c.deleted_at).where(s.deleted.c.digest == old)).scalar():
        connection.execute(
            connection.upsert(s.deleted).on_conflict_do_nothing(),
            {"digest": new, "deleted_at": when},
        )


def _held_elsewhere(connection: Connection, unseen: Sequence[Origin]) -> set[str]:
    """The digests among them that another file, which still exists, gives too."""
    given_up = {(origin.source_id, origin.digest) for origin in unseen}
    holders = (
        select(_origins.source_id, _origins.digest, s.sources.c.path)
        .join(s.sources, s.sources.c.id == _origins.source_id)
        .where(_origins.ordinal.is_not(None))
    )
    return {
        row.digest
        for row in select_in(connection, holders, _origins.digest, {origin.digest for origin in unseen})
        if (row.source_id, row.digest) not in given_up and os.path.isfile(row.path)
    }


def _retire(connection: Connection, ids: Sequence[int]) -> None:
    history.retire_results(connection, ids)
    history.retire_runs(connection, ids)


def _hand_over(connection: Connection, moves: Mapping[int, int], annotated: set[int]) -> None:
    """Give each old trace's annotations to its successor, and its results to that one's history."""
    _retire(connection, list(moves))
    for table in s.HISTORY.values() if moves else ():
        statement = (
            update(table).where(table.c.trace_id == bindparam("old")).values(trace_id=bindparam("new"))
        )
        connection.execute(statement, [{"old": old, "new": new} for old, new in moves.items()])
    for old in annotated.intersection(moves):
        _drop_repeats(connection, old, moves[old])
        pair = load_logged(connection, [old, moves[old]])
        _move_annotations(connection, pair[old], pair[moves[old]], moves[old])


def _drop_repeats(connection: Connection, old: int, new: int) -> None:
    """The logs have given the successor their annotations again. Being newest, they would undo corrections."""
    notes = s.annotations.c

    def statement(note: Row[Any]) -> tuple[Any, ...]:
        from_log = (note.author or "").startswith(annotations.FROM_LOG)
        return note.node_id, note.name, note.value, note.author, None if from_log else note.created_at

    both = connection.execute(select(s.annotations).where(notes.trace_id.in_([old, new]))).all()
    made = {statement(note) for note in both if note.trace_id == old}
    for chunk in chunks(note.id for note in both if note.trace_id == new and statement(note) in made):
        connection.execute(delete(s.annotations).where(notes.id.in_(chunk)))


def _move_annotations(connection: Connection, before: Trace, after: Trace, trace_id: int) -> None:
    if not before.annotations:
        return
    follow = _node_follower(before, after)
    for note in connection.execute(select(s.annotations).where(s.annotations.c.trace_id == before.id)).all():
        node_id = None if note.node_id is None else follow(note.node_id)
        lost = node_id is None and note.node_id is not None
        name = f"{note.name} (of former node {note.node_id})" if lost else note.name
        moved = {"trace_id": trace_id, "node_id": node_id, "name": name}
        connection.execute(update(s.annotations).where(s.annotations.c.id == note.id), moved)
    annotations.apply(connection, [trace_id])


def _node_follower(before: Trace, after: Trace) -> Callable[[int], int | None]:
    """Finds an old node among the new: by its text, else by where its text began, else in a graph by its id."""
    old = {node.id: node for node in before.nodes}
    by_text = defaultdict(list)
    for node in after.nodes:
        by_text[node.text].append(node)
    placed = sorted((node for node in after.nodes if node.char_start is not None), key=_start)
    ids = {node.id for node in after.nodes}

    def follow(node_id: int) -> int | None:
        node = old.get(node_id)
        if node is None:
            return None
        if same := by_text.get(node.text):
            return min(same, key=lambda new: (abs(_start(new) - _start(node)), abs(new.id - node_id))).id
        if node.char_start is not None and (index := bisect_right(placed, node.char_start, key=_start)):
            new = placed[index - 1]
            overlap = new.text[node.char_start - _start(new) :]
            if overlap and (overlap.startswith(node.text) or node.text.startswith(overlap)):
                return new.id
        return node_id if before.kind == after.kind == "graph" and node_id in ids else None

    return follow


def _start(node: Node) -> int:
    return node.char_start or 0
