"""Find jobs by name, queue questions, and tell which workers are under one limit on memory."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_index("jobs_by_name", "jobs", ["owner", "name", "id"])
    op.add_column("jobs", sa.Column("question", sa.JSON))
    op.add_column("workers", sa.Column("memory_group", sa.Text))
