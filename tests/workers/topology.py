"""The DAGs on CeleryExecutor. `make test-workers` runs this file, whose name keeps it out of `make test`.

The tests tell one story, in order: starting a cluster for each would take too long.
"""

from dataclasses import replace
from urllib.parse import quote

import psutil
import psycopg
import pytest
import requests

from taxo_platform import Workspace
from taxo_platform.domain.concepts import Concept
from tests.workers.cluster import Cluster

SHARD_SIZE = 8
ADDED = Concept("pygmy-owl", "pygmy owl", ("owl",))
TERMS = [f"{kind} {family}" for kind in ("dwarf", "giant", "spotted") for family in ("owl", "eel", "ant", "fox")]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster"), TAXO_SHARD_SIZE=str(SHARD_SIZE)) as running:
        running.start_core()
        running.api.request("PATCH", "/dags/taxo_refresh", json={"is_paused": True})
        running.start("worker")
        yield running


@pytest.fixture(scope="module")
def store(cluster):
    """A laptop's view of the same store, with the default shard size."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TAXO_MODEL_STORE", cluster.variables["TAXO_MODEL_STORE"])
        address = cluster.services["worker"]["environment"]["TAXO_DATABASE_URL"]
        opened = Workspace(cluster.home("laptop"), database_url=address)
    with opened:
        yield opened


@pytest.fixture(scope="module")
def ingested(cluster, store, as_file, animals):
    """The id of the DAG run that loaded `zoo` from an upload, once the training that it started is over."""
    store.upload(as_file(animals), "zoo.tsv")
    run_id = cluster.api.trigger("taxo_ingest", {"source": "zoo.tsv", "name": "zoo"})
    finish(cluster, "taxo_ingest", run_id)
    finish(cluster, "taxo_train", cluster.until(lambda: cluster.api.runs("taxo_train"))[0]["dag_run_id"])
    return run_id


def tasks(cluster, dag_id, run_id):
    return cluster.api.request("GET", f"/dags/{dag_id}/dagRuns/{quote(run_id)}/taskInstances")["task_instances"]


def finish(cluster, dag_id, run_id):
    """Each task that ran, with its queue. A mapped one stands once for each shard."""
    assert cluster.api.wait(dag_id, run_id, 900), f"see {cluster.folder}/logs/dag_id={dag_id}"
    return sorted((t["task_id"], t["queue"]) for t in tasks(cluster, dag_id, run_id) if t["state"] == "success")


def ranking(store, run_id):
    query = """SELECT label, rank, parent_label, round(confidence::numeric, 3) FROM taxo.alternatives
               WHERE run_id = %s ORDER BY 1, 2"""
    return store.sql(query, [run_id]).rows


def run_of(store, dag_run_id, step):
    """Its id and metrics."""
    [(run_id,)] = store.sql(
        "SELECT id FROM taxo.runs WHERE (dag_run_id, step, status) = (%s, %s, 'succeeded')", [dag_run_id, step]
    ).rows
    return run_id, dict(store.sql("SELECT name, value FROM taxo.metrics WHERE run_id = %s", [run_id]).rows)


def test_an_upload_is_embedded_in_shards_and_trained_on(cluster, store, ingested):
    assert finish(cluster, "taxo_ingest", ingested).count(("embed_shard", "default")) == 2
    assert run_of(store, ingested, "embed")[1]["embedded"] == 0, "the shards left nothing to do"
    assert [row["active"] for row in store.models("zoo").records()] == [True]


def test_a_sharded_place_equals_an_unsharded_one_and_is_not_repeated(cluster, store, ingested):
    run_id = cluster.api.trigger("taxo_place", {"taxonomy": "zoo", "terms": "\n".join(TERMS)})
    assert finish(cluster, "taxo_place", run_id).count(("place_shard", "default")) == 2
    sharded, metrics = run_of(store, run_id, "place")
    assert metrics["shards_from_workers"] == 2

    cluster.api.request("POST", f"/dags/taxo_place/dagRuns/{quote(run_id)}/clear", json={"dry_run": False})
    finish(cluster, "taxo_place", run_id)
    assert run_of(store, run_id, "place")[0] == sharded and not list(cluster.folder.glob("models/shards/*"))
    assert ranking(store, sharded) == ranking(store, store.place("zoo", TERMS).run_id) != []


def test_a_sharded_typing_equals_an_unsharded_one(cluster, store, ingested):
    run_id = cluster.api.trigger("taxo_type", {"taxonomy": "zoo", "terms": "\n".join(TERMS)})
    assert finish(cluster, "taxo_type", run_id).count(("type_shard", "default")) == 2
    sharded, metrics = run_of(store, run_id, "type")
    assert metrics["shards_from_workers"] == 2
    assert ranking(store, sharded) == ranking(store, store.type("zoo", TERMS).run_id) != []


def test_the_gpu_worker_tunes_and_places_a_file_that_only_the_other_has(cluster, store, ingested, small_model):
    best = {"taxonomy": "zoo", "effort": "best", "model": small_model}
    run_id = cluster.api.trigger("taxo_train", best | {"budget": 0.05})
    cluster.until(
        lambda: ("train_best", "queued") in {(t["task_id"], t["state"]) for t in tasks(cluster, "taxo_train", run_id)}
    )
    cluster.check_health("worker")
    assert not store.sql("SELECT FROM taxo.runs WHERE dag_run_id = %s", [run_id]).rows, "it waits for its own worker"
    cluster.start("gpu-worker")
    assert ("train_best", "gpu") in finish(cluster, "taxo_train", run_id)

    file = cluster.home("worker") / "imports" / "terms.txt"
    file.write_text("\n".join(TERMS))
    run_id = cluster.api.trigger("taxo_place", best | {"terms_file": str(file), "existing_only": True})
    on_gpu = [task for task, queue in finish(cluster, "taxo_place", run_id) if queue == "gpu"]
    assert on_gpu == ["place_best", "place_shard_best", "place_shard_best"]
    sharded, metrics = run_of(store, run_id, "place")
    assert metrics["shards_from_workers"] == 2 and list(cluster.home("gpu-worker").glob("uploads/*/terms.txt"))
    unsharded = store.place("zoo", TERMS, effort="best", existing_only=True)
    assert ranking(store, sharded) == ranking(store, unsharded.run_id)


def test_a_refresh_that_is_killed_is_retried_and_embedded_in_shards(cluster, store, ingested, as_file, animals):
    store.upload(as_file([replace(c, definition=f"The {c.label}.") for c in (*animals, ADDED)]), "zoo.tsv")
    with psycopg.connect(store.settings.database_url) as session:
        # Metrics are the last thing that a run adds, so the task stops just short of its commit.
        session.execute("LOCK TABLE taxo_store.metrics IN SHARE MODE")
        cluster.api.request("PATCH", "/dags/taxo_refresh", json={"is_paused": False})
        run_id = cluster.api.trigger("taxo_refresh", {"taxonomy": "zoo"})
        waiting = "SELECT client_port FROM pg_stat_activity WHERE wait_event = 'relation'"
        [(port,)] = cluster.until(lambda: store.sql(waiting).rows)
        family = cluster.processes["worker"].children(recursive=True)
        [task] = [process for process in family if port in ports_of(process)]
        task.kill()
    assert store.sql("SELECT release FROM taxo.taxonomies").rows == [(1,)]
    assert finish(cluster, "taxo_refresh", run_id).count(("embed_shard", "default")) == 2
    runs = store.sql("SELECT step, status, release FROM taxo.runs WHERE dag_run_id = %s ORDER BY id", [run_id]).rows
    assert runs == [("refresh", "failed", None), ("refresh", "succeeded", 2), ("embed", "succeeded", 2)]
    assert run_of(store, run_id, "embed")[1]["embedded"] == 0
    cluster.until(lambda: len(cluster.api.runs("taxo_train")) > 1 and store.models("zoo").records()[-1]["release"] == 2)


def test_each_action_goes_to_its_queue_with_its_files(cluster, store, ingested, small_model):
    imports = cluster.home("worker") / "imports"
    (imports / "cases.tsv").write_text("child\tparent\tholds\nowl\tbird\ttrue\nowl\tfish\tfalse\n")
    (imports / "colours.txt").write_text("yellow\nspoon\npurple\n")
    colours = {"seeds": "red\ngreen\nblue", "vocabulary": "colours.txt", "model": small_model, "shuffles": 2}
    forms = {
        "probe": ("taxo_evaluate", "gpu", {"action": "probe", "cases": "cases.tsv", "models": small_model}),
        "backtest": ("taxo_evaluate", "default", {"action": "backtest", "taxonomy": "zoo"}),
        "audit": ("taxo_evaluate", "default", {"action": "audit", "taxonomy": "zoo", "effort": "best"}),
        "expand": ("taxo_expand", "gpu", colours),
        "induce": ("taxo_discover", "default", {"taxonomy": "induced", "terms": "owl\nbarn owl\nsnowy owl"}),
    }
    started = {step: cluster.api.trigger(dag_id, form) for step, (dag_id, _, form) in forms.items()}
    for step, (dag_id, queue, _) in forms.items():
        queues = dict(finish(cluster, dag_id, started[step]))
        run_id, metrics = run_of(store, started[step], step)
        [(task_id,)] = store.sql("SELECT task_id FROM taxo.runs WHERE id = %s", [run_id]).rows
        assert metrics and queues[task_id] == queue


def ports_of(process):
    try:
        return {connection.laddr.port for connection in process.net_connections("tcp")}
    except psutil.Error:
        return set()


def test_the_services_are_healthy_and_the_pages_need_a_login(cluster, ingested):
    for name in cluster.processes:
        cluster.check_health(name)
    # `make up` runs this again at each upgrade.
    cluster.run("init", cluster.services["init"]["command"])
    viewer = ["--username", "viewer", "--password", "a password", "--role", "Viewer", "--email", "viewer@example.org"]
    cluster.run("init", ["airflow", "users", "create", *viewer, "--firstname", "A", "--lastname", "Viewer"])

    def answers(username=None, password=None):
        with requests.Session() as session:
            session.trust_env = False
            if username:
                login = session.post(f"{cluster.address}/auth/token", json={"username": username, "password": password})
                session.headers["Authorization"] = f"Bearer {login.json()['access_token']}"
            read = session.get(f"{cluster.address}/taxo/api/settings", params={"taxonomy": "zoo"})
            write = session.post(f"{cluster.address}/taxo/api/terms", params={"name": "terms.txt"}, data="elf owl")
            return read.status_code, write.status_code

    assert answers() == (401, 401) and answers("viewer", "a password") == (200, 403)
    assert answers("admin", cluster.variables["AIRFLOW_ADMIN_PASSWORD"]) == (200, 200)
