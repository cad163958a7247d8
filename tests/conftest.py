import hashlib
import itertools
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources
from pathlib import Path

import pytest
from hypothesis import settings

from taxo_platform import Workspace
from taxo_platform.domain.concepts import Concept
from taxo_platform.domain.graph import levels
from taxo_platform.formats import read_taxonomy, write_table
from taxo_platform.runtime.postgres import EmbeddedPostgres

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

ANIMALS = {
    "bird": {
        "owl": "barn snowy tawny eagle screech",
        "duck": "mallard wood tufted eider pintail",
        "gull": "herring ivory laughing glaucous",
    },
    "fish": {
        "shark": "tiger whale lemon nurse basking",
        "trout": "rainbow brown lake brook",
        "eel": "moray conger electric garden",
    },
    "insect": {
        "beetle": "stag dung bark tiger click",
        "ant": "fire carpenter army weaver",
        "moth": "luna atlas hawk clothes",
    },
    "mammal": {
        "bear": "polar brown sloth sun panda",
        "whale": "blue sperm beluga minke",
        "fox": "red arctic fennec kit",
    },
}


@pytest.fixture(scope="session", autouse=True)
def _no_outside_settings():
    """The tests must never reach the store of whoever runs them."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.startswith(("TAXO_", "AIRFLOW")) and name != "TAXO_TEST_FILES"
        ]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    yield folder
    EmbeddedPostgres(folder).stop()


@pytest.fixture(scope="session")
def workspace(home):
    with Workspace(home) as opened:
        yield opened


@pytest.fixture(scope="session")
def published():
    """The folder of publishers' files, which are too large to keep in the repository."""
    folder = os.environ.get("TAXO_TEST_FILES")
    if not folder or not Path(folder).is_dir():
        pytest.skip("TAXO_TEST_FILES does not name a folder of published taxonomies")
    return Path(folder)


@pytest.fixture(scope="session")
def small_model():
    return "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="session")
def animals():
    concepts = [Concept("animal", "animal")]
    for group, families in ANIMALS.items():
        concepts.append(Concept(group, group, ("animal",), f"A class of animal: the {group}."))
        for family, kinds in families.items():
            concepts.append(Concept(family, family, (group,), f"A kind of {group}.", ("bruin",) * (family == "bear")))
            concepts += [Concept(f"{kind}-{family}", f"{kind} {family}", (family,)) for kind in kinds.split()]
    return concepts


@pytest.fixture(scope="session")
def topics():
    """EDAM's topics by their labels alone: hard enough to leave a language model something to learn."""
    concepts = read_taxonomy(Path(str(resources.files("edam_ontology") / "EDAM.tsv"))).concepts
    return [Concept(c.id, c.label, c.parents) for c in concepts if c.live and "/topic_" in c.id]


@pytest.fixture(scope="session")
def few_topics(topics):
    """So few that tuning ends with its examples, after the same steps on any machine."""
    kept = set(list(levels({c.id: c.parents for c in topics}))[:70])
    return [Concept(c.id, c.label, tuple(p for p in c.parents if p in kept)) for c in topics if c.id in kept]


@pytest.fixture(scope="session")
def as_file(tmp_path_factory):
    def write(concepts, path=None):
        path = path or tmp_path_factory.mktemp("files") / "taxonomy.tsv"
        rows = [(c.id, c.label, c.parents, c.definition, c.synonyms, c.obsolete) for c in concepts]
        write_table(path, ("id", "label", "parents", "definition", "synonyms", "obsolete"), rows)
        return path

    return write


_numbers = itertools.count()


@pytest.fixture
def name():
    return f"taxonomy-{next(_numbers)}"


@pytest.fixture
def zoo(workspace, as_file, animals, name):
    """The name of a freshly ingested taxonomy of animals."""
    workspace.ingest(as_file(animals), name)
    return name


@pytest.fixture(scope="session")
def rows(workspace):
    return lambda query, *parameters: [tuple(row) for row in workspace.sql(query, parameters or None).rows]


@pytest.fixture(scope="session")
def taxo(home):
    """Runs the real command, by default on the shared home."""

    def run(*arguments, wait=True, **environment):
        command = [sys.executable, "-m", "taxo_platform.cli", *map(str, arguments)]
        variables = os.environ | {"TAXO_HOME": str(home)} | {key: str(value) for key, value in environment.items()}
        if wait:
            return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=900)
        return subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    return run


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.server.files.get(self.path.partition("?")[0])
        tag = f'"{hashlib.sha256(body or b"").hexdigest()}"'
        status = 404 if body is None else 304 if self.headers["If-None-Match"] == tag else 200
        self.server.answers.append(status)
        self.send_response(status)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", str(len(body) if status == 200 else 0))
        self.end_headers()
        self.wfile.write(body if status == 200 else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def publisher(as_file):
    """A local web server. `publish` puts a taxonomy on it, and gives its URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.files, server.answers = {}, []

        def publish(concepts, path="/taxonomy.tsv"):
            server.files[path] = as_file(concepts).read_bytes()
            return f"http://127.0.0.1:{server.server_port}{path}"

        server.publish = publish
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        yield server
        server.shutdown()
