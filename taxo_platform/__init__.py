"""Taxo Platform keeps taxonomies and ontologies complete."""

from typing import TYPE_CHECKING

from taxo_platform.domain.concepts import Term
from taxo_platform.domain.errors import TaxoError

if TYPE_CHECKING:
    from taxo_platform.workspace import Workspace

__all__ = ["TaxoError", "Term", "Workspace"]


def __getattr__(name: str) -> object:
    # On first use only: the models and tasks must import on a host that has no database driver.
    if name == "Workspace":
        from taxo_platform.workspace import Workspace

        return Workspace
    raise AttributeError(name)
