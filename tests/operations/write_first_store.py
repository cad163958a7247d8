"""How `first_store` was made: `python -m tests.operations.write_first_store`, when 0001 was the only migration.

It is an unpacked backup. Once that migration is released, the folder stands for users' stores and must not change.
"""

import json
import shutil
import tempfile
from pathlib import Path
from zipfile import ZipFile

from taxo_platform import Workspace
from taxo_platform.runtime.postgres import EmbeddedPostgres
from taxo_platform.store.migrations import known_revisions

FOLDER = Path(__file__).with_name("first_store")
BIRDS = {"owl": "barn snowy tawny eagle", "duck": "wood tufted eider ruddy", "gull": "herring laughing glaucous"}


def fill(store: Workspace, source: Path) -> None:
    rows = ["id\tlabel\tparents", "bird\tbird\t", *(f"{family}\t{family}\tbird" for family in BIRDS)]
    rows += [f"{kind}\t{kind} {family}\t{family}" for family, kinds in BIRDS.items() for kind in kinds.split()]
    source.write_text("\n".join(rows) + "\n")
    store.ingest(source, "birds")
    wanted, unwanted, _ = store.place("birds", ["elf owl", "rubber duck", "ivory gull"], top=2).proposals
    store.accept(wanted, curator="curator")
    store.reject(unwanted, curator="curator", reason="A toy.")
    source.write_text("\n".join([*rows, "puffin\tpuffin\tbird"]) + "\n")
    store.ingest(source, "birds", catch_up=False)
    # Vectors are made again when they are needed, and would be most of the folder.
    store.sql("TRUNCATE taxo_store.embeddings, taxo_store.concept_embeddings")


def main() -> None:
    assert known_revisions() == ["0001"], "only the code of the first migration can write this store"
    with tempfile.TemporaryDirectory() as name:
        home = Path(name).resolve()
        try:
            with Workspace(home) as store:
                fill(store, home / "birds.tsv")
                store.backup(home / "backup.zip")
        finally:
            EmbeddedPostgres(home).stop()
        shutil.rmtree(FOLDER, ignore_errors=True)
        with ZipFile(home / "backup.zip") as archive:
            archive.extractall(FOLDER)
    manifest = json.loads((FOLDER / "manifest.json").read_text())
    for file in (FOLDER / "tables").iterdir():
        if manifest["tables"][file.stem]["rows"]:
            file.write_text(file.read_text().replace(str(home), "/data"))
        else:
            del manifest["tables"][file.stem]
            file.unlink()
    (FOLDER / "manifest.json").write_text(json.dumps(manifest) + "\n")


if __name__ == "__main__":
    main()
