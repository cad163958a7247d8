"""Reading taxonomies, term lists and tables from files, and writing tables."""

from taxo_platform.formats.draft import Reading, ReadOptions
from taxo_platform.formats.output import check_output, write_table, write_tsv
from taxo_platform.formats.taxonomy import FORMATS, read_taxonomy
from taxo_platform.formats.terms import parse_terms, read_rows, read_terms

__all__ = [
    "FORMATS",
    "ReadOptions",
    "Reading",
    "check_output",
    "parse_terms",
    "read_rows",
    "read_taxonomy",
    "read_terms",
    "write_table",
    "write_tsv",
]
