"""Made-up ontologies of any size, and writing concepts in the forms that the peers read."""

import random
import string
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from taxo_platform.domain.concepts import Concept
from taxo_platform.formats.ontology import vocabulary
from taxo_platform.formats.ontology.names import OBO

PREFIXES = {
    "rdf": vocabulary.RDF,
    "rdfs": vocabulary.RDFS,
    "owl": vocabulary.OWL,
    "obo": OBO,
    "oboInOwl": vocabulary.OBO_IN_OWL,
}


def made_up_concepts(count: int, seed: int) -> Iterator[Concept]:
    chance = random.Random(seed)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(3, 11))) for _ in range(5000)]

    def phrase(length: int) -> str:
        return " ".join(chance.choices(words, k=length))

    for number in range(count):
        parents = {f"EX:{chance.randrange(number):07}" for _ in range(chance.choice((1, 1, 2))) if number}
        synonyms = tuple(phrase(3) for _ in range(chance.randrange(4)))
        yield Concept(f"EX:{number:07}", phrase(3), tuple(sorted(parents)), phrase(20), synonyms)


def write_rdf_xml(concepts: Iterable[Concept], path: Path) -> Path:
    def iri(concept_id: str) -> str:
        return quoteattr(OBO + concept_id.replace(":", "_"))

    with path.open("w", encoding="utf-8") as file:
        namespaces = " ".join(f'xmlns:{prefix}="{address}"' for prefix, address in PREFIXES.items())
        file.write(f"<rdf:RDF {namespaces}>\n")
        for concept in concepts:
            texts = [("rdfs:label", concept.label), ("obo:IAO_0000115", concept.definition)]
            texts += [("oboInOwl:hasExactSynonym", synonym) for synonym in concept.synonyms]
            texts += [("owl:deprecated", "true" if concept.obsolete else "")]
            file.write(f"<owl:Class rdf:about={iri(concept.id)}>\n")
            file.writelines(f"  <{tag}>{escape(text)}</{tag}>\n" for tag, text in texts if text)
            file.writelines(f"  <rdfs:subClassOf rdf:resource={iri(above)}/>\n" for above in concept.parents)
            file.write("</owl:Class>\n")
        file.write("</rdf:RDF>\n")
    return path


def write_obo(concepts: Iterable[Concept], path: Path) -> Path:
    """For made-up concepts, whose texts need no escapes."""
    with path.open("w", encoding="utf-8") as file:
        file.write("format-version: 1.4\nontology: ex\n")
        for concept in concepts:
            file.write(f"\n[Term]\nid: {concept.id}\nname: {concept.label}\n")
            file.writelines(f'def: "{text}" []\n' for text in [concept.definition] if text)
            file.writelines(f'synonym: "{synonym}" EXACT []\n' for synonym in concept.synonyms)
            file.writelines(f"is_a: {parent}\n" for parent in concept.parents)
    return path
