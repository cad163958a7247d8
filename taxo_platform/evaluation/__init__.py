"""Holding concepts out, and measuring answers against known ones."""
