"""Ontologies and thesauri: OBO, OBO Graphs, and OWL, RDFS and SKOS in their syntaxes."""
