import random
from dataclasses import replace

import pytest

from taxo_platform import TaxoError, Workspace
from taxo_platform.domain.concepts import Concept


@pytest.fixture
def followed(workspace, publisher, animals, name):
    workspace.ingest(publisher.publish(animals), name, schedule="daily")
    return name


def test_an_unchanged_source_is_not_downloaded_again(workspace, publisher, followed):
    assert workspace.refresh(followed).status == "unchanged"
    assert publisher.answers == [200, 304]


def test_a_source_is_due_by_its_schedule(workspace, followed, publisher, animals, rows):
    assert followed not in workspace.taxonomies(due=True)
    rows("UPDATE taxo_store.sources SET due_at = now() WHERE taxonomy = %s", followed)
    assert followed in workspace.taxonomies(due=True)
    workspace.refresh(followed)
    assert followed not in workspace.taxonomies(due=True)
    with pytest.raises(TaxoError, match="'often' is not a schedule"):
        workspace.ingest(publisher.publish(animals), followed, schedule="often")


def test_a_new_release_retrains_and_moves_open_proposals(workspace, publisher, followed, animals, rows):
    gecko, elf_owl = workspace.place(followed, ["leopard gecko", "elf owl"]).proposals
    geckos = [Concept(kind, f"{kind} gecko", ("gecko",)) for kind in ("tokay", "crested")]
    publisher.publish([*animals, Concept("gecko", "gecko", ("animal",)), *geckos, Concept("elf", "Elf owl", ("owl",))])
    assert workspace.refresh(followed).status == "published"
    query = "SELECT id, parent_id, duplicate_of, release, status FROM taxo.proposals WHERE taxonomy = %s ORDER BY id"
    assert rows(query, followed) == [(gecko, "gecko", None, 2, "open"), (elf_owl, "owl", ["elf"], 2, "open")]
    assert rows("SELECT release FROM taxo.models WHERE taxonomy = %s ORDER BY id", followed) == [(1,), (2,)]


@pytest.mark.parametrize(("decision", "concepts"), [("confirm", 20), ("discard", 70)])
def test_a_large_loss_is_held_for_a_decision(workspace, publisher, followed, animals, rows, decision, concepts):
    count = "SELECT count(*) FROM taxo.concepts WHERE taxonomy = %s"
    publisher.publish(animals[:20])
    assert [workspace.refresh(followed).status for _ in range(2)] == ["held", "held"]
    assert rows(count, followed) == [(70,)] and not rows("SELECT FROM taxo.changes WHERE taxonomy = %s", followed)
    assert rows("SELECT kind FROM taxo.alerts WHERE taxonomy = %s", followed) == [("release_held",)]
    assert len(workspace.diff(followed).rows) == 50
    getattr(workspace, decision)(followed)
    assert workspace.refresh(followed).status == "unchanged" and rows(count, followed) == [(concepts,)]
    with pytest.raises(TaxoError, match="no held release"):
        workspace.confirm(followed)


def test_a_mended_source_replaces_the_held_release(workspace, publisher, followed, animals, rows):
    publisher.publish(animals[:20])
    workspace.refresh(followed)
    publisher.publish(animals[:-1])
    assert workspace.refresh(followed).status == "published"
    assert rows("SELECT release, concepts, edges FROM taxo.releases WHERE taxonomy = %s ORDER BY 1", followed) == [
        (1, 70, 69),
        (2, 69, 68),
    ]
    assert rows("SELECT count(*) FROM taxo.edges WHERE taxonomy = %s", followed) == [(68,)]


def test_a_failed_refresh_raises_an_alert_that_is_sent_once(workspace, publisher, followed):
    workspace.send_alerts(lambda *_: None)
    publisher.files.clear()
    with pytest.raises(TaxoError, match="404"):
        workspace.refresh(followed)
    with pytest.raises(ZeroDivisionError):
        workspace.send_alerts(lambda *_: 1 / 0)
    sent = []
    assert [workspace.send_alerts(lambda *alert: sent.append(alert[:2])) for _ in range(2)] == [1, 0]
    assert sent == [(followed, "refresh_failed")]


def test_falling_accuracy_raises_an_alert(workspace, publisher, followed, animals, rows):
    workspace.train(followed)
    chance, families = random.Random(0), [c.id for c in animals if c.definition.startswith("A kind")]
    publisher.publish([replace(c, parents=(chance.choice(families),)) if " " in c.label else c for c in animals])
    workspace.refresh(followed)
    assert rows("SELECT kind FROM taxo.alerts WHERE taxonomy = %s", followed) == [("accuracy_fell",)]


def test_credentials_are_used_again_and_shown_nowhere(workspace, publisher, animals, name, rows, caplog):
    url = publisher.publish(animals).replace("//", "//reader:opensesame@") + "?key=opensesame"
    workspace.ingest(url, name)
    assert workspace.refresh(name).status == "unchanged"
    publisher.files.clear()
    with pytest.raises(TaxoError) as failure:
        workspace.refresh(name)
    views = [view for (view,) in rows("SELECT viewname FROM pg_views WHERE schemaname = 'taxo'")]
    shown = [rows(f"SELECT * FROM taxo.{view} WHERE taxonomy = %s", name) for view in views]
    assert "opensesame" not in f"{shown} {failure.value} {caplog.text}"


def test_a_source_from_a_form_stays_confined(home, workspace, publisher, animals, as_file, name):
    with Workspace(home, confined=True) as form:
        for source, setting in (
            (as_file(animals), "TAXO_IMPORT_FOLDERS"),
            (publisher.publish(animals), "TAXO_PRIVATE_HOSTS"),
        ):
            with pytest.raises(TaxoError, match=setting):
                form.ingest(source, name)
        form.settings.imports.mkdir(exist_ok=True)
        path = as_file(animals, form.settings.imports / f"{name}.tsv")
        form.ingest(path.name, name, catch_up=False)
    path.unlink()
    path.symlink_to(as_file(animals[:-1]))
    with pytest.raises(TaxoError, match="outside the allowed folders"):
        workspace.refresh(name)
    assert publisher.answers == []


def test_the_inbox_is_placed_once(workspace, zoo, rows):
    rows("INSERT INTO taxo.inbox (taxonomy, label) VALUES (%s, 'reef shark'), (%s, 'leafcutter ant')", zoo, zoo)
    assert len(workspace.place_inbox(zoo).proposals) == 2 and workspace.place_inbox(zoo) is None
    placed = """SELECT p.parent_id FROM taxo.inbox i JOIN taxo.proposals p ON p.id = i.proposal_id
               WHERE i.taxonomy = %s ORDER BY i.id"""
    assert rows(placed, zoo) == [("shark",), ("ant",)]
