"""Grades, outlines, tool calls, groups and tracebacks.

`traces` and `plugin_runs` become views, so that a long prompt, and runs that are alike, are kept once.
"""

import sqlalchemy as sa
from alembic import op

from dotstore.db.types import Hash, Id, Json, Time

revision = "0002"
down_revision = "0001"


def _required(name, kind):
    return sa.Column(name, kind, nullable=False, autoincrement=False)


def upgrade() -> None:
    for table in ("plugin_runs", "plugin_runs_history"):
        op.add_column(table, sa.Column("traceback", sa.Text))
    _share_runs()
    _extend_traces()
    _add_results("grades", ("trace_id", "plugin"), _grade)
    _add_results("segments", ("trace_id", "plugin", "position"), _segment)
    _add_results("candidates", ("trace_id", "plugin", "position"), _candidate)
    op.create_table(
        "tool_calls",
        _required("trace_id", sa.BigInteger),
        _required("position", sa.Integer),
        sa.Column("call_id", sa.Text),
        _required("name", sa.Text),
        sa.Column("is_error", sa.Boolean),
        sa.Column("episode", sa.Text),
        sa.Column("arguments", Json),
        sa.Column("result", sa.Text),
        sa.PrimaryKeyConstraint("trace_id", "position", name="pk_tool_calls"),
    )
    op.create_table(
        "_problems",
        _required("hash", Hash),
        _required("text", sa.Text),
        sa.PrimaryKeyConstraint("hash", name="pk__problems"),
    )
    op.create_table(
        "_transcripts",
        _required("trace_id", sa.BigInteger),
        _required("body", sa.LargeBinary),
        sa.PrimaryKeyConstraint("trace_id", name="pk__transcripts"),
    )
    op.create_table(
        "_touched",
        sa.Column("id", Id),
        _required("name", sa.Text),
        _required("trace_id", sa.BigInteger),
        sa.PrimaryKeyConstraint("id", name="pk__touched"),
        sqlite_autoincrement=True,
    )


def _extend_traces() -> None:
    op.rename_table("traces", "_traces")
    for name, kind in {
        "final_answer": sa.Text,
        "graded_by": sa.Text,
        "sample": sa.BigInteger,
        "characters": sa.BigInteger,
        "problem_hash": Hash,
    }.items():
        op.add_column("_traces", sa.Column(name, kind))
    op.execute(
        """update _traces set graded_by = case
               when exists (select 1 from annotations a where a.trace_id = _traces.id and a.name = 'correct')
               then 'annotation' else 'log' end
           where correct is not null"""
    )
    for name, test in {
        "episode": "is not null",
        "problem_hash": "is not null",
        "characters": "is null",
    }.items():
        where = sa.text(f"{name} {test}")
        op.create_index(f"ix_traces_{name}", "_traces", [name], sqlite_where=where, postgresql_where=where)


def _share_runs() -> None:
    """Each trace's runs become a set of its own, so that no row has to move."""
    op.rename_table("plugin_runs", "_runs")
    op.execute("alter table _runs rename column trace_id to run_set")
    op.create_table(
        "_run_sets",
        _required("trace_id", sa.BigInteger),
        _required("run_set", sa.BigInteger),
        sa.PrimaryKeyConstraint("trace_id", name="pk__run_sets"),
        sqlite_with_rowid=False,
    )
    op.execute("insert into _run_sets select distinct run_set, run_set from _runs")
    op.create_index("ix__run_sets_run_set", "_run_sets", ["run_set"])


def _grade():
    texts = (sa.Column(name, sa.Text) for name in ("final_answer", "method", "answer_key"))
    return sa.Column("correct", sa.Boolean), *texts


def _segment():
    return (
        _required("position", sa.Integer),
        _required("first_node", sa.BigInteger),
        _required("last_node", sa.BigInteger),
        _required("kind", sa.Text),
        sa.Column("outcome", sa.Text),
    )


def _candidate():
    return (
        _required("position", sa.Integer),
        _required("node_id", sa.BigInteger),
        _required("value", sa.Text),
        sa.Column("correct", sa.Boolean),
    )


def _add_results(name, key, own_columns) -> None:
    def columns():
        return _required("trace_id", sa.BigInteger), _required("plugin", sa.Text), *own_columns()

    op.create_table(
        name, *columns(), sa.PrimaryKeyConstraint(*key, name=f"pk_{name}"), sqlite_with_rowid=False
    )
    provenance = (
        _required("version", sa.Text),
        _required("fingerprint", sa.Text),
        _required("replaced_at", Time),
    )
    op.create_table(f"{name}_history", *columns(), *provenance)
    op.create_index(f"ix_{name}_history_trace_id", f"{name}_history", ["trace_id"])
