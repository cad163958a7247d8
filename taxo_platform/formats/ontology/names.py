"""Ids in ontologies: their short form, and which of them are the file's own."""

import re
from collections import Counter
from urllib.parse import quote, unquote

from taxo_platform.domain.errors import InputError
from taxo_platform.formats.draft import Draft

OBO = "http://purl.obolibrary.org/obo/"
# Stands for the address of a file that uses relative IRIs, so that its ids do not depend on where it lies.
UNKNOWN_BASE = "http://unknown.invalid/"
# Exports put ids that are no addresses under this, after the taxonomy's name.
EXPORT_BASE = "http://taxo.invalid/"
_ADDRESS = re.compile(r'(?:[a-z][a-z0-9+.-]*://|urn:)[^\x00-\x20<>"{}|^`\\]+')
_OBO_ID = re.compile(r"([A-Za-z][A-Za-z0-9]*(?:_[A-Za-z]+(?=_))*)_([^/#]+)")
# Many unrelated vocabularies live on each of these, so the host alone names no publisher.
_SHARED_HOST = re.compile(r"purl\.|w3id\.org|identifiers\.org|(www\.)?(w3\.org|ebi\.ac\.uk|semanticweb\.org)")
_IRI = re.compile(r"[a-z]+://([^/#]*)(.*[/#])?")


def short_id(iri: str) -> str:
    """OBO addresses become `GO:0008150`, so that a release has the same ids in every syntax."""
    if iri.startswith(OBO) and (match := _OBO_ID.fullmatch(iri, len(OBO))):
        return f"{match[1]}:{match[2]}"
    if iri.startswith(EXPORT_BASE):
        return unquote(iri.removeprefix(EXPORT_BASE).partition("/")[2])
    return iri.removeprefix(UNKNOWN_BASE)


def export_address(name: str) -> str:
    return EXPORT_BASE + quote(name, safe="")


def full_iri(concept_id: str, base: str) -> str:
    """The IRI whose `short_id` is this id."""
    if _ADDRESS.fullmatch(concept_id):
        return concept_id
    address = OBO + concept_id.replace(":", "_", 1)
    if re.fullmatch(r"\w+:[\w.-]+", concept_id, re.ASCII) and short_id(address) == concept_id:
        return address
    return base + (concept_id if base == UNKNOWN_BASE else quote(concept_id, safe=""))


def local_name(iri: str) -> str:
    return iri.rstrip("/").rpartition("/")[2].rpartition("#")[2].rpartition(":")[2]


def relation_name(label: str) -> str:
    return "_".join(label.split())


def mark_outsiders(draft: Draft, ontology: str, chosen: str | None) -> None:
    """Flag imported concepts. The file's own namespace is the one that its name gives, else its largest."""
    if chosen:
        starts = tuple(map(_id_start, chosen.split(",")))
        for concept_id, entry in draft.entries.items():
            entry.external = not concept_id.startswith(starts)
        if draft.entries and all(entry.external for entry in draft.entries.values()):
            raise InputError(
                f"No id in {draft.name} is in the namespace '{chosen}'; one of its ids is "
                f"{min(draft.entries)}. Give --namespace the beginning of the ids to keep."
            )
        return
    spaces = {concept_id: _namespace(concept_id) for concept_id in draft.entries}
    # An export declares only its own concepts.
    if len(set(spaces.values())) < 2 or ontology.startswith(EXPORT_BASE):
        return
    # Imports are often declared bare, so described concepts count first.
    described = Counter(space for concept_id, space in spaces.items() if draft.entries[concept_id].texts)
    sizes = described or Counter(spaces.values())
    named = [space for space in sizes if _is_named_by(space, ontology)]
    own = min(named or sizes, key=lambda space: (-sizes[space], space))
    for concept_id, space in spaces.items():
        draft.entries[concept_id].external = space != own
    if others := [f"{space} ({count})" for space, count in described.most_common() if space != own]:
        draft.note(
            "other_namespaces",
            f"The file's own ids were taken to be those of {own}. Concepts of {', '.join(others[:10])} are "
            "outside stubs. To change that, give --namespace with prefixes, or '*' for all.",
        )


def _id_start(namespace: str) -> str:
    start = namespace.strip().rstrip("*")
    if start.startswith(OBO):
        start = start.removeprefix(OBO).rstrip("_")
    return f"{start}:" if re.fullmatch(r"\w+", start) else start


def _namespace(concept_id: str) -> str:
    if iri := _IRI.match(concept_id):
        return iri[1] + (iri[2] or "") if _SHARED_HOST.match(iri[1]) else iri[1]
    return concept_id.partition(":")[0] if ":" in concept_id else ""


def _is_named_by(namespace: str, ontology: str) -> bool:
    name = ontology.removeprefix(OBO).partition("://")[2] or ontology.removeprefix(OBO)
    if "." in namespace:
        return bool(name) and f"{name.rstrip('/#')}/".startswith(namespace.rstrip("/#"))
    return bool(namespace) and re.split(r"[/.\-#]", name)[0].lower() == namespace.lower()
