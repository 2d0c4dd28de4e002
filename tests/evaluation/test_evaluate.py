import json
import shutil

import pytest
from scipy.stats import binomtest

from nearkin.cli.main import main
from nearkin.evaluation.metrics import compute_wilson_interval
from nearkin.settings import BUNDLED_DIRECTORY
from tests.support.images import encode_image, render_text


def run_evaluation(kind, files, tmp_path):
    for name, data in files.items():
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    assert main(["evaluate", kind, str(tmp_path / "in"), "--out", str(tmp_path / "out")]) == 0
    results = json.loads((tmp_path / "out/results.json").read_text())
    counts = {name: (rate["count"], rate["of"]) for name, rate in results["rates"].items()}
    return counts, results, (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize("count", [0, 7, 40])
def test_wilson_interval_matches_scipy(count):
    interval, expected = (
        compute_wilson_interval(count, 40),
        binomtest(count, 40).proportion_ci(method="wilson"),
    )
    assert (interval["low"], interval["high"]) == pytest.approx(tuple(expected), abs=1e-4)


def test_digit_report_counts_errors_and_skips_unreadable_files(tmp_path):
    three, blank = encode_image(render_text("3")), encode_image(render_text(""))
    files = {
        "3/a": three,
        "3/b": blank,
        "5/<script>.png": three,
        "none/a": blank,
        "3/bad": b"x",
        "3/.DS_Store": b"x",
    }
    counts, results, report = run_evaluation("digits", files, tmp_path)
    assert counts == {"right": (1, 3), "wrong": (1, 3), "refused": (1, 3), "false_accepts": (0, 1)}
    assert results["confusion"]["5"] == {"3": 1}
    assert len(results["skipped"]) == 1
    assert "&lt;script&gt;" in report
    assert "<script" not in report
    assert report.count("src=") == report.count('src="data:')


def test_face_evaluation_stores_nothing(tmp_path, sample):
    files = {"s1/a": sample("face-s1"), "s5/a": sample("face-s5"), "somebody/a": sample("stranger")}
    counts, _, _ = run_evaluation("faces", files, tmp_path)
    assert (counts["right"], counts["false_accepts"]) == ((2, 2), (0, 1))
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("kind", "filename", "truth", "counts"),
    [
        ("numbers", "number.png", '"12,50"', [1, 0]),
        ("numbers", "number.png", "12.50", [1, 0]),
        ("numbers", "number.png", '"1250"', [0, 1]),
        ("pages", "sheet.jpg", '[["36", "82.5"], [41, "68"], ["28", ""]]', [4, 1]),
    ],
)
def test_numbers_and_partial_grid_are_scored(tmp_path, kind, filename, truth, counts):
    shutil.copy(BUNDLED_DIRECTORY / "samples" / filename, tmp_path)
    (tmp_path / "truth.json").write_text(f'{{"{filename}": {truth}}}')
    assert main(["evaluate", kind, str(tmp_path), "--out", str(tmp_path / "out")]) == 0
    rates = json.loads((tmp_path / "out/results.json").read_bytes())["rates"]
    assert [rates[name]["count"] for name in ("right", "wrong")] == counts
