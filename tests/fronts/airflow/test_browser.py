import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not on the PATH")
def test_terms_are_placed_from_the_trigger_form(deployment, as_file, animals, name):
    deployment.workspace.ingest(as_file(animals), name)
    login, requested = deployment.airflow.login, []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.set_default_timeout(90_000)
        page.on("request", lambda request: requested.append(request.url))
        page.goto(f"{login.address}/dags/taxo_place")
        page.locator("input[name=username]").fill(login.user)
        page.locator("input[name=password]").fill(login.password)
        page.locator("button[type=submit]").click()
        page.get_by_role("button", name="Trigger").first.click()
        page.locator("#element_taxonomy").fill(name)
        page.locator("#element_terms").fill("label\tdefinition\nelf owl\t\nZorblat\tA small duck of cold lakes.")
        with page.expect_response(
            lambda response: response.url.endswith("/dagRuns") and response.request.method == "POST"
        ) as sent:
            page.get_by_role("dialog").get_by_role("button", name="Trigger").click()
        run_id = sent.value.json()["dag_run_id"]
    assert deployment.airflow.api().wait("taxo_place", run_id, 600)
    placed = deployment.rows("SELECT label, parent_id FROM taxo.proposals WHERE taxonomy = %s ORDER BY id", name)
    assert placed == [("elf owl", "owl"), ("Zorblat", "duck")]
    assert [url for url in requested if not url.startswith((login.address, "data:", "blob:"))] == []
