"""Getting a source from a path or a URL, within what its requester may reach."""

from taxo_platform.sources.access import Access, confine, confined_files
from taxo_platform.sources.fetching import Fetched, Validators, fetch
from taxo_platform.sources.urls import is_url, redact

__all__ = ["Access", "Fetched", "Validators", "confine", "confined_files", "fetch", "is_url", "redact"]
