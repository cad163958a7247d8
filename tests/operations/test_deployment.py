"""What docs/operations.md tells an administrator to do."""

import re
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import make_url

from deploy.write_secrets import write_secrets
from taxo_platform import TaxoError, Workspace

ROOT = Path(__file__).parents[2]


def test_analysts_read_every_view_and_change_nothing(zoo_store, connect):
    store = zoo_store()
    [(database,)] = store.sql("SELECT current_database()").rows
    [grants] = re.findall(r"```sql\n(.*?)```", (ROOT / "docs" / "operations.md").read_text(), re.DOTALL)
    connect(database).execute(grants.replace("DATABASE taxo", f"DATABASE {database}"))
    analyst = connect(database, user="analyst", password="choose one")

    views = analyst.execute("SELECT viewname FROM pg_views WHERE schemaname = 'taxo'").fetchall()
    counts = {view: analyst.execute(f"SELECT count(*) FROM taxo.{view}").fetchone()[0] for (view,) in views}
    assert counts["decisions"] == 2 and counts["expanded_concepts"] == 16
    for function in ("ancestors", "descendants", "paths", "nearest"):
        assert analyst.execute(f"SELECT * FROM taxo.{function}('zoo', 'owl')").fetchall()
    for statement in (
        "SELECT address FROM taxo_store.sources",
        "INSERT INTO taxo.inbox (taxonomy, label) VALUES ('zoo', 'moa')",
        "DELETE FROM taxo.runs",
        "CREATE TABLE taxo.mine ()",
    ):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            analyst.execute(statement)

    address = make_url(store.settings.database_url).set(username="analyst", password="choose one")
    with Workspace(store.settings.home, database_url=address.render_as_string(hide_password=False)) as reader:
        assert reader.sql("SELECT taxonomy FROM taxonomies").rows == [("zoo",)]
        with pytest.raises(TaxoError, match="This role may not"):
            reader.delete("zoo")


def test_secrets_are_private_complete_and_written_once(tmp_path):
    file = tmp_path / ".env"
    file.write_text("REDIS_PASSWORD=mine")
    write_secrets(file)
    first = file.read_text()
    write_secrets(file)
    assert file.read_text() == first and file.stat().st_mode & 0o777 == 0o600
    values = dict(line.split("=", 1) for line in first.split())
    assert values["REDIS_PASSWORD"] == "mine" and len(set(values.values())) == len(values)
    assert set(values) == set(re.findall(r"\$\{(\w+):\?", (ROOT / "docker-compose.yml").read_text()))


def test_the_page_names_every_setting():
    settings = (ROOT / "docs" / "operations.md").read_text()
    sources = [*ROOT.glob("taxo_platform/**/*.py"), *ROOT.glob("dags/*.py")]
    used = {name for path in sources for name in re.findall(r'"(TAXO_[A-Z_]+)"', path.read_text())}
    assert used == set(re.findall(r"^\| `(TAXO_\w+)`", settings, re.MULTILINE))
