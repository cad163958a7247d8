"""Postgres: all SQL that the product runs, apart from the checks."""
