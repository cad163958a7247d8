import io
import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from openpyxl import load_workbook

from taxo_platform.domain.errors import InputError
from taxo_platform.formats import check_output, write_table, write_tsv

COLUMNS = ["text", "none", "flag", "list", "when", "share"]
ROW = ["=1+1", None, True, ("a", "b"), datetime(2026, 5, 1, tzinfo=UTC), Decimal("-0.5")]
WHEN = "2026-05-01T00:00:00+00:00"


def written(tmp_path, ending):
    write_table(tmp_path / f"out.{ending}", COLUMNS, iter([ROW]))
    return tmp_path / f"out.{ending}"


def test_tsv_is_exact(tmp_path):
    stream = io.StringIO()
    write_tsv(stream, COLUMNS, [ROW])
    assert stream.getvalue().splitlines()[1] == f"=1+1\t\ttrue\ta|b\t{WHEN}\t-0.5"
    assert written(tmp_path, "tsv").read_text() == stream.getvalue()


def test_csv_guards_text_but_not_numbers(tmp_path):
    assert written(tmp_path, "CSV").read_text().splitlines()[1] == f"'=1+1,,true,a|b,{WHEN},-0.5"


def test_json_lines_keep_types(tmp_path):
    record = json.loads(written(tmp_path, "jsonl").read_text())
    assert record == dict(zip(COLUMNS, ["=1+1", None, True, ["a", "b"], WHEN, -0.5], strict=True))


def test_xlsx_text_is_no_formula(tmp_path):
    cells = load_workbook(written(tmp_path, "xlsx")).active[2]
    assert [cell.value for cell in cells] == ["=1+1", None, True, "a|b", WHEN, -0.5]
    assert cells[0].data_type == "s"


@pytest.mark.parametrize("ending", ["tsv", "xlsx"])
def test_a_failed_write_leaves_the_old_file(tmp_path, ending):
    path = written(tmp_path, ending)
    before = path.read_bytes()
    with pytest.raises(ZeroDivisionError):
        write_table(path, ["share"], ([1 / count] for count in (1, 0)))
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.parametrize(("name", "words"), [("out.doc", r"\.tsv, \.csv"), ("gone/out.tsv", "does not exist")])
def test_unusable_outputs(tmp_path, name, words):
    with pytest.raises(InputError, match=words):
        check_output(tmp_path / name)
