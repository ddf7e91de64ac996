"""Store one trace that a program made."""

import uuid

from dotstore.db import deletion, settings, write
from dotstore.db.dialects import Connection, Database
from dotstore.db.rows import RowBuilder
from dotstore.db.statements import transact
from dotstore.model.identity import sha256_of
from dotstore.model.trace import Trace
from dotstore.pipeline.config import PluginConfig
from dotstore.pipeline.run import Analysis, run_plugins


def add_trace(database: Database, config: PluginConfig, trace: Trace, key: str | None) -> int:
    digest = sha256_of({"added": uuid.uuid4().hex} if key is None else {"key": str(key)})

    def known(connection: Connection) -> int | None:
        return write.stored_ids(connection, [digest]).get(digest)

    with database.reading() as connection:
        if trace_id := known(connection):
            return trace_id
        plan = settings.recalled(connection, config).plan
    analysis = Analysis(trace)
    run_plugins(plan.stages()[0], [analysis], plan.classifier)
    builder = RowBuilder()
    builder.add_trace(0, analysis, plan.classifier)

    def work(connection: Connection) -> int:
        if trace_id := known(connection):
            return trace_id
        if settings.remembered(connection) is None:
            settings.settle(connection, config, None, None, may_change=False)
        if key is not None:
            deletion.restore(connection, [digest])
        return write.insert_traces(connection, builder.tables(), {0: {"digest": digest}})[0]

    return transact(database, work)
