"""The face commands, end to end."""

import csv
import json

import numpy as np
import pytest
from PIL import Image

from nearkin.cli.main import main
from nearkin.faces.drawing import IDENTIFIED_COLOR, UNIDENTIFIED_COLOR
from tests.support.faces import ADA, BO, CY, compose_row, compose_scene, rotate_portrait


@pytest.fixture
def run_cli(capsys, monkeypatch, weights):
    monkeypatch.setenv("NEARKIN_WEIGHTS_DIR", str(weights))
    return lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_cluster_crops_can_be_enrolled(run_cli, tmp_path):
    (photos := tmp_path / "photos").mkdir()
    compose_scene((330, 200), (ADA, 40, 30, 140), (BO, 150, 30, 140)).save(photos / "1.jpg")  # cheek to cheek
    compose_row(rotate_portrait(BO), CY, rotate_portrait(ADA)).save(photos / "2.jpg")
    compose_scene((200, 200)).save(photos / "wall.jpg")
    (photos / "broken.jpg").write_bytes(b"text")
    arguments = "cluster", photos, "--out", tmp_path / "groups.csv", "--crops", tmp_path / "people"
    status, _, stderr = run_cli(*arguments)
    assert status == 1
    assert "wall.jpg" in stderr
    assert "broken.jpg" in stderr
    rows = read_csv(tmp_path / "groups.csv")
    assert list(rows[0]) == ["file", "cluster", "x", "y", "width", "height"]
    assert [row["cluster"] for row in rows] == ["1", "2", "2", "", "1"]
    assert "2 people; 4 photos added, 0 already there, 0 skipped" in run_cli("enroll", tmp_path / "people")[1]
    assert (
        json.loads(run_cli("face", photos / "1.jpg", "--json")[1])[0]["faces"][1]["identity"] == "person-002"
    )
    assert "--crops" in run_cli(*arguments)[2]


def test_attendance_writes_list_and_annotated_photo(run_cli, client, tmp_path):
    client.rename("Ada", "Søren 李")
    compose_row(ADA, CY).save(photo := tmp_path / "class.png")
    status, _, _ = run_cli("attendance", photo, "--out", tmp_path / "list.csv", "--draw", tmp_path / "drawn")
    rows = [(row["name"], row["status"]) for row in read_csv(tmp_path / "list.csv")]
    assert (status, rows) == (0, [("Bo", "absent"), ("Søren 李", "present"), ("", "unidentified")])
    left, right = np.hsplit(np.asarray(Image.open(tmp_path / "drawn/001-class.jpg"), int), 2)
    for half, color in ((left, IDENTIFIED_COLOR), (right, UNIDENTIFIED_COLOR)):
        assert (np.abs(half - color).max(axis=2) < 30).sum() > 300


def test_output_path_is_checked_before_photos_are_read(run_cli, tmp_path):
    status, _, stderr = run_cli("attendance", tmp_path / "missing.jpg", "--out", tmp_path / "list.pdf")
    assert status != 0
    assert "list.pdf" in stderr


def test_face_sequence_prints_one_result_per_person(run_cli, client, tmp_path):
    for index in range(2):
        compose_row(rotate_portrait(BO, 3 * index)).save(tmp_path / f"{index}.png")
    status, stdout, _ = run_cli("face", "--sequence", *sorted(tmp_path.glob("*.png")), "--json")
    (person,) = json.loads(stdout)["people"]
    assert (status, person["identity"], person["frame_count"]) == (0, "Bo", 2)


def test_enroll_names_command_line_option_that_overrides_each_error(run_cli, client, tmp_path):
    (people := tmp_path / "people").mkdir()
    rotate_portrait(ADA).save(people / "Twin {0}.png")
    compose_row(BO, CY).save(people / "Pair.png")
    group_error, twin_error = run_cli("enroll", people)[2].splitlines()
    assert ("Pair.png" in group_error, "--pick main" in group_error) == (True, True)
    assert ("Ada" in twin_error, "--force" in twin_error) == (True, True)
