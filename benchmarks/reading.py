"""Time reading an ontology against rdflib parsing it (RDF) or pronto loading it (OBO).

python benchmarks/reading.py FILE...
python benchmarks/reading.py --as-rdf FILE.obo     also time the OBO file rewritten as RDF/XML
python benchmarks/reading.py --generate 20000      time a made-up RDF/XML ontology of that many classes
"""

import argparse
import gc
import random
import string
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

import pronto
import rdflib

from taxo_platform.domain.concepts import Concept
from taxo_platform.formats import read_taxonomy
from taxo_platform.formats.ontology import vocabulary
from taxo_platform.formats.ontology.names import OBO

RDFLIB_FORMATS = {"rdfxml": "xml", "turtle": "turtle", "ntriples": "nt", "jsonld": "json-ld"}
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


def cpu_seconds(work: Callable[[], object]) -> float:
    """Process time, which other work on the machine disturbs less than it does the clock."""
    gc.collect()
    start = time.process_time()
    work()
    return time.process_time() - start


def load_with_peer(path: Path, format_name: str) -> None:
    with warnings.catch_warnings(action="ignore"):
        if format_name == "obo":
            pronto.Ontology(str(path), import_depth=0, threads=1, encoding="utf-8")
        else:
            rdflib.Graph().parse(path, format=RDFLIB_FORMATS[format_name])


def compare(path: Path) -> list[str]:
    # The first reading tells the format and pays for imports, as the peer's are paid for already.
    reading = read_taxonomy(path)
    format_name, count = reading.format, len(reading.concepts)
    del reading
    if format_name != "obo" and format_name not in RDFLIB_FORMATS:
        raise SystemExit(f"{path} is {format_name}, which neither rdflib nor pronto reads.")
    ours = cpu_seconds(lambda: read_taxonomy(path))
    theirs = cpu_seconds(lambda: load_with_peer(path, format_name))
    peer = "pronto" if format_name == "obo" else "rdflib"
    megabytes = f"{path.stat().st_size / 1e6:.1f}"
    return [path.name, megabytes, str(count), peer, f"{theirs:.2f}", f"{ours:.2f}", f"{ours / theirs:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--as-rdf", type=Path, action="append", default=[], metavar="FILE")
    parser.add_argument("--generate", type=int, metavar="CLASSES")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        paths = [*arguments.files, *arguments.as_rdf]
        for path in arguments.as_rdf:
            paths.append(write_rdf_xml(read_taxonomy(path).concepts, Path(folder, f"{path.stem}.owl")))
        if arguments.generate:
            concepts = made_up_concepts(arguments.generate, arguments.seed)
            paths.append(write_rdf_xml(concepts, Path(folder, "generated.owl")))
        if not paths:
            parser.error("give a file, --as-rdf or --generate")
        print("file", "MB", "concepts", "peer", "peer_s", "read_s", "ratio", sep="\t")
        for path in paths:
            print(*compare(path), sep="\t", flush=True)


if __name__ == "__main__":
    main()
