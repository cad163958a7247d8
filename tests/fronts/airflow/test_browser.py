def test_terms_are_placed_from_the_trigger_form(deployment, log_in, as_file, animals, name):
    deployment.workspace.ingest(as_file(animals), name)
    page = log_in(deployment.airflow.login, "/dags/taxo_place")
    page.get_by_role("button", name="Trigger").first.click()
    page.locator("#element_taxonomy").fill(name)
    page.locator("#element_terms").fill("label\tdefinition\nelf owl\t\nZorblat\tA small duck of cold lakes.")
    with page.expect_response(
        lambda response: response.url.endswith("/dagRuns") and response.request.method == "POST"
    ) as sent:
        page.get_by_role("dialog").get_by_role("button", name="Trigger").click()
    assert deployment.airflow.api().wait("taxo_place", sent.value.json()["dag_run_id"], 600)
    placed = deployment.rows("SELECT label, parent_id FROM taxo.proposals WHERE taxonomy = %s ORDER BY id", name)
    assert placed == [("elf owl", "owl"), ("Zorblat", "duck")]
