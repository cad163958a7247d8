import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

from benchmarks.proposing import proposal, published
from taxo_platform import TaxoError
from taxo_platform.settings import bundled
from taxo_platform.store import dumping

FIRST_STORE = Path(__file__).with_name("first_store")
NEXT_MIGRATION = """
from alembic import op

revision, down_revision = "9999", "{newest}"


def upgrade():
    op.execute("ALTER TABLE taxo_store.decisions RENAME curator TO decided_by")
"""


@pytest.fixture
def first_backup(tmp_path):
    return Path(shutil.make_archive(tmp_path / "first", "zip", FIRST_STORE))


def models(store):
    folder = store.settings.home / "models"
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob("*/*")}


def gold(folder):
    (folder / "gold.tsv").write_text("label\tparents\ntiger shark\tshark\nbarn owl\tbird\n")
    return folder / "gold.tsv"


def test_releases_decisions_and_models_come_back_whole(new_store, curated, contents, taxo, tmp_path):
    old, new, file = new_store(), new_store(), tmp_path / "backup.zip"
    curated(old, "zoo", embedded=True)
    old.train("zoo")
    old.upload(__file__)

    def command(store, *arguments):
        return taxo(*arguments, TAXO_HOME=store.settings.home, TAXO_DATABASE_URL=store.settings.database_url).stderr

    assert "releases: 2, proposals: 3, decisions: 2, models: 1" in command(old, "backup", file)
    assert file.stat().st_mode & 0o777 == 0o600
    with pytest.raises(TaxoError):
        new.ingest("absent.tsv", "failed before the restore")
    assert "Restored taxonomies: 1" in command(new, "restore", file)
    assert contents(new) == contents(old) and models(new) == models(old) != {}
    assert new.evaluate("zoo", gold=gold(tmp_path)).metrics == old.evaluate("zoo", gold=gold(tmp_path)).metrics

    with pytest.raises(TaxoError, match="only into an empty one"):
        new.restore(file)
    with pytest.raises(TaxoError, match="replaces nothing"):
        new.backup(file)


def test_a_backup_is_of_one_moment(new_store, zoo_store, contents, tmp_path, monkeypatch):
    old, new, dump = zoo_store(), new_store(), dumping.dump
    before = contents(old)

    def dump_and_decide(connection, table, *arguments, **options):
        if table.name == "taxo_store.proposals":
            old.accept(published(old, "zoo", [proposal("reef shark", "shark")]))
        return dump(connection, table, *arguments, **options)

    monkeypatch.setattr(dumping, "dump", dump_and_decide)
    old.backup(tmp_path / "backup.zip")
    new.restore(tmp_path / "backup.zip")
    assert contents(new) == before != contents(old)


def test_a_store_from_the_first_migration_works_with_this_code(new_store, first_backup, tmp_path):
    store = new_store()
    assert store.restore(first_backup) == {"taxonomies": 1, "releases": 2, "proposals": 3, "decisions": 2, "models": 1}
    assert store.sql("SELECT kind, id FROM changes WHERE release = 2").rows == [("added", "puffin")]
    assert store.sql("SELECT label, status FROM proposals ORDER BY id").rows == [
        ("elf owl", "accepted"),
        ("rubber duck", "rejected"),
        ("ivory gull", "open"),
    ]
    [(placed, best)] = store.place("birds", ["pygmy owl"]).proposals.items()
    assert best.alternatives[0].id == "owl" and len(store.models("birds").rows) == 1
    store.accept(placed)
    exported = Path(store.export("birds", tmp_path).location).read_text()
    assert "elf owl" in exported and "pygmy owl" in exported and "rubber duck" not in exported


def test_an_older_backup_is_migrated_with_its_data(new_store, first_backup, tmp_path, monkeypatch):
    scripts = shutil.copytree(bundled("sql"), tmp_path / "sql")
    newest = max(path.parent.name[:4] for path in scripts.glob("*/revision.py"))
    (scripts / "9999_next").mkdir()
    (scripts / "9999_next" / "revision.py").write_text(NEXT_MIGRATION.format(newest=newest))
    monkeypatch.setattr("taxo_platform.store.migrations.bundled", lambda _: scripts)
    store = new_store()
    store.restore(first_backup)
    assert store.sql(
        "SELECT count(decided_by), min(version_num) FROM taxo_store.decisions, taxo_store.version"
    ).rows == [(2, "9999")]


def test_a_faulty_backup_restores_nothing(new_store, first_backup, contents, tmp_path):
    with ZipFile(first_backup) as archive:
        sound = {name: archive.read(name) for name in archive.namelist()}
    manifest, decisions = json.loads(sound["manifest.json"]), "tables/taxo_store.decisions.tsv"

    def edited(**fields):
        return {"manifest.json": json.dumps(manifest | fields)}

    faults = {
        "has 1 rows, not 2": {decisions: sound[decisions].splitlines(keepends=True)[0]},
        "invalid input syntax": {decisions: b"x" + sound[decisions]},
        "newer Taxo Platform": edited(revision="9999"),
        "is not as in revision": edited(tables={"pg_catalog.pg_authid": {"columns": [], "rows": 0, "binary": False}}),
        "file of no model": edited(model_files=[*manifest["model_files"], "models/../outside"]),
        "cannot be understood": {"manifest.json": "[]"},
    }
    store = new_store()
    before = contents(store)
    for message, members in faults.items():
        with ZipFile(tmp_path / "faulty.zip", "w") as archive:
            for name, content in (sound | members).items():
                archive.writestr(name, content)
        with pytest.raises(TaxoError, match=message):
            store.restore(tmp_path / "faulty.zip")
    (tmp_path / "faulty.zip").write_bytes(first_backup.read_bytes()[:5000])
    with pytest.raises(TaxoError, match="is damaged"):
        store.restore(tmp_path / "faulty.zip")
    assert contents(store) == before and models(store) == {}
