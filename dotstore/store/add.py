"""Store one trace that a program made."""

import uuid

from dotstore.model.identity import sha256_of
from dotstore.model.trace import Trace
from dotstore.pipeline.recipe import Recipe
from dotstore.pipeline.run import Case, run_steps
from dotstore.store import settings, write
from dotstore.store.dialects import Connection, Database
from dotstore.store.ingest.commit import stored_ids
from dotstore.store.rows import RowBuilder
from dotstore.store.statements import transact


def add_trace(database: Database, recipe: Recipe, trace: Trace, key: str | None) -> int:
    digest = sha256_of({"added": uuid.uuid4().hex} if key is None else {"key": str(key)})

    def known(connection: Connection) -> int | None:
        return stored_ids(connection, [digest]).get(digest)

    with database.reading() as connection:
        if trace_id := known(connection):
            return trace_id
        plan = settings.recalled(connection, recipe).plan
    case = Case(trace)
    run_steps(plan.stages()[0], [case], plan.classifier)
    builder = RowBuilder()
    builder.add_trace(0, case, plan.classifier)

    def work(connection: Connection) -> int:
        if trace_id := known(connection):
            return trace_id
        if settings.remembered(connection) is None:
            settings.settle(connection, recipe, None, None, may_change=False)
        if key is not None:
            connection.run("delete from _deleted where digest = ?", digest)
        return write.insert_traces(connection, builder.tables(), {0: {"digest": digest}})[0]

    return transact(database, work)
