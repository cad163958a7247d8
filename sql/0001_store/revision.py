"""Create the store."""

from pathlib import Path

from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    for part in ("taxonomies", "runs", "proposals", "decisions", "views", "review", "functions"):
        script = Path(__file__).with_name(f"{part}.sql").read_text(encoding="utf-8")
        op.get_bind().exec_driver_sql(script, execution_options={"no_parameters": True})
