"""Deciding on proposals, and taking the result home."""

from taxo_platform.workspace.base import Base


class Review(Base):
    pass
