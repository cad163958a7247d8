"""Giving terms their types: ranking parents, where examples are leaves under their types."""
