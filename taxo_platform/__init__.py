"""Taxo Platform keeps taxonomies and ontologies complete."""
