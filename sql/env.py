"""Alembic's entry point. The store hands over an open transaction, so a migration applies whole or not at all."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"], version_table="version", version_table_schema="taxo_store"
)
context.run_migrations()
