"""The curator's pages in a real browser, and their routes without one."""

import subprocess
import sys

import pytest
import requests
from playwright.sync_api import expect

from benchmarks.proposing import proposal, published
from taxo_platform.domain.concepts import Concept
from taxo_platform.formats import read_rows, read_taxonomy, write_table
from taxo_platform.settings import bundled
from taxo_platform.web import files, history, review

HOSTILE = "=<img src=x onerror=\"window.ran=1\"> 'a'\n</b>"
ROUTES = [
    (method, "api" + route.path.format(proposal_id=1, run_id=1))
    for module in (files, history, review)
    for route in module.routes.routes
    for method in route.methods
]


@pytest.fixture
def zoo(deployment, as_file, animals, name):
    deployment.workspace.ingest(as_file(animals), name, catch_up=False)
    return name


@pytest.fixture
def curate(log_in, deployment, zoo):
    """Opens the pages from Airflow's menu, and gives their frame."""

    def open_as(login=None):
        page = log_in(login or deployment.airflow.login)
        page.evaluate("name => localStorage.setItem('taxo-taxonomy', name)", zoo)
        page.get_by_role("link", name="Curate").click()
        return page, page.frame_locator("iframe")

    return open_as


@pytest.fixture
def call(deployment):
    def send(login, method, route, headers=None, **arguments):
        session, address = requests.Session(), deployment.airflow.login.address
        session.trust_env = False
        if login:
            token = session.post(f"{address}/auth/token", json={"username": login.user, "password": login.password})
            session.cookies["_token"] = token.json()["access_token"]
        return session.request(method, f"{address}/taxo/{route}", headers=headers, timeout=60, **arguments)

    return send


def test_without_a_login_every_route_and_file_refuses(deployment, call):
    static = [("GET", path.name) for path in bundled("web/static").iterdir()]
    assert len(ROUTES) > 20 and len(static) > 10
    for method, route in (*ROUTES, *static, ("GET", ""), ("GET", "openapi.json")):
        assert call(None, method, route).status_code == 401, route
    assert call(None, "GET", "", {"Authorization": "Bearer made-up"}).status_code == 401
    page = call(deployment.airflow.viewer_login, "GET", "")
    assert page.status_code == 200 and "default-src 'none'" in page.headers["Content-Security-Policy"]


def test_only_an_editor_on_this_site_can_write(deployment, call, zoo):
    airflow, [elf] = deployment.airflow, published(deployment.workspace, zoo, [proposal("elf owl", "owl")])
    body = {"json": {"ids": [elf]}}
    for method, route in ROUTES:
        assert (call(airflow.viewer_login, method, route, **body).status_code == 403) == (method == "POST"), route
    for headers in ({"Sec-Fetch-Site": "same-site"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
        assert call(airflow.login, "POST", "api/accept", headers, **body).status_code == 403
    assert deployment.rows("SELECT FROM taxo.decisions WHERE taxonomy = %s", zoo) == []
    assert [call(airflow.login, "POST", "api/accept", **body).status_code for _ in range(2)] == [200, 409]
    assert deployment.rows("SELECT curator FROM taxo.decisions WHERE taxonomy = %s", zoo) == [("admin",)]
    for route in ("queue?order=x", "queue?above=2", f"search?taxonomy={zoo}&text=%00", "proposals/x"):
        assert call(airflow.login, "GET", f"api/{route}").status_code == 400, route


def test_the_pages_load_no_torch(tmp_path):
    code = """
import sys
from taxo_platform.web.app import create_app
create_app()
assert not {"torch", "great_expectations"} & sys.modules.keys()"""
    assert subprocess.run([sys.executable, "-c", code], env={"AIRFLOW_HOME": str(tmp_path)}).returncode == 0


def test_a_curator_adds_terms_reviews_by_keyboard_and_downloads(deployment, curate, zoo, tmp_path):
    page, frame = curate()
    frame.get_by_role("link", name="Add terms").first.click()
    write_table(tmp_path / "terms.xlsx", ["label"], [["elf owl"], ["reef shark"], ["Barn Owls"], ["junk"]])
    frame.get_by_label("Or a file").set_input_files(tmp_path / "terms.xlsx")
    expect(frame.get_by_text("Read 4 terms")).to_be_visible()
    frame.get_by_role("button", name="Find parents").click()
    outcome = frame.locator("a.primary, .notice")
    assert outcome.inner_text(timeout=400_000) == "Review 4 proposals"
    outcome.click()
    shown = frame.locator("article").element_handle()
    frame.get_by_label("Order").select_option("oldest")
    shown.wait_for_element_state("hidden")
    heading, press = frame.locator("h1"), page.keyboard.press
    expect(frame.get_by_role("option").filter(has=frame.locator("b")).first).to_contain_text("elf owl")
    expect(heading).to_have_text("elf owl under owl")

    press("f")
    frame.get_by_label("Search", exact=True).fill("birds")
    press("Enter")
    expect(heading).to_have_text("elf owl under owl and bird")
    expect(frame.locator("dialog")).to_have_count(0)
    press("e")
    frame.get_by_label("Definition").fill("A tiny owl.")
    frame.get_by_label("References").fill("PMID:1")
    press("Control+Enter")
    expect(heading).to_contain_text("reef shark")
    press("r")
    expect(frame.get_by_text("The taxonomy has this name already")).to_be_visible()
    press("u")
    expect(heading).to_contain_text("reef shark")
    press("a")
    expect(heading).to_contain_text("Barn Owls")
    press("a")
    expect(frame.get_by_role("status")).to_contain_text("is a duplicate")
    press("s")
    press("Enter")
    expect(heading).to_contain_text("junk")
    frame.get_by_label("Reason").fill("no animal")
    frame.get_by_role("button", name="Reject").click()
    expect(heading).to_have_text("All done")
    decided = "SELECT verdict, kind, citations, reason FROM taxo.decisions WHERE taxonomy = %s ORDER BY id"
    assert deployment.rows(decided, zoo) == [
        *(("accept", "concept", ["PMID:1"], ""), ("reject", None, None, ""), ("undo", None, None, "")),
        *(("accept", "concept", [], ""), ("accept", "synonym", [], ""), ("reject", None, None, "no animal")),
    ]

    frame.get_by_role("link", name="Export", exact=True).click()
    with page.expect_download() as download:
        frame.get_by_role("button", name="Download").click()
    download.value.save_as(saved := tmp_path / download.value.suggested_filename)
    concepts = {concept.label: concept for concept in read_taxonomy(saved).concepts}
    assert (concepts["elf owl"].parents, concepts["elf owl"].definition) == (("bird", "owl"), "A tiny owl.")
    assert concepts["barn owl"].synonyms == ("Barn Owls",) and "junk" not in concepts

    frame.get_by_role("link", name="Runs").click()
    frame.get_by_role("option").filter(has_text="place").click()
    frame.get_by_role("link", name="Open the DAG run").click()
    expect(page.locator("iframe")).to_have_count(0)
    assert "/dags/taxo_place/runs/" in page.url


def test_every_kind_shows_as_text_and_is_accepted_in_bulk(deployment, curate, zoo):
    batch = [
        proposal(HOSTILE, "owl", definition=HOSTILE, evidence={"document": HOSTILE}, children=("barn-owl",)),
        proposal("day gecko", "proposal:term:gecko"),
        proposal("gecko", "animal"),
        proposal("Hedwig", "snowy-owl", kind="type"),
        proposal("e", "animal", kind="edge", concept_id="eel"),
        proposal("m", "fish", kind="move", concept_id="whale", target_id="mammal"),
        proposal("reynard", kind="synonym", concept_id="fox"),
        proposal("r", kind="relation", concept_id="fox", relation="eats", target_id="duck"),
        proposal("g", kind="merge", concept_id="gull", target_id="duck"),
        proposal("o", kind="obsoletion", concept_id="moth"),
        proposal("found in a text", confidence=0.5),
    ]
    published(deployment.workspace, zoo, batch)
    page, frame = curate()
    for words in (
        *(f"{HOSTILE} under owl", "day gecko under gecko", "gecko under animal", "Hedwig is an instance of snowy owl"),
        *(
            "eel goes under animal",
            "whale moves from mammal to fish",
            "reynard is another name of fox",
            "fox eats duck",
        ),
        *("gull merges into duck", "moth becomes obsolete", "found in a text has no parent"),
    ):
        expect(frame.locator("h1")).to_have_text(words)
        page.keyboard.press("j")
    page.keyboard.press("b")
    expect(frame.get_by_role("dialog")).to_contain_text("90% expected precision")
    frame.get_by_role("button", name="Accept 10 proposals").click()
    expect(frame.get_by_text("1 open", exact=True)).to_be_visible()

    frame.get_by_role("link", name="Browse").click()
    frame.get_by_label("Search", exact=True).fill("onerror")
    page.keyboard.press("Enter")
    expect(frame.locator(".tree [aria-current] mark")).to_have_text(HOSTILE)
    assert frame.locator("img").count() == 0 and page.frames[1].evaluate("window.ran") is None


def test_a_viewer_reads_releases_runs_and_the_queue(deployment, curate, zoo, as_file, animals, tmp_path):
    workspace = deployment.workspace
    workspace.ingest(as_file([*animals, Concept("newt", "newt", ("animal",))]), zoo, catch_up=False)
    published(workspace, zoo, [proposal("elf owl", "owl")])
    [(run_id,)] = deployment.rows("SELECT max(id) FROM taxo.runs WHERE taxonomy = %s AND step = 'ingest'", zoo)
    curve = "INSERT INTO taxo_store.metrics SELECT %s, %s, 10 * n, 1.0 / n FROM generate_series(1, 5) n"
    for name in ("training_loss", "held_out_loss", "precision_at_coverage"):
        deployment.rows(curve, run_id, name)
    fault = """INSERT INTO taxo_store.checks VALUES (%s, 'own', 'odd', 'failed', 1, '[{"id": "at-fault"}]')"""
    deployment.rows(fault, run_id)
    page, frame = curate(deployment.airflow.viewer_login)
    expect(frame.locator("h1")).to_have_text("elf owl under owl")
    expect(frame.get_by_role("button", name="Accept")).to_have_count(0)
    frame.get_by_role("link", name="Releases").click()
    expect(frame.get_by_role("link", name="newt")).to_be_visible()
    frame.get_by_role("link", name="Runs").click()
    frame.get_by_text(f"run {run_id}", exact=True).click()
    for chart in ("Loss by step", "Precision against coverage", "concepts by run"):
        expect(frame.get_by_role("img", name=chart)).to_be_visible()
    expect(frame.get_by_role("cell", name="at-fault")).to_be_visible()
    frame.get_by_role("link", name="Export").click()
    with page.expect_download() as download:
        frame.get_by_role("button", name="Save the open proposals").click()
    download.value.save_as(tmp_path / "queue.xlsx")
    assert [row["label"] for row in read_rows(tmp_path / "queue.xlsx", ["id", "decision"])] == ["elf owl"]


def test_the_export_dag_writes_to_the_model_store(deployment, zoo):
    deployment.workspace.accept(published(deployment.workspace, zoo, [proposal("elf owl", "owl")]))
    run_id = deployment.run("taxo_export", taxonomy=zoo, format="kgcl", additions_only=True)
    [written] = deployment.home.glob(f"models/exports/*/{zoo}-additions.kgcl")
    assert "'elf owl'" in written.read_text() and str(written) in deployment.logs("taxo_export", run_id)
