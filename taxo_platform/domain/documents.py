"""Text in which terms are looked for."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Document:
    id: str
    title: str
    # One paragraph, heading or list item a line.
    text: str
