"""The examples in docs/library.md run as written."""

import re

import pytest

from tests.support.servers import ROOT

READING, FACES, GRID_SEARCH = re.findall(
    r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text("utf-8"), re.DOTALL
)


@pytest.fixture(autouse=True)
def _change_to_sample_directory(tmp_path, monkeypatch):
    (tmp_path / "samples").symlink_to(ROOT / "samples")
    monkeypatch.chdir(tmp_path)


def test_reading_example(tmp_path):
    exec(READING, {})
    assert (tmp_path / "sheet.xlsx").stat().st_size


def test_faces_example(weights, monkeypatch, tmp_path):
    monkeypatch.setenv("NEARKIN_WEIGHTS_DIR", str(weights))
    exec(FACES, {})
    assert (tmp_path / "my-data/nearkin.db").exists()


def test_grid_search_example():
    exec(GRID_SEARCH, names := {})
    assert names["search"].best_score_ > 0.8
