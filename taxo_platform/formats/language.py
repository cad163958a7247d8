"""Choosing the working language of a source."""

import re
from collections import Counter

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import DEFINITION, LABEL, SPARE_LABEL, Draft

_TAG = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8})*")
_SAMPLE_CONCEPTS = 400
_PASSAGES = 8
_SHORTEST_PASSAGE_BYTES = 60
_AGREEMENT = 0.75
_ENGLISH = {"the", "and", "with", "that", "which", "from"}
_ENGLISH_SHARE = 0.02


def primary(tag: str) -> str:
    return tag.partition("-")[0]


def working_language(draft: Draft, chosen: str | None) -> str:
    if chosen:
        tag = chosen.strip().lower().replace("_", "-")
        if not _TAG.fullmatch(tag):
            raise InputError(f"'{chosen}' is not a language code. Give one such as --language de.")
        return tag
    tags = Counter(
        tag
        for entry in draft.entries.values()
        if not entry.external
        for kind, tag, _ in entry.texts
        if kind <= SPARE_LABEL
    )
    labels: Counter[str] = Counter()
    for tag, count in tags.items():
        labels[primary(tag) or draft.language] += count
    commonest = min(labels, key=lambda tag: (-labels[tag], tag), default="en")
    if labels["en"] * 2 >= labels[commonest]:
        return "en"
    return commonest or _identified(draft)


def _identified(draft: Draft) -> str:
    """English, unless most passages of the untagged text are surely in one other living language."""
    ids = sorted(draft.entries)
    texts = [
        text
        for concept_id in ids[:: len(ids) // _SAMPLE_CONCEPTS + 1]
        for kind, tag, text in draft.entries[concept_id].texts
        if kind in (LABEL, DEFINITION) and not tag
    ]
    # Codes say nothing about a language.
    words = [word for word in " ".join(texts).split() if not any(map(str.isdigit, word))]
    count = min(_PASSAGES, len(" ".join(words).encode()) // _SHORTEST_PASSAGE_BYTES)
    # Plain English is spared the second that the model takes to load.
    if count < 2 or sum(word in _ENGLISH for word in words) > _ENGLISH_SHARE * len(words):
        return "en"
    import py3langid

    size = -(-len(words) // count)
    guesses = [py3langid.classify(" ".join(words[at : at + size])) for at in range(0, len(words), size)]
    language, votes = Counter(language for language, _ in guesses).most_common(1)[0]
    # Names of species and of anatomy are Latin in every language, and English models know them best.
    if votes < _AGREEMENT * len(guesses) or any(guess in ("la", "en", "zxx") for guess, _ in guesses):
        return "en"
    return language
