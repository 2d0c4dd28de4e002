import csv
import io

import pytest

from nearkin.cli.main import main
from tests.support.documents import build_pdf, draw_pdf_table

ROWS = [["Name", "Mark"], ["Ada", "47"], ["Bo", "35"]]
TABLE = draw_pdf_table(ROWS)


def test_damaged_page_is_reported_and_others_are_stacked(tmp_path, capsys):
    (path := tmp_path / "a.pdf").write_bytes(build_pdf(TABLE, TABLE, TABLE).replace(b"R 6 0 R", b"R 99 0 R"))
    assert main(["page", str(path), "--stack", "--draw", str(tmp_path / "drawn")]) == 1
    output = capsys.readouterr()
    header, *rows, warning = csv.reader(io.StringIO(output.out))
    assert header == ["file", "page", *ROWS[0]]
    assert rows == [[str(path), page, *row] for page in "13" for row in ROWS[1:]]
    assert "page 2: damaged_page" in warning[1]
    assert warning[1] in output.err


@pytest.mark.parametrize("drawing_directory", [".", "drawn"])
def test_rerun_ignores_its_own_output(tmp_path, drawing_directory):
    (tmp_path / "a.pdf").write_bytes(build_pdf(TABLE))
    arguments = [
        "page",
        str(tmp_path),
        "--out",
        str(tmp_path / "out.xlsx"),
        "--draw",
        str(tmp_path / drawing_directory),
    ]
    assert [main(arguments), main(arguments)] == [0, 0]
    assert [path.name for path in tmp_path.rglob("*.jpg")] == ["001-a.jpg"]
