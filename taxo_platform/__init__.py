"""Taxo Platform keeps taxonomies and ontologies complete."""

import os
from typing import TYPE_CHECKING

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.errors import TaxoError

if TYPE_CHECKING:
    from taxo_platform.workspace import Workspace

__all__ = ["TaxoError", "Term", "Workspace"]

# The libraries read these once, as they are imported. The user's own values win.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
# Idle threads that spin for long make two tasks on the same cores many times slower than taking turns.
os.environ.setdefault("GOMP_SPINCOUNT", "5000")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
# Each shape of a batch leaves a compiled kernel behind, so that memory would grow with the input.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


def __getattr__(name: str) -> object:
    # On first use only: the models and tasks must import on a host that has no database driver.
    if name == "Workspace":
        from taxo_platform.workspace import Workspace

        return Workspace
    raise AttributeError(name)
