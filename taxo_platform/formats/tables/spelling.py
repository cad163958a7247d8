"""Names that were typed differently but mean the same."""

import unicodedata
from collections import Counter


def loosely(name: str) -> str:
    """Equal for names that differ only in case, letter width or a closing full stop."""
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


def commonest(spellings: Counter[str]) -> str:
    """Ties go to the plainest spelling, so that the order of rows does not matter."""
    return min(spellings, key=lambda name: (-spellings[name], len(name), name.isupper(), name))
