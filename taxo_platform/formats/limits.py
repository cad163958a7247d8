"""The most that a source may hold. Each limit is well above the largest taxonomies in use."""

import os
from pathlib import Path

from taxo_platform.domain.errors import InputError

GIB = 1024**3
MAX_BYTES = 8 * GIB
MAX_UNPACKED_BYTES = 40 * GIB
# Real text packs to a twentieth or so; a file made to fill memory packs to a thousandth.
MAX_PACKING_RATIO = 250
# Small files are exempt from the ratio, since they do no harm.
ALWAYS_UNPACKED_BYTES = 64 * 1024**2
MAX_FILES = 10_000
MAX_CONCEPTS = 10_000_000
MAX_DEPTH = 200
MAX_LABEL_LENGTH = 4_000
# Ids are keys of database indexes, whose entries hold about 2,700 bytes.
MAX_ID_BYTES = 1_000


def check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES:,} bytes. Compress it or split it.")


def check_unpacked_size(size: int, packed_size: int, name: str) -> None:
    limit = min(MAX_UNPACKED_BYTES, max(ALWAYS_UNPACKED_BYTES, packed_size * MAX_PACKING_RATIO))
    if size > limit:
        raise InputError(
            f"{name} unpacks to more than {limit:,} bytes, the limit for an archive of its size. "
            "If you trust it, unpack it yourself and give the result."
        )


def check_depth(depth: int, place: str) -> None:
    if depth > MAX_DEPTH:
        raise InputError(
            f"{place}: the hierarchy is more than {MAX_DEPTH} levels deep, which is the limit. "
            "Check that the links lead to parents and not to neighbours."
        )


def check_label(label: str, place: str) -> None:
    if len(label) > MAX_LABEL_LENGTH:
        raise InputError(
            f"{place}: the label '{label[:40]}...' has {len(label):,} characters, and the limit is "
            f"{MAX_LABEL_LENGTH:,}. Look for an unclosed quote, or move the text to the definition."
        )


def files_in(folder: Path) -> list[Path]:
    """The files of a folder that a reader may open, in a fixed order. Hidden ones are left out."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
        if len(found) > MAX_FILES:
            raise InputError(f"{folder} holds more than {MAX_FILES:,} files. Name the one to read.")
    return sorted(path for path in found if path.is_file())
