"""Databases in their publishers' own layouts: WordNet, GeoNames and the UMLS."""
