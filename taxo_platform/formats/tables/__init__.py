"""Taxonomies in tables and plain text: parent columns, levels, paths, codes and outlines."""
