"""Changes as RDF statements, in the predicates that a source already uses or else in the usual ones."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import quote

from taxo_platform.formats.draft import DEFINITION, SPARE_DEFINITION, SYNONYM
from taxo_platform.formats.export.plan import Change, Plan
from taxo_platform.formats.language import primary
from taxo_platform.formats.ontology import vocabulary as v
from taxo_platform.formats.ontology.names import EXPORT_BASE, OBO, UNKNOWN_BASE, full_iri, local_name, short_id
from taxo_platform.formats.ontology.statements import Statements, concept_iris, relation_names

# A subject, a property and an object, all of them IRIs.
Link = tuple[str, str, str]

LABEL, PREFERRED_LABEL = v.RDFS + "label", v.SKOS + "prefLabel"
EXACT_SYNONYM, CROSS_REFERENCE = v.OBO_IN_OWL + "hasExactSynonym", v.OBO_IN_OWL + "hasDbXref"
OBJECT_PROPERTY = v.OWL + "ObjectProperty"
_IN_SCHEME, _TOP_OF, _HAS_TOP = (v.SKOS + name for name in ("inScheme", "topConceptOf", "hasTopConcept"))
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Text(NamedTuple):
    text: str
    language: str = ""


class Some(NamedTuple):
    """The class of things that have this property to some member of the target."""

    property: str
    target: str


class Fact(NamedTuple):
    subject: str
    predicate: str
    # A plain string is an IRI.
    value: str | Text | Some | bool


@dataclass
class Style:
    """How a vocabulary says things. The defaults are those of OBO ontologies."""

    base: str
    language: str
    type: str = v.OWL + "Class"
    label: str = LABEL
    definition: str = v.OBO_DEFINITIONS[0]
    synonym: str = EXACT_SYNONYM
    parent: str = v.SUBCLASS_OF
    # From a parent to its child, where that is stated as well.
    inverse: str = ""
    replaced_by: str = OBO + "IAO_0100001"
    reference: str = CROSS_REFERENCE
    scheme: str = ""
    # Which of inScheme, topConceptOf and hasTopConcept tie concepts to the scheme.
    scheme_links: tuple[str, ...] = ()
    # Whether labels are also nodes of their own, as in SKOS-XL.
    label_nodes: bool = False
    # The language tag of each predicate whose texts differ in that from the labels.
    tags: dict[str, str] = field(default_factory=dict)
    iris: dict[str, str] = field(default_factory=dict)
    # Each relation's property, and whether it is stated as a restriction.
    relations: dict[str, tuple[str, bool]] = field(default_factory=dict)
    # The source's links up and down its hierarchy.
    stated: set[Link] = field(default_factory=set)

    @property
    def is_thesaurus(self) -> bool:
        return self.label == PREFERRED_LABEL and self.parent != v.SUBCLASS_OF

    def iri(self, concept_id: str) -> str:
        return self.iris.get(concept_id) or full_iri(concept_id, self.base)


def usual_style(plan: Plan, *, thesaurus: bool) -> Style:
    if not thesaurus:
        return Style(f"{plan.address}/", plan.source.language)
    return Style(
        f"{plan.address}/",
        plan.source.language,
        type=v.SKOS + "Concept",
        label=PREFERRED_LABEL,
        definition=v.SKOS + "definition",
        synonym=v.SKOS + "altLabel",
        parent=v.BROADER[0],
        inverse=v.NARROWER[0],
        replaced_by=v.DCTERMS + "isReplacedBy",
        reference=v.DCTERMS + "source",
        scheme=plan.address,
        scheme_links=(_IN_SCHEME, _TOP_OF, _HAS_TOP),
        relations={local_name(iri): (iri, False) for iri in v.SKOS_RELATIONS},
    )


def learn_style(statements: Statements, plan: Plan) -> tuple[Style, bool]:
    """The source's own style, and whether it is a thesaurus."""
    iris, thesaurus = concept_iris(statements)
    own = {iri for iri in iris if plan.owns(short_id(iri))}
    style = usual_style(plan, thesaurus=thesaurus)

    def commonest(predicates: Iterable[str], otherwise: str) -> str:
        uses = {name: sum(subject in own for subject, _ in statements.values(name)) for name in predicates}
        return max(uses, key=uses.__getitem__) if any(uses.values()) else otherwise

    def texts(kind: int) -> list[str]:
        return [name for name, found in v.TEXT_KINDS.items() if found == kind and not name.startswith(v.SKOS_XL)]

    style.iris = {short_id(iri): iri for iri in iris}
    if sample := next((iri for iri in sorted(own) if iri.startswith((UNKNOWN_BASE, EXPORT_BASE))), None):
        style.base = UNKNOWN_BASE if sample.startswith(UNKNOWN_BASE) else sample[: sample.rindex("/") + 1]
    types = Counter(kind for subject, kind in statements.linked(v.TYPE) if subject in own and kind in v.CLASS_TYPES[:2])
    style.type = types.most_common(1)[0][0] if types and not thesaurus else style.type
    style.label = commonest([PREFERRED_LABEL], style.label) if thesaurus else commonest([LABEL, PREFERRED_LABEL], LABEL)
    style.label_nodes = bool(commonest([v.SKOS_XL + "prefLabel"], ""))
    style.definition = commonest(texts(DEFINITION), commonest(texts(SPARE_DEFINITION), style.definition))
    if not thesaurus:
        # The scope of a synonym is not the source's to choose: an accepted one is exact.
        found = commonest(texts(SYNONYM), EXACT_SYNONYM if style.type == v.CLASS_TYPES[0] else v.SKOS + "altLabel")
        style.synonym = EXACT_SYNONYM if found.startswith(v.OBO_IN_OWL) else found
        style.reference = CROSS_REFERENCE if style.definition in v.OBO_DEFINITIONS else v.DCTERMS + "source"
    style.parent = commonest([v.SUBCLASS_OF, *v.BROADER], style.parent)
    style.inverse = commonest(v.NARROWER, "") if style.parent != v.SUBCLASS_OF else ""
    style.replaced_by = commonest(v.REPLACED_BY, style.replaced_by)
    _learn_scheme(style, statements)
    _learn_tags(style, statements, own)
    _learn_relations(style, statements, own)
    hierarchy = (v.SUBCLASS_OF, *v.BROADER, *v.NARROWER, _TOP_OF, _HAS_TOP)
    style.stated = {(subject, name, value) for name in hierarchy for subject, value in statements.linked(name)}
    return style, thesaurus


def header_facts(plan: Plan, style: Style) -> list[Fact]:
    """A file that is not a copy of the source gets a name of its own, which is not the original's."""
    if style.scheme == plan.address:
        return [
            Fact(style.scheme, v.TYPE, v.SKOS + "ConceptScheme"),
            Fact(style.scheme, PREFERRED_LABEL, _text(plan.source.name, style.language)),
        ]
    return [] if style.is_thesaurus else [Fact(plan.address, v.TYPE, v.OWL + "Ontology")]


def added_facts(changes: Iterable[Change], plan: Plan, style: Style) -> Iterator[Fact]:
    for change in changes:
        subject = style.iri(change.after.id)
        # Serialisers write the facts of one subject together only if they come together.
        yield from sorted(_facts(change, subject, plan, style), key=lambda fact: fact.subject != subject)


def retracted_links(plan: Plan, style: Style) -> set[Link]:
    """The source's statements that the edits make untrue."""
    links = set()
    for change in plan.changes:
        child = style.iri(change.after.id)
        for parent in map(style.iri, change.lost_parents):
            links |= {(child, name, parent) for name in (v.SUBCLASS_OF, *v.BROADER)}
            links |= {(parent, name, child) for name in v.NARROWER}
        if change.obsoleted or (change.before and change.gained_parents and not change.before.parents):
            links |= {(child, _TOP_OF, style.scheme), (style.scheme, _HAS_TOP, child)}
    return links & style.stated


def _facts(change: Change, subject: str, plan: Plan, style: Style) -> Iterator[Fact]:
    concept = change.after
    if change.before is None or plan.additions_only:
        yield Fact(subject, v.TYPE, style.type)
    if change.before is None:
        yield from _description(change, subject, style)
    for synonym in change.synonyms:
        yield from _naming(subject, style.synonym, synonym, style)
    # A defined class's genus stops counting as a parent once another is stated, so it is stated too.
    for parent_id in concept.parents if change.gained_parents else ():
        parent = style.iri(parent_id)
        if (subject, style.parent, parent) not in style.stated and (parent, style.inverse, subject) not in style.stated:
            yield Fact(subject, style.parent, parent)
            if style.inverse and plan.owns(parent_id):
                yield Fact(parent, style.inverse, subject)
    if concept.live and not concept.parents and change.relocated:
        if _TOP_OF in style.scheme_links:
            yield Fact(subject, _TOP_OF, style.scheme)
        if _HAS_TOP in style.scheme_links:
            yield Fact(style.scheme, _HAS_TOP, subject)
    for name, target in change.relations:
        yield from _relation(subject, name, style.iri(target), plan, style)
    if change.obsoleted:
        yield Fact(subject, v.DEPRECATED, True)
    yield from (Fact(subject, style.replaced_by, style.iri(successor)) for successor in change.successors)


def _description(change: Change, subject: str, style: Style) -> Iterator[Fact]:
    concept = change.after
    if not (concept.obsolete and concept.label == concept.id):
        yield from _naming(subject, style.label, concept.label, style)
    if concept.definition:
        yield Fact(subject, style.definition, _text(concept.definition, _tag(style.definition, style)))
    labelled = set()
    for language, kind, text in concept.translations:
        predicate = {"label": style.label, "synonym": style.synonym, "definition": style.definition}[kind]
        # SKOS allows one preferred label a language.
        repeated = predicate == PREFERRED_LABEL and language in labelled
        yield Fact(subject, style.synonym if repeated else predicate, _text(text, language))
        labelled |= {language} if kind == "label" else set()
    yield from (Fact(subject, style.reference, _text(reference)) for reference in change.references)
    if _IN_SCHEME in style.scheme_links:
        yield Fact(subject, _IN_SCHEME, style.scheme)


def _naming(subject: str, predicate: str, name: str, style: Style) -> Iterator[Fact]:
    text = _text(name, _tag(predicate, style))
    yield Fact(subject, predicate, text)
    if style.label_nodes:
        node = f"{subject}-label-{sha256(name.encode()).hexdigest()[:8]}"
        yield Fact(subject, predicate.replace(v.SKOS, v.SKOS_XL), node)
        yield Fact(node, v.TYPE, v.SKOS_XL + "Label")
        yield Fact(node, v.SKOS_XL + "literalForm", text)


def _relation(subject: str, name: str, target: str, plan: Plan, style: Style) -> Iterator[Fact]:
    if name not in style.relations:
        # RDF/XML can write a property only if its address ends in an XML name.
        iri = f"{plan.address}-relations/has_{quote(name, safe='').replace('%', '_').replace('~', '_')}"
        restricted = style.type == v.CLASS_TYPES[0]
        style.relations[name] = iri, restricted
        yield Fact(iri, v.TYPE, OBJECT_PROPERTY if restricted else v.RDF + "Property")
        yield Fact(iri, LABEL, _text(name))
    iri, restricted = style.relations[name]
    yield Fact(subject, v.SUBCLASS_OF, Some(iri, target)) if restricted else Fact(subject, iri, target)


def _text(text: str, language: str = "") -> Text:
    return Text(_NOT_IN_XML.sub("", text), language)


def _tag(predicate: str, style: Style) -> str:
    return style.tags.get(predicate, style.language)


def _learn_scheme(style: Style, statements: Statements) -> None:
    schemes = Counter(scheme for _, scheme in statements.linked(_IN_SCHEME, _TOP_OF))
    schemes.update(scheme for scheme, _ in statements.linked(_HAS_TOP))
    style.scheme = schemes.most_common(1)[0][0] if schemes and style.is_thesaurus else ""
    used = tuple(name for name in (_TOP_OF, _HAS_TOP) if statements.links.get(name))
    style.scheme_links = (_IN_SCHEME, *used) if style.scheme else ()


def _learn_tags(style: Style, statements: Statements, own: set[str]) -> None:
    wanted = ("", primary(style.language))
    for name in (style.label, style.synonym, style.definition):
        literals = statements.literals.get(name, ())
        if tags := Counter(tag for subject, _, tag in literals if subject in own and primary(tag) in wanted):
            style.tags[name] = style.language if style.language in tags else tags.most_common(1)[0][0]
    style.language = style.tags.get(style.label, style.language)


def _learn_relations(style: Style, statements: Statements, own: set[str]) -> None:
    linking = {
        name
        for name, pairs in statements.links.items()
        if not name.startswith(v.STRUCTURAL) and any(subject in own and value in own for subject, value in pairs)
    }
    restricting = {name for _, name, _ in statements.restrictions}
    declared = {subject for subject, kind in statements.linked(v.TYPE) if kind == OBJECT_PROPERTY}
    for properties, restricted in ((declared, not style.is_thesaurus), (linking, False), (restricting, True)):
        names = relation_names(statements, properties)
        style.relations |= {names[iri]: (iri, restricted) for iri in sorted(names)}
