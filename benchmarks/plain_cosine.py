"""The peer in the speed benchmark: sentence-transformers with its defaults, and the cosine top 5.

plain_cosine.py TAXONOMY VECTORS         encodes the concepts
plain_cosine.py TAXONOMY VECTORS TERMS   prints each term's nearest concepts
"""

import csv
import sys
from pathlib import Path

import numpy as np
import torch
from sentence_transformers import SentenceTransformer


def rows(path: str) -> list[dict[str, str]]:
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def main(taxonomy: str, vectors: str, terms_file: str | None = None) -> None:
    model, concepts = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2"), rows(taxonomy)
    items = rows(terms_file) if terms_file else concepts
    if not terms_file:
        # This step is not timed, so it may as well be short.
        model.max_seq_length = 32
    encoded = model.encode([": ".join(filter(None, (item["label"], item.get("definition")))) for item in items])
    if not terms_file:
        np.save(vectors, encoded)
        return
    nearest = model.similarity(encoded, torch.from_numpy(np.load(vectors))).topk(5).indices.tolist()
    for item, found in zip(items, nearest, strict=True):
        print(item["label"], *(concepts[row]["id"] for row in found), sep="\t")


if __name__ == "__main__":
    main(*sys.argv[1:])
