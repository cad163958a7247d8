"""Every DAG, run by a real scheduler."""

import os
import subprocess
import sys
from urllib.parse import quote

import psutil
import pytest
import requests

from taxo_platform.domain.concepts import Concept
from taxo_platform.settings import bundled


@pytest.fixture
def zoo(deployment, as_file, animals, name):
    deployment.workspace.ingest(as_file(animals), name)
    return name


def test_the_demo_runs_through_airflow_and_a_second_run_reuses_it(deployment):
    first = deployment.taxo("demo")
    assert first.returncode == 0, first.stderr
    login = deployment.airflow.login
    assert all(
        text in first.stdout for text in ("Spatial transcriptomics", "hit@1", login.address, login.password, "taxo sql")
    )
    runs = "SELECT dag_id, step, status FROM taxo.runs WHERE taxonomy = 'edam-demo' ORDER BY id"
    steps = [("taxo_ingest", "ingest"), ("taxo_ingest", "embed"), ("taxo_train", "train"), ("taxo_place", "place")]
    assert deployment.rows(runs) == [(*step, "succeeded") for step in steps]
    assert deployment.taxo("demo").stdout == first.stdout and len(deployment.rows(runs)) == len(steps)


def test_airflow_is_on_loopback_behind_a_login(deployment):
    parents = deployment.airflow._processes()
    processes = [*parents, *(child for parent in parents for child in parent.children(recursive=True))]
    pids = {process.pid for process in processes}
    assert {c.laddr.ip for c in psutil.net_connections("inet") if c.status == "LISTEN" and c.pid in pids} == {
        "127.0.0.1"
    }
    assert requests.get(f"{deployment.airflow.login.address}/api/v2/dags", timeout=30).status_code == 401


def test_the_dags_parse_without_torch_and_send_language_models_to_the_gpu_queue(tmp_path):
    code = f"""
import runpy, sys, pathlib
for path in sorted(pathlib.Path({str(bundled("dags"))!r}).glob("*.py")):
    dag = runpy.run_path(str(path))[path.stem]()
    print(*(task.task_id for task in dag.tasks if task.queue == "gpu"))
assert not {{"torch", "great_expectations"}} & sys.modules.keys()"""
    printed = subprocess.check_output(
        [sys.executable, "-c", code], text=True, env=os.environ | {"AIRFLOW_HOME": str(tmp_path)}
    )
    by_effort = ("discover", "evaluate", "extract", "place", "place_shard", "relate", "train", "type", "type_shard")
    assert set(printed.split()) == {"construct", "expand", "pretrain", *(f"{task}_best" for task in by_effort)}


def test_the_tasks_that_plan_shards_need_no_torch(deployment, zoo):
    code = f"""
import sys, taxo_platform
with taxo_platform.Workspace({str(deployment.home)!r}) as workspace:
    print(workspace.shards_of(["elf owl"]), workspace.embedding_shards({zoo!r}), "torch" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1 1 False\n"


def test_a_cleared_task_adds_nothing_twice(deployment, zoo):
    run_id, api = (deployment.run("taxo_place", taxonomy=zoo, terms="elf owl\nreef shark"), deployment.airflow.api())
    assert "elf owl -> owl" in deployment.logs("taxo_place", run_id)
    api.request("POST", f"/dags/taxo_place/dagRuns/{quote(run_id)}/clear", json={"dry_run": False})
    assert api.wait("taxo_place", run_id, 600)
    assert deployment.rows("SELECT count(*) FROM taxo.proposals WHERE taxonomy = %s", zoo) == [(2,)]


def test_bad_input_fails_its_task_once_with_the_message(deployment, as_file, animals):
    api = deployment.airflow.api()
    run_id = api.trigger("taxo_ingest", {"source": str(as_file(animals)), "name": "outside"})
    assert not api.wait("taxo_ingest", run_id, 600)
    assert "outside the allowed folders" in deployment.logs("taxo_ingest", run_id)
    assert deployment.rows("SELECT status FROM taxo.runs WHERE taxonomy = 'outside'") == [("failed",)]


def test_the_language_model_dags(deployment, zoo, small_model, as_file, few_topics):
    deployment.workspace.ingest(as_file(few_topics), "topics")
    deployment.workspace.ingest(bundled("examples") / "computing-sketch.txt", "sketch")
    deployment.run(
        "taxo_pretrain", taxonomy="topics", adapter_name="fields", model=small_model, shuffles=1, leave_out="Zoology"
    )
    deployment.run("taxo_train", taxonomy=zoo, effort="best", adapter="fields", budget=0)
    deployment.run("taxo_evaluate", taxonomy=zoo)
    deployment.run("taxo_expand", seeds="red\ngreen\nblue", model=small_model, shuffles=4, top=3)
    deployment.run("taxo_construct", taxonomy="sketch", model=small_model, shuffles=3, top=2)
    published = set(
        deployment.rows("SELECT r.dag_id, r.task_id, m.name FROM taxo.metrics m JOIN taxo.runs r ON r.id = m.run_id")
    )
    assert published >= {
        ("taxo_pretrain", "pretrain", "training_loss"),
        ("taxo_train", "train_best", "language_model_weight"),
        ("taxo_evaluate", "evaluate", "hit@1"),
        ("taxo_expand", "expand", "proposals"),
        ("taxo_construct", "construct", "proposals"),
    }


def test_the_dags_for_types_statements_and_text(deployment, zoo, animals):
    families = [c for c in animals if c.definition.startswith("A kind")]
    examples = [
        f"{family.label}\tbelongs_with\t{group}\t{group in family.parents}"
        for family in families
        for group in (*family.parents, "fish" if "fish" not in family.parents else "bird")
    ]
    (deployment.home / "imports" / "examples.tsv").write_text("\n".join(["head\trelation\ttail\tholds", *examples]))
    forms = {
        "type": ("taxo_type", {"terms": "elf owl\nreef shark"}),
        "isa": ("taxo_discover", {"pairs": "elf owl | owl\nelf owl | shark"}),
        "relate": ("taxo_relate", {"triples": "barn owl | belongs_with | bird", "examples": "examples.tsv"}),
        "extract": ("taxo_extract", {"text": "The elf owl nests in the saguaro cactus. The elf owl hunts moths."}),
    }
    api = deployment.airflow.api()
    started = {step: api.trigger(dag_id, {"taxonomy": zoo, **form}) for step, (dag_id, form) in forms.items()}
    for step, run_id in started.items():
        assert api.wait(forms[step][0], run_id, 600), deployment.logs(forms[step][0], run_id)
        published = "SELECT r.step FROM taxo.metrics m JOIN taxo.runs r ON r.id = m.run_id WHERE dag_run_id = %s"
        assert (step,) in deployment.rows(published, run_id)
    assert deployment.rows("SELECT name FROM taxo_store.uploads WHERE dag_id = 'taxo_relate'") == [("examples.tsv",)]
    typed = "SELECT DISTINCT label FROM taxo.proposals WHERE taxonomy = %s AND kind = 'type' ORDER BY 1"
    assert deployment.rows(typed, zoo) == [("elf owl",), ("reef shark",)]


def test_the_schedule_follows_releases_and_tells_of_trouble(deployment, publisher, animals):
    workspace, rows = deployment.workspace, deployment.rows
    for name in ("growing", "shrinking", "vanishing"):
        workspace.ingest(publisher.publish(animals, f"/{name}.tsv"), name, schedule="* * * * * */5")
    [gecko] = workspace.place("growing", ["leopard gecko"]).proposals
    geckos = [Concept(kind, f"{kind} gecko", ("gecko",)) for kind in ("tokay", "crested")]
    publisher.publish([*animals, Concept("gecko", "gecko", ("animal",)), *geckos], "/growing.tsv")
    publisher.publish(animals[:20], "/shrinking.tsv")
    del publisher.files["/vanishing.tsv"]
    rows("INSERT INTO taxo.inbox (taxonomy, label) VALUES ('growing', 'day gecko')")

    deployment.refresh_on_schedule(True)
    alerts, api = deployment.home / "alerts.txt", deployment.airflow.api()
    deployment.until(
        lambda: alerts.exists() and "refresh_failed" in alerts.read_text() and "release_held" in alerts.read_text()
    )
    rows("UPDATE taxo_store.sources SET schedule = NULL, due_at = NULL")
    deployment.until(lambda: rows("SELECT FROM taxo.proposals WHERE id = %s AND release = 2", gecko))
    deployment.until(lambda: rows("SELECT FROM taxo.inbox WHERE proposal_id IS NOT NULL"))

    assert rows("SELECT DISTINCT parent_id FROM taxo.proposals WHERE taxonomy = 'growing'") == [("gecko",)]
    runs = (
        "SELECT dag_id, step, split_part(dag_run_id, '__', 1) FROM taxo.runs WHERE taxonomy = 'growing' AND release = 2"
    )
    assert set(rows(runs)) >= {("taxo_refresh", "refresh", "scheduled"), ("taxo_train", "train", "asset_triggered")}
    assert rows("SELECT value FROM taxo.metrics WHERE taxonomy = 'growing' AND name = 'embedded' AND release = 2") == [
        (3,)
    ]
    assert alerts.read_text().count("release_held: The new release of shrinking loses 50 of the 70") == 1
    deployment.until(lambda: "failed" in {run["state"] for run in api.runs("taxo_refresh")})

    deployment.run("taxo_refresh", taxonomy="shrinking", held_release="confirm")
    deployment.refresh_on_schedule(False)
    deployment.until(lambda: rows("SELECT FROM taxo.models WHERE taxonomy = 'shrinking' AND release = 2"))
