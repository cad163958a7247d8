"""Scoring a statement: is-a pairs and other relations."""
