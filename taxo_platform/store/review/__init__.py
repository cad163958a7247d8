"""Decisions, the expanded taxonomy that they make, and what a curator reads to make them."""
