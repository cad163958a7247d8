"""Ranking parents for terms, learned from the taxonomy alone."""
