from pathlib import Path

import pytest

from taxo_platform.formats import ReadOptions, read_taxonomy


@pytest.fixture(scope="session")
def samples():
    return Path(__file__).parent / "samples"


@pytest.fixture
def saved(tmp_path):
    def save(content, name="source.txt"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


class Result:
    """A reading, arranged for short assertions."""

    def __init__(self, reading):
        self.reading = reading
        self.by_id = {concept.id: concept for concept in reading.concepts}
        self.parents = {concept.id: concept.parents for concept in reading.concepts}
        self.labels = {concept.id: concept.label for concept in reading.concepts}
        self.live = {concept.id for concept in reading.concepts if concept.live}
        self.findings = [(finding.code, finding.line) for finding in reading.findings]


@pytest.fixture
def read(saved):
    """Read a path, or content that is first saved under a name."""

    def run(source, name="source.txt", **options):
        path = source if isinstance(source, Path) else saved(source, name)
        return Result(read_taxonomy(path, ReadOptions(**options)))

    return run
