"""Reading taxonomies, term lists, documents and tables from files, and writing tables and exports."""

from taxo_platform.formats.documents import read_documents
from taxo_platform.formats.draft import Reading, ReadOptions
from taxo_platform.formats.export.plan import Exported, ExportSource
from taxo_platform.formats.export.writers import EXPORT_FORMATS, default_file_name, export
from taxo_platform.formats.id_ranges import read_id_ranges
from taxo_platform.formats.output import check_output, write_table, write_tsv
from taxo_platform.formats.taxonomy import FORMATS, read_taxonomy
from taxo_platform.formats.terms import iter_terms, parse_terms, read_numbered_rows, read_rows, read_terms

__all__ = [
    "EXPORT_FORMATS",
    "FORMATS",
    "ExportSource",
    "Exported",
    "ReadOptions",
    "Reading",
    "check_output",
    "default_file_name",
    "export",
    "iter_terms",
    "parse_terms",
    "read_documents",
    "read_id_ranges",
    "read_numbered_rows",
    "read_rows",
    "read_taxonomy",
    "read_terms",
    "write_table",
    "write_tsv",
]
