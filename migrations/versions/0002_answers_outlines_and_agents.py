"""Keep a failed run's traceback."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    for table in ("plugin_runs", "plugin_runs_history"):
        op.add_column(table, sa.Column("traceback", sa.Text))
