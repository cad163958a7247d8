import gzip
import io
import subprocess
import sys
import tarfile
import zipfile

import pytest

from taxo_platform.domain.errors import InputError
from taxo_platform.formats import limits, read_taxonomy

TABLE = b"label,parent\nFruit,\nPear,Fruit\n"


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def tarred(name, content):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        member = tarfile.TarInfo(name)
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(TABLE),
        zipped({"README.md": "Fruit", "__MACOSX/._a.csv": "x", "data/a.csv": TABLE}),
        zipped({"a.csv.gz": gzip.compress(TABLE)}),
        tarred("./data/a.csv", TABLE),
    ],
    ids=["gzip", "zip", "gzip in zip", "tar"],
)
def test_archives_are_told_by_content(read, content):
    assert read(content, "download").parents == {"Fruit": (), "Pear": ("Fruit",)}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (b"<!DOCTYPE html>\n<title>Sign in</title>", "HTML page"),
        (bytes(range(256)) * 8, "not a text file"),
        (b"\xd0\xcf\x11\xe0", "Save it as XLSX"),
        (gzip.compress(TABLE)[:-9], "cut short or damaged"),
        (zipped({"a.csv": TABLE})[:-30], "cut short or damaged"),
        (zipped({"a.csv": TABLE, "b.csv": TABLE}), r"holds 2 files \(a.csv, b.csv\)"),
        (zipped({"[Content_Types].xml": "<a/>"}), "not a sound XLSX"),
    ],
    ids=range(9),
)
def test_unusable_files_are_named_with_the_cause(saved, content, words):
    with pytest.raises(InputError, match=f"^fruit.csv .*{words}"):
        read_taxonomy(saved(content, "download"), name="fruit.csv")


def test_a_missing_file_and_unknown_options(read, tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        read(tmp_path / "gone.obo")
    with pytest.raises(InputError, match="--format one of: obo"):
        read(TABLE, format="yaml")
    with pytest.raises(InputError, match="--language"):
        read(TABLE, language="German")


def test_another_encoding_is_noted(read):
    assert read("label,parent\nCrème,\n".encode("cp1252")).findings == [("encoding", None)]


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"a.csv": content})])
def test_unpacking_stops_at_the_limit(read, monkeypatch, pack):
    monkeypatch.setattr(limits, "ALWAYS_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        read(pack(TABLE + b"\n" * 1_000_000))


@pytest.mark.parametrize(("limit", "words"), [("MAX_BYTES", "larger than"), ("MAX_CONCEPTS", "more than 1 concepts")])
def test_size_limits(read, monkeypatch, limit, words):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(InputError, match=words):
        read(TABLE)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("label,parent\n" + "".join(f"c{n + 1},c{n}\n" for n in range(200)), "line 201.* 200 levels"),
        (" > ".join(["Fruit"] * 201), "line 1: .* 200 levels"),
        (f"id,label,parent\n1,{'x' * 4001},\n", "line 2: .* 4,001 characters"),
        (f"id,label,parent\n{'x' * 1001},Fruit,\n", "line 2: .* 1,000 bytes"),
    ],
    ids=["chain", "path", "label", "id"],
)
def test_depth_and_length_limits(read, text, words):
    with pytest.raises(InputError, match=words):
        read(text)


@pytest.mark.parametrize(
    ("labels", "language"),
    [
        (
            "Lebensmittel und Getränke|Frisches Obst|Gemüse aus der Region|Getrocknete Früchte|"
            "Süßwaren für Kinder|Milchprodukte und Käse|Tiefgekühlte Fertiggerichte|Gewürze und Kräuter",
            "de",
        ),
        (
            "Pyrus communis|Malus domestica|Prunus avium|Prunus persica|Cydonia oblonga|Ficus carica|"
            "Vitis vinifera|Fragaria vesca|Ribes nigrum|Sorbus aucuparia|Mespilus germanica|"
            "Morus alba|Rubus idaeus|Rosaceae",
            "en",
        ),
        ("|".join(f"XK-{number}b" for number in range(60)), "en"),
        ("Obst|Birne", "en"),
    ],
    ids=["German", "species", "codes", "too little"],
)
def test_the_language_of_untagged_text(read, labels, language):
    assert read("label,parent\n" + labels.replace("|", ",\n") + ",\n").reading.language == language


def test_importing_the_packages_loads_no_parser():
    heavy = {"pyoxigraph", "openpyxl", "requests", "networkx", "py3langid", "bs4", "numpy"}
    script = f"import sys, taxo_platform.formats, taxo_platform.sources; print({heavy} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
