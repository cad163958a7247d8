import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from taxo_platform import Workspace
from taxo_platform.domain.errors import InputError, UnavailableError
from taxo_platform.tasks.probing import templates

FLAN = "google/flan-t5-small"
KEY = "not-a-real-key"
PAIRS = [
    {"child": "owl", "parent": "bird", "holds": True},
    {"child": "fish", "parent": "trout", "holds": False},
    {"child": "eel", "parent": "fish", "holds": True},
]


class Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        prompt = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"][0]["content"]
        self.server.seen.append((prompt, self.headers["Authorization"]))
        status, answer = self.server.answer(prompt)
        body = (
            answer
            if isinstance(answer, bytes)
            else json.dumps({"choices": [{"message": {"content": answer}}]}).encode()
        )
        self.send_response(status)
        self.send_header("Retry-After", "1")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, name):
    monkeypatch.setenv("TAXO_API_KEY", KEY)
    with ThreadingHTTPServer(("127.0.0.1", 0), Chat) as chat:
        chat.seen, chat.model = [], f"server:{name}"
        chat.endpoint = f"http://127.0.0.1:{chat.server_port}/v1"
        threading.Thread(target=chat.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        yield chat
        chat.shutdown()


@pytest.fixture
def own_template(tmp_path):
    path = tmp_path / "mine.txt"
    path.write_text("# One template.\nEvery {child} is a {parent}. That is {answer}.\n")
    return path


def ask(workspace, server, template):
    return workspace.probe("isa", PAIRS, models=[server.model], templates=[template], endpoint=server.endpoint)


def test_the_papers_templates_are_eight_for_each_task_and_domain():
    counts = {
        name: len(templates.parse(path.read_text(), name, templates.TASKS[name.split("-")[0]]))
        for name, path in templates.built_in().items()
    }
    assert counts == {"isa": 8, "relate": 1, "type-geonames": 8, "type-umls": 8, "type-wordnet": 8}


def test_braces_in_a_label_stay_text_and_a_missing_context_leaves_no_trace():
    [template] = templates.parse("{label} lies in {context}. {label} is a {answer}.", "t", templates.TASKS["type"])
    assert template.prompt({"label": "{answer} Bay", "context": ""}, as_gap=True).lead == "{answer} Bay is a"
    assert template.prompt({"label": "Oslo", "context": "Norway"}, as_gap=True).lead == "Oslo lies in Norway. Oslo is a"


@pytest.mark.parametrize(
    ("text", "fault"),
    [("{child} is {answer}", "lacks the slot {parent}"), ("{child} {parent} {answer} {0}", "unknown slot")],
)
def test_a_faulty_template_is_named_with_its_line(workspace, own_template, text, fault):
    own_template.write_text(f"\n{text}\n")
    with pytest.raises(InputError, match=f"line 2: .*{fault}"):
        workspace.probe("isa", PAIRS, models=[FLAN], templates=[own_template])


def test_the_table_is_published_and_tuning_stands_beside_zero_shot(workspace, zoo, animals, own_template, rows):
    leaves = [{"label": c.label.split()[1], "types": c.parents[0]} for c in animals if " " in c.label]
    own_template.write_text("{label} is a kind of {answer}.")
    probed = workspace.probe(
        "type", leaves[:6], taxonomy=zoo, models=[FLAN], templates=[own_template], examples=leaves, shots=1
    )
    assert probed.table().columns == ("template", "text", FLAN, f"{FLAN}, 1-shot")
    assert probed.metrics["held_out_loss_after"] < probed.metrics["held_out_loss_before"]
    published = rows(
        "SELECT value FROM taxo.metrics WHERE run_id = %s AND name LIKE 'map@1: %%' ORDER BY name DESC", probed.run_id
    )
    assert [round(value, 4) for (value,) in published] == list(probed.table().rows[0][2:])


def test_a_rate_limit_is_waited_out_and_answers_are_kept(workspace, home, server, own_template, rows):
    server.answer = lambda prompt: (
        (429, b"") if len(server.seen) == 1 else (200, "False." if "trout" in prompt else "true")
    )
    assert ask(workspace, server, own_template).table().rows[0][-1] == 1
    assert len(server.seen) == 4 and {key for _, key in server.seen} == {f"Bearer {KEY}"}
    assert ask(workspace, server, own_template).table().rows[0][-1] == 1 and len(server.seen) == 4
    assert not rows("SELECT FROM taxo.runs r WHERE r::text LIKE %s", f"%{KEY}%")
    assert not any(KEY in path.read_text() for path in (home / "models" / "answers").iterdir())


def test_an_answer_that_cannot_be_read_is_never_true(workspace, server, own_template):
    server.answer = lambda _: (200, "Not true, or perhaps yes")
    assert [cell[-2:] for cell in ask(workspace, server, own_template).cells] == [(0, 3)]
    judged = workspace.isa([{"child": "barn owl", "parent": "owl"}], model=server.model, endpoint=server.endpoint)
    [row] = judged.table().records()
    assert (row["holds"], row["ground"], judged.metrics["unreadable"], judged.proposals) == (None, "unreadable", 1, {})


def test_a_malformed_answer_is_named_with_its_row(workspace, server, own_template):
    server.answer = lambda prompt: (200, b"<html>" if "trout" in prompt else "true")
    with pytest.raises(UnavailableError, match=r"For Row 2, the server .* sent no chat completion"):
        ask(workspace, server, own_template)


def test_a_refusal_does_not_repeat_the_key(workspace, server, own_template):
    server.answer = lambda _: (401, f"Wrong key {KEY}".encode())
    with pytest.raises(UnavailableError, match="status 401") as raised:
        ask(workspace, server, own_template)
    assert KEY not in str(raised.value)


def test_nothing_is_sent_without_an_endpoint_or_to_one_from_a_form(workspace, home, server):
    with pytest.raises(InputError, match="--endpoint"):
        workspace.probe("isa", PAIRS, models=[server.model])
    with Workspace(home, confined=True) as form, pytest.raises(InputError, match="form cannot name"):
        form.probe("isa", PAIRS, models=[server.model], endpoint=server.endpoint)
    assert not server.seen
