"""The RDF terms that are understood, by what they say of a concept."""

from taxo_platform.formats.draft import DEFINITION, LABEL, SPARE_DEFINITION, SPARE_LABEL, SYNONYM
from taxo_platform.formats.ontology.names import OBO

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
DC = "http://purl.org/dc/elements/1.1/"
DCTERMS = "http://purl.org/dc/terms/"
_ISO_THESAURUS = "http://purl.org/iso25964/skos-thes#"
_NCIT = "http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#"


def _schema(name: str) -> tuple[str, str]:
    return f"http://schema.org/{name}", f"https://schema.org/{name}"


TYPE = RDF + "type"
SUBCLASS_OF = RDFS + "subClassOf"
EQUIVALENT = OWL + "equivalentClass"
COMMENT = RDFS + "comment"
DEPRECATED = OWL + "deprecated"
IMPORTS = OWL + "imports"

CLASS_TYPES = (OWL + "Class", RDFS + "Class", OWL + "DeprecatedClass")
HEADER_TYPES = (OWL + "Ontology", SKOS + "ConceptScheme")
GROUP_TYPES = (*HEADER_TYPES, SKOS + "Collection", SKOS + "OrderedCollection", _ISO_THESAURUS + "ConceptGroup")
OBSOLETE_CLASSES = (OWL + "DeprecatedClass", OBO_IN_OWL + "ObsoleteClass")
# Everything is under these, so they say nothing as parents.
UNIVERSAL_CLASSES = (OWL + "Thing", OWL + "Nothing", RDFS + "Resource")

_KINDS_OF_BROADER = ("Generic", "Partitive", "Instantial")
BROADER = (SKOS + "broader", *(f"{_ISO_THESAURUS}broader{kind}" for kind in _KINDS_OF_BROADER))
NARROWER = (SKOS + "narrower", *(f"{_ISO_THESAURUS}narrower{kind}" for kind in _KINDS_OF_BROADER))
SKOS_RELATIONS = tuple(
    SKOS + name for name in ("related", "exactMatch", "closeMatch", "broadMatch", "narrowMatch", "relatedMatch")
)

OBO_DEFINITIONS = (OBO + "IAO_0000115", OBO_IN_OWL + "hasDefinition")
TEXT_KINDS = {
    SKOS + "prefLabel": LABEL,
    SKOS_XL + "prefLabel": LABEL,
    RDFS + "label": SPARE_LABEL,
    SKOS + "altLabel": SYNONYM,
    SKOS_XL + "altLabel": SYNONYM,
    SKOS + "hiddenLabel": SYNONYM,
    SKOS_XL + "hiddenLabel": SYNONYM,
    OBO + "IAO_0000118": SYNONYM,
    _NCIT + "P90": SYNONYM,
    **{f"{OBO_IN_OWL}has{scope}Synonym": SYNONYM for scope in ("", "Exact", "Narrow", "Broad", "Related")},
    **dict.fromkeys(_schema("alternateName"), SYNONYM),
    **dict.fromkeys((*OBO_DEFINITIONS, SKOS + "definition", _NCIT + "P97"), DEFINITION),
    **dict.fromkeys((SKOS + "scopeNote", DCTERMS + "description", DC + "description", COMMENT), SPARE_DEFINITION),
}
# Where a label or a definition is a node of its own, these hold its text.
NODE_TEXTS = (SKOS_XL + "literalForm", RDF + "value", RDFS + "label")

SUPERSEDED_BY = (*_schema("supersededBy"), DCTERMS + "isReplacedBy")
REPLACED_BY = (*SUPERSEDED_BY, OBO + "IAO_0100001", OBO_IN_OWL + "replacedBy")

VERSIONS = (
    OWL + "versionInfo",
    "http://usefulinc.com/ns/doap#Version",
    "http://purl.org/pav/version",
    *_schema("version"),
    DCTERMS + "hasVersion",
    OWL + "versionIRI",
)
LICENSES = (
    DCTERMS + "license",
    DC + "license",
    "http://creativecommons.org/ns#license",
    *_schema("license"),
    DCTERMS + "rights",
    DC + "rights",
)

# Literals of any other property are dropped as they are parsed.
WANTED_LITERALS = frozenset({*TEXT_KINDS, *NODE_TEXTS, *REPLACED_BY, *VERSIONS, *LICENSES, DEPRECATED})
# Links in these vocabularies are structure or bookkeeping, and no relations between concepts.
STRUCTURAL = (RDF, RDFS, OWL, SKOS, SKOS_XL, OBO_IN_OWL, DC, DCTERMS, _ISO_THESAURUS)
