"""The first format."""

import sqlalchemy as sa
from alembic import op

from dotstore.store.types import Hash, Id, Json, Time

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "_deleted",
        sa.Column("digest", Hash, nullable=False),
        sa.Column("deleted_at", Time, nullable=False),
        sa.PrimaryKeyConstraint("digest", name="pk__deleted"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "_edges",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("dst", sa.BigInteger, nullable=False),
        sa.Column("plugin", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("src", sa.BigInteger, nullable=False),
        sa.Column("kind", sa.Text),
        sa.Column("reader", sa.Text),
        sa.PrimaryKeyConstraint("trace_id", "dst", "plugin", "position", name="pk__edges"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "_edges_history",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("dst", sa.BigInteger, nullable=False),
        sa.Column("plugin", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("src", sa.BigInteger, nullable=False),
        sa.Column("kind", sa.Text),
        sa.Column("reader", sa.Text),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("replaced_at", Time, nullable=False),
    )
    op.create_index("ix__edges_history_trace_id", "_edges_history", ["trace_id"])
    op.create_table(
        "_labels",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("node_id", sa.BigInteger, nullable=False),
        sa.Column("plugin", sa.Text, nullable=False),
        sa.Column("rank", sa.Integer, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("confidence", sa.Double),
        sa.Column("source", sa.Text),
        sa.PrimaryKeyConstraint("trace_id", "node_id", "plugin", "rank", name="pk__labels"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "_labels_history",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("node_id", sa.BigInteger, nullable=False),
        sa.Column("plugin", sa.Text, nullable=False),
        sa.Column("rank", sa.Integer, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("confidence", sa.Double),
        sa.Column("source", sa.Text),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("replaced_at", Time, nullable=False),
    )
    op.create_index("ix__labels_history_trace_id", "_labels_history", ["trace_id"])
    op.create_table(
        "_origins",
        sa.Column("source_id", sa.BigInteger, nullable=False),
        sa.Column("digest", Hash, nullable=False),
        sa.Column("place", sa.Text, nullable=False),
        sa.Column("slot", sa.Integer, nullable=False),
        sa.Column("ordinal", sa.BigInteger),
        sa.PrimaryKeyConstraint("source_id", "digest", name="pk__origins"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix__origins_digest", "_origins", ["digest"])
    op.create_table(
        "_records",
        sa.Column("hash", Hash, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("hash", name="pk__records"),
    )
    op.create_table(
        "_settings",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("value", Json, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk__settings"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "annotations",
        sa.Column("id", Id, nullable=False),
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("node_id", sa.BigInteger),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("author", sa.Text),
        sa.Column("created_at", Time, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_annotations"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_annotations_trace_id", "annotations", ["trace_id", "node_id"])
    op.create_table(
        "artifacts",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("plugin", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("node_id", sa.BigInteger),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("value", Json),
    )
    op.create_index("ix_artifacts_trace_id", "artifacts", ["trace_id"])
    op.create_table(
        "artifacts_history",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("plugin", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("node_id", sa.BigInteger),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("value", Json),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("replaced_at", Time, nullable=False),
    )
    op.create_index("ix_artifacts_history_trace_id", "artifacts_history", ["trace_id"])
    op.create_table(
        "findings",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("plugin", sa.Text, nullable=False),
        sa.Column("severity", sa.Text, nullable=False),
        sa.Column("code", sa.Text, nullable=False),
        sa.Column("node_id", sa.BigInteger),
        sa.Column("message", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
    )
    op.create_index("ix_findings_trace_id", "findings", ["trace_id"])
    op.create_table(
        "findings_history",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("plugin", sa.Text, nullable=False),
        sa.Column("severity", sa.Text, nullable=False),
        sa.Column("code", sa.Text, nullable=False),
        sa.Column("node_id", sa.BigInteger),
        sa.Column("message", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("replaced_at", Time, nullable=False),
    )
    op.create_index("ix_findings_history_trace_id", "findings_history", ["trace_id"])
    op.create_table(
        "ingests",
        sa.Column("id", Id, nullable=False),
        sa.Column("started_at", Time, nullable=False),
        sa.Column("finished_at", Time),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("stored", sa.BigInteger, nullable=False),
        sa.Column("duplicates", sa.BigInteger, nullable=False),
        sa.Column("rejected", sa.BigInteger, nullable=False),
        sa.Column("invalid", sa.BigInteger, nullable=False),
        sa.Column("dotstore_version", sa.Text, nullable=False),
        sa.Column("paths", Json, nullable=False),
        sa.Column("flags", Json, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_ingests"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "metrics",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("plugin", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("value", sa.Double, nullable=False),
        sa.Column("node_id", sa.BigInteger),
        sa.PrimaryKeyConstraint("trace_id", "plugin", "name", "position", name="pk_metrics"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "metrics_history",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("plugin", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("value", sa.Double, nullable=False),
        sa.Column("node_id", sa.BigInteger),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("replaced_at", Time, nullable=False),
    )
    op.create_index("ix_metrics_history_trace_id", "metrics_history", ["trace_id"])
    op.create_table(
        "nodes",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("node_id", sa.BigInteger, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("name", sa.Text),
        sa.Column("role", sa.Text),
        sa.Column("char_start", sa.BigInteger),
        sa.Column("status", sa.Text),
        sa.Column("score", sa.Double),
        sa.Column("step_type", sa.Text),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("meta", Json),
        sa.PrimaryKeyConstraint("trace_id", "node_id", name="pk_nodes"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "plugin_runs",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("plugin", sa.Text, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("options", Json, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("ran_at", Time, nullable=False),
        sa.Column("kept_version", sa.Text),
        sa.Column("kept_fingerprint", sa.Text),
        sa.Column("kept_state", sa.Text),
        sa.PrimaryKeyConstraint("trace_id", "plugin", name="pk_plugin_runs"),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "plugin_runs_history",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("plugin", sa.Text, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("options", Json, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("ran_at", Time, nullable=False),
        sa.Column("kept_version", sa.Text),
        sa.Column("kept_fingerprint", sa.Text),
        sa.Column("kept_state", sa.Text),
        sa.Column("replaced_at", Time, nullable=False),
    )
    op.create_index("ix_plugin_runs_history_trace_id", "plugin_runs_history", ["trace_id"])
    op.create_table(
        "rejects",
        sa.Column("id", Id, nullable=False),
        sa.Column("source_id", sa.BigInteger, nullable=False),
        sa.Column("ingest_id", sa.BigInteger, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("place", sa.Text, nullable=False),
        sa.Column("cause", sa.Text, nullable=False),
        sa.Column("created_at", Time, nullable=False),
        sa.Column("provisional", sa.Boolean, nullable=False),
        sa.Column("hash", Hash, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_rejects"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_rejects_source_id", "rejects", ["source_id", "hash"], unique=True)
    op.create_table(
        "signatures",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("plugin", sa.Text, nullable=False),
        sa.Column("depth", sa.BigInteger, nullable=False),
        sa.Column("branching", sa.BigInteger, nullable=False),
        sa.Column("entities", Json, nullable=False),
        sa.Column("steps", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("trace_id", "plugin", name="pk_signatures"),
    )
    op.create_table(
        "signatures_history",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("plugin", sa.Text, nullable=False),
        sa.Column("depth", sa.BigInteger, nullable=False),
        sa.Column("branching", sa.BigInteger, nullable=False),
        sa.Column("entities", Json, nullable=False),
        sa.Column("steps", sa.Text, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("replaced_at", Time, nullable=False),
    )
    op.create_index("ix_signatures_history_trace_id", "signatures_history", ["trace_id"])
    op.create_table(
        "sources",
        sa.Column("id", Id, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("note", sa.Text),
        sa.Column("format", sa.Text),
        sa.Column("traces", sa.BigInteger),
        sa.Column("rejected", sa.BigInteger),
        sa.Column("size", sa.BigInteger),
        sa.Column("position", sa.BigInteger),
        sa.Column("sha256", sa.Text),
        sa.Column("flags", Json),
        sa.Column("ingest_id", sa.BigInteger),
        sa.Column("read_at", Time),
        sa.Column("bookmark", Json),
        sa.PrimaryKeyConstraint("id", name="pk_sources"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_sources_path", "sources", ["path"], unique=True)
    op.create_table(
        "statuses",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("node_id", sa.BigInteger, nullable=False),
        sa.Column("mark", sa.Text, nullable=False),
        sa.Column("by_node", sa.BigInteger),
        sa.Column("set_by", sa.Text),
        sa.Column("plugin", sa.Text),
        sa.Column("position", sa.Integer, nullable=False),
    )
    op.create_index("ix_statuses_trace_id", "statuses", ["trace_id", "node_id"])
    op.create_table(
        "statuses_history",
        sa.Column("trace_id", sa.BigInteger, nullable=False),
        sa.Column("node_id", sa.BigInteger, nullable=False),
        sa.Column("mark", sa.Text, nullable=False),
        sa.Column("by_node", sa.BigInteger),
        sa.Column("set_by", sa.Text),
        sa.Column("plugin", sa.Text),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("replaced_at", Time, nullable=False),
    )
    op.create_index("ix_statuses_history_trace_id", "statuses_history", ["trace_id"])
    op.create_table(
        "traces",
        sa.Column("id", Id, nullable=False),
        sa.Column("digest", Hash, nullable=False),
        sa.Column("name", sa.Text),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("format", sa.Text),
        sa.Column("reader_version", sa.Text),
        sa.Column("created_at", Time),
        sa.Column("ingested_at", Time, nullable=False),
        sa.Column("model", sa.Text),
        sa.Column("temperature", sa.Double),
        sa.Column("run", sa.Text),
        sa.Column("checkpoint", sa.BigInteger),
        sa.Column("dataset", sa.Text),
        sa.Column("problem_id", sa.Text),
        sa.Column("problem_key", Hash),
        sa.Column("episode", sa.Text),
        sa.Column("turn", sa.BigInteger),
        sa.Column("correct", sa.Boolean),
        sa.Column("reward", sa.Double),
        sa.Column("finish_reason", sa.Text),
        sa.Column("reasoning_from", sa.Text),
        sa.Column("input_tokens", sa.BigInteger),
        sa.Column("output_tokens", sa.BigInteger),
        sa.Column("reasoning_tokens", sa.BigInteger),
        sa.Column("valid", sa.Boolean, nullable=False),
        sa.Column("node_count", sa.Integer, nullable=False),
        sa.Column("edge_count", sa.Integer, nullable=False),
        sa.Column("lower_is_better", sa.Boolean),
        sa.Column("classifier", sa.Text),
        sa.Column("logged_correct", sa.Boolean),
        sa.Column("logged_reward", sa.Double),
        sa.Column("ingest_id", sa.BigInteger),
        sa.Column("source_id", sa.BigInteger),
        sa.Column("place", sa.Text),
        sa.Column("record_hash", Hash),
        sa.Column("entrypoints", Json),
        sa.Column("expected", sa.Text),
        sa.Column("problem", sa.Text),
        sa.Column("answer", sa.Text),
        sa.Column("meta", Json, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_traces"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_traces_digest", "traces", ["digest"], unique=True)
    op.create_index("ix_traces_problem_key", "traces", ["problem_key"])
    op.create_index("ix_traces_record_hash", "traces", ["record_hash"])
