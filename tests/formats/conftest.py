from pathlib import Path

import pytest

from taxo_platform.domain.edits import applied
from taxo_platform.formats import ExportSource, ReadOptions, default_file_name, export, read_taxonomy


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


class Written:
    """An export, with what reading it gives."""

    def __init__(self, path, exported, expected):
        self.path, self.format, self.expected = path, exported.format, expected
        self.warnings = "\n".join(exported.warnings)

    @property
    def text(self):
        return self.path.read_text("utf-8")

    def edges(self, **options):
        return _own_edges(read_taxonomy(self.path, ReadOptions(**options)).concepts)

    def reads_back(self, **options):
        return self.edges(**options) == _own_edges(self.expected)


def _own_edges(concepts):
    return {c.id: (c.label, c.parents, c.obsolete) for c in concepts if not c.external}


@pytest.fixture
def exported(saved, tmp_path):
    """Export a source file with edits, or bare concepts that came from no file."""

    def run(source, edits=(), format=None, *, name="source.txt", output=None, additions_only=False, **options):
        if isinstance(source, list):
            concepts, origin = source, ExportSource("pantry")
        else:
            path = source if isinstance(source, Path) else saved(source, name)
            reading = read_taxonomy(path, ReadOptions(**options))
            concepts = reading.concepts
            origin = ExportSource("pantry", reading.language, reading.format, ReadOptions(**options), path, path.name)
        target = tmp_path / (output or default_file_name(format, origin, additions_only))
        result = export(target, format, concepts=concepts, edits=edits, source=origin, additions_only=additions_only)
        return Written(target, result, applied(concepts, edits))

    return run
