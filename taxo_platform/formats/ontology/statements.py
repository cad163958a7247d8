"""What an OWL, RDFS or SKOS file states, whatever its syntax, and the concepts that follow from it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from taxo_platform.domain.concepts import Relation
from taxo_platform.formats.draft import Draft, Entry, ReadOptions
from taxo_platform.formats.ontology import vocabulary as v
from taxo_platform.formats.ontology.names import local_name, mark_outsiders, relation_name, short_id

BLANK = "_:"


@dataclass
class Statements:
    name: str
    # By property: subject and object.
    links: dict[str, list[tuple[str, str]]] = field(default_factory=lambda: defaultdict(list))
    # By property: subject, text and language.
    literals: dict[str, list[tuple[str, str, str]]] = field(default_factory=lambda: defaultdict(list))
    # A class, a property, and the class that it has some of.
    restrictions: list[tuple[str, str, str]] = field(default_factory=list)
    # A class and a named class in the intersection that defines it.
    genera: list[tuple[str, str]] = field(default_factory=list)
    # Where each subject is described, by its IRI or its local name.
    lines: dict[str, int] = field(default_factory=dict)

    def linked(self, *properties: str) -> Iterator[tuple[str, str]]:
        for name in properties:
            yield from self.links.get(name, ())

    def values(self, *properties: str) -> Iterator[tuple[str, str]]:
        """Subjects and values, since publishers write the same property as a link or as text."""
        for name in properties:
            yield from self.links.get(name, ())
            yield from ((subject, text) for subject, text, _ in self.literals.get(name, ()))


def concept_iris(statements: Statements) -> tuple[set[str], bool]:
    """The concepts that are declared, and whether they are those of a SKOS thesaurus."""
    return _concepts(statements, _typed(statements))


def draft_of(statements: Statements, options: ReadOptions) -> Draft:
    typed = _typed(statements)
    iris, is_thesaurus = _concepts(statements, typed)
    draft = Draft(statements.name)
    lines = statements.lines
    entries = {iri: draft.entry(short_id(iri), lines.get(iri) or lines.get(local_name(iri))) for iri in iris}
    _add_texts(statements, entries)
    _add_parents(statements, entries, typed, is_thesaurus)
    _add_obsoletions(statements, entries, typed)
    _add_relations(statements, entries)
    headers = [sorted(typed[kind]) for kind in v.HEADER_TYPES]
    _add_header(statements, draft, [header for group in headers for header in group])
    if options.namespace or not is_thesaurus:
        mark_outsiders(draft, next(iter(headers[0]), ""), options.namespace)
    if not is_thesaurus and not any(entry.texts for entry in entries.values()):
        # An ontology with no annotations at all carries its names in its IRIs.
        for iri, entry in entries.items():
            entry.texts.append((v.TEXT_KINDS[v.RDFS + "label"], "", local_name(iri)))
    return draft


def _typed(statements: Statements) -> dict[str, set[str]]:
    typed: dict[str, set[str]] = defaultdict(set)
    for subject, kind in statements.linked(v.TYPE):
        typed[kind].add(subject)
    return typed


def _concepts(statements: Statements, typed: dict[str, set[str]]) -> tuple[set[str], bool]:
    classes, skos_concepts = _classes(statements, typed), _skos_concepts(statements, typed)
    # A thesaurus often declares a few classes for its own bookkeeping, and an ontology a few SKOS concepts.
    return (skos_concepts, True) if len(skos_concepts) > len(classes) else (classes, False)


def _named(nodes: Iterable[str]) -> set[str]:
    return {node for node in nodes if not node.startswith(BLANK)} - {*v.UNIVERSAL_CLASSES, *v.OBSOLETE_CLASSES}


def _labelled(statements: Statements) -> set[str]:
    properties = (v.RDFS + "label", v.SKOS + "prefLabel", v.SKOS_XL + "prefLabel")
    return {subject for subject, _ in statements.values(*properties)}


def _classes(statements: Statements, typed: dict[str, set[str]]) -> set[str]:
    """Declared classes, and whatever has a superclass unless the file declares it an instance of one."""
    edges = list(statements.linked(v.SUBCLASS_OF))
    metaclasses = {child for child, parent in edges if parent in v.CLASS_TYPES}.union(v.CLASS_TYPES)
    found = set[str]().union(*(typed[kind] for kind in metaclasses))
    children = {child for child, _ in edges}
    found |= children.difference(*(typed[kind] for kind in (found | children) & typed.keys()))
    if untyped := _named({parent for _, parent in edges} - found):
        found |= untyped & _labelled(statements)
    return _named(found)


def _skos_concepts(statements: Statements, typed: dict[str, set[str]]) -> set[str]:
    concept = v.SKOS + "Concept"
    kinds = [concept, *(child for child, parent in statements.linked(v.SUBCLASS_OF) if parent == concept)]
    found = {subject for subject, _ in statements.linked(*v.BROADER, *v.NARROWER, v.SKOS + "topConceptOf")}
    found.update(*(typed[kind] for kind in kinds))
    if untyped := {end for _, end in statements.linked(*v.BROADER, *v.NARROWER, v.SKOS + "hasTopConcept")} - found:
        found |= untyped & _labelled(statements)
    return _named(found.difference(*(typed[kind] - typed[concept] for kind in v.GROUP_TYPES)))


def _add_texts(statements: Statements, entries: dict[str, Entry]) -> None:
    kinds = dict(v.TEXT_KINDS)
    if any(statements.literals.get(name) for name in v.OBO_DEFINITIONS):
        # Where definitions have their own property, comments are notes between editors.
        del kinds[v.COMMENT]
    for name, kind in kinds.items():
        for subject, text, language in statements.literals.get(name, ()):
            if entry := entries.get(subject):
                entry.texts.append((kind, language, text))
    holders = defaultdict(list)
    for name, kind in kinds.items():
        for subject, node in statements.linked(name):
            if subject in entries:
                holders[node].append((entries[subject], kind))
    for name in v.NODE_TEXTS if holders else ():
        for node, text, language in statements.literals.get(name, ()):
            for entry, kind in holders.get(node, ()):
                entry.texts.append((kind, language, text))


def _add_parents(
    statements: Statements, entries: dict[str, Entry], typed: dict[str, set[str]], is_thesaurus: bool
) -> None:
    edges = list(statements.linked(v.SUBCLASS_OF))
    if is_thesaurus or not edges:
        edges += statements.linked(*v.BROADER)
        edges += ((child, parent) for parent, child in statements.linked(*v.NARROWER))
    no_parents = {*v.UNIVERSAL_CLASSES, *v.OBSOLETE_CLASSES}.union(*(typed[kind] for kind in v.GROUP_TYPES))
    no_parents -= entries.keys()
    for stated in (edges, statements.genera):
        # Without a reasoner, a defined class has only its genus for a parent.
        orphans = {iri: entry for iri, entry in entries.items() if not entry.parents}
        for child, parent in stated:
            if (entry := orphans.get(child)) and parent not in no_parents and not parent.startswith(BLANK):
                entry.parents[short_id(parent)] = entry.line


def _add_obsoletions(statements: Statements, entries: dict[str, Entry], typed: dict[str, set[str]]) -> None:
    obsolete = {subject for subject, flag in statements.values(v.DEPRECATED) if flag.strip().lower() in ("true", "1")}
    obsolete |= {child for child, parent in statements.linked(v.SUBCLASS_OF) if parent in v.OBSOLETE_CLASSES}
    obsolete |= {subject for subject, _ in statements.values(*v.SUPERSEDED_BY)} | typed[v.OWL + "DeprecatedClass"]
    for iri in obsolete & entries.keys():
        entries[iri].obsolete = True
    for subject, successor in statements.values(*v.REPLACED_BY):
        if subject in entries and not successor.startswith(BLANK):
            entries[subject].replaced_by += (short_id(successor),)


def relation_names(statements: Statements, properties: set[str]) -> dict[str, str]:
    """What each property is called as a relation."""
    names = {name: local_name(name) if short_id(name) == name else short_id(name) for name in properties}
    labels = [row for row in statements.literals.get(v.RDFS + "label", ()) if row[0] in properties]
    for name, label, language in sorted(labels, reverse=True):
        if language[:2] in ("", "en") and name not in v.SKOS_RELATIONS:
            names[name] = relation_name(label)
    return names


def _add_relations(statements: Statements, entries: dict[str, Entry]) -> None:
    found = list(statements.restrictions)
    for name, pairs in statements.links.items():
        if name in v.SKOS_RELATIONS:
            found += ((subject, name, target) for subject, target in pairs)
        elif not name.startswith(v.STRUCTURAL) and name not in v.REPLACED_BY:
            found += ((subject, name, target) for subject, target in pairs if target in entries)
    names = relation_names(statements, {name for _, name, _ in found})
    by_subject = defaultdict(list)
    for subject, name, target in found:
        if subject in entries and not target.startswith(BLANK):
            by_subject[subject].append(Relation(names[name], short_id(target)))
    for subject, relations in by_subject.items():
        entries[subject].relations += tuple(relations)


def _add_header(statements: Statements, draft: Draft, headers: list[str]) -> None:
    rank = {header: number for number, header in enumerate(headers)}

    def stated(properties: Iterable[str]) -> str:
        for name in properties:
            values = [(rank[subject], value) for subject, value in statements.values(name) if subject in rank]
            if values := [found for found in values if not found[1].startswith(BLANK)]:
                return min(values)[1]
        return ""

    draft.version, draft.license = stated(v.VERSIONS), stated(v.LICENSES)
    for _, imported in sorted(statements.linked(v.IMPORTS)):
        draft.note("import_skipped", f"The import {imported} was not fetched.")
