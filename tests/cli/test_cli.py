import json
import shutil

import pytest

from nearkin.cli.main import main
from nearkin.settings import BUNDLED_DIRECTORY, Settings


@pytest.fixture
def run_cli(capsys):
    def run_command(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run_command


@pytest.fixture
def people(tmp_path, sample):
    files = {
        "Ada/1.png": sample("face"),
        "Bo/a": sample("stranger"),
        "Bo/bad.png": b"words",
        "Bo/.DS_Store": b"x",
    }
    for name, data in files.items():
        (path := tmp_path / "people" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return tmp_path / "people"


def test_digit_command_creates_no_files(run_cli, tmp_path):
    status, stdout, _ = run_cli("digit", BUNDLED_DIRECTORY / "samples/digit.png")
    assert (status, stdout.splitlines()[1].split()[-4]) == (0, "7")
    assert not (tmp_path / "data").exists()


def test_unreadable_file_fails_only_its_entry(run_cli, people):
    status, stdout, _ = run_cli("face", people, people / "absent.png", "--json")
    known, stranger, bad, absent = json.loads(stdout)
    assert (status, known["reason"], stranger["reason"]) == (1, None, "unknown")
    assert (bad["error"]["code"], absent["error"]["code"]) == ("not_an_image", "unreadable_file")


def test_control_characters_in_file_names_are_escaped(run_cli, tmp_path, sample):
    (tmp_path / "a\x1b[2Jb.png").write_bytes(sample("number"))
    _, stdout, _ = run_cli("number", tmp_path)
    assert "a\\x1b[2Jb.png" in stdout


def test_enroll_reports_skips_and_is_idempotent(run_cli, people):
    status, stdout, stderr = run_cli("enroll", people, "--features", "classic")
    assert (status, stdout) == (0, "Gallery default: 2 people; 2 photos added, 0 already there, 1 skipped.\n")
    assert "bad.png is not an image" in stderr
    assert "0 photos added, 2 already there" in run_cli("enroll", people)[1]


def test_export_imports_into_new_data_directory(run_cli, people, tmp_path, monkeypatch):
    run_cli("enroll", people, "--features", "classic")
    assert run_cli("export", tmp_path / "backup.zip")[0] == 0
    monkeypatch.setenv("NEARKIN_DATA_DIR", str(tmp_path / "new"))
    assert run_cli("import", people / "Ada/1.png")[0] == 1
    assert run_cli("import", tmp_path / "backup.zip")[0] == 0
    assert json.loads(run_cli("face", people / "Bo/a", "--json")[1])[0]["identity"] == "Bo"


def test_generated_key_is_stable_and_configured_key_wins(run_cli, monkeypatch):
    assert run_cli("key") == run_cli("key")
    assert len(run_cli("key")[1]) > 32
    monkeypatch.setenv("NEARKIN_API_KEY", "sesame")
    assert run_cli("key")[1] == "sesame\n"


def test_unknown_setting_is_rejected_with_suggestion(run_cli, monkeypatch):
    injected = {
        "SERVICE_HOST": "10.0.0.1",
        "SERVICE_PORT_HTTP": "80",
        "PORT": "tcp://10.0.0.1:80",
        "PORT_80_TCP_ADDR": "x",
    }
    for name, value in (injected | {"DB_SERVICE_HOST": "x", "NAME": "/app/nearkin"}).items():
        monkeypatch.setenv(f"NEARKIN_{name}", value)
    assert run_cli("key")[0] == 0
    monkeypatch.setenv("NEARKIN_APIKEY", "sesame")
    assert run_cli("serve") == (
        1,
        "",
        "nearkin: NEARKIN_APIKEY is not a setting. Did you mean NEARKIN_API_KEY?\n",
    )
    monkeypatch.delenv("NEARKIN_APIKEY")
    monkeypatch.setenv("NEARKIN_PORT", "9000")
    assert "NEARKIN_PORT is not a setting" in run_cli("serve")[2]


def test_train_requires_output_directory(run_cli, people, capsys):
    with pytest.raises(SystemExit):
        run_cli("train", "faces", people)
    assert "--out" in capsys.readouterr().err


def test_invalid_setting_error_names_variable(run_cli, monkeypatch):
    monkeypatch.setenv("NEARKIN_MAX_FILES", "plenty")
    status, _, stderr = run_cli("key")
    assert (status, stderr.split(":")[1]) == (1, " NEARKIN_MAX_FILES")


@pytest.mark.parametrize("corrupt_file", [lambda path: path.unlink(), lambda path: path.write_bytes(b"x")])
def test_missing_or_corrupt_model_stops_serve(run_cli, tmp_path, monkeypatch, corrupt_file):
    models = shutil.copytree(Settings().models_dir, tmp_path / "models")
    corrupt_file(model_path := min(models.glob("*.joblib")))
    monkeypatch.setenv("NEARKIN_MODELS_DIR", str(models))
    status, _, stderr = run_cli("serve")
    assert status == 1
    assert str(model_path) in stderr
    assert "nearkin train" in stderr


def test_enroll_rerun_keeps_renamed_person(run_cli, library, tmp_path, sample):
    (directory := tmp_path / "flat").mkdir()
    (directory / "Ada Lovelace.png").write_bytes(sample("face"))
    run_cli("enroll", directory, "--features", "classic")
    library.rename("Ada Lovelace", "Ada King")
    assert "are enrolled as Ada King" in run_cli("enroll", directory)[2]
    assert [person.name for person in library.people()] == ["Ada King"]
    assert "has no doubles" in run_cli("audit")[1]


def test_face_command_lists_every_face(run_cli, data, weights, monkeypatch):
    monkeypatch.setenv("NEARKIN_WEIGHTS_DIR", str(weights))
    run_cli("enroll", data / "faces/demo/strangers")
    rows = run_cli("face", data / "faces/groups/2008_002506.jpg")[1].splitlines()[1:]
    assert [row.split()[1] for row in rows] == ["1", "2", "3"]


def test_number_command_prints_transcription(run_cli):
    assert "12.50" in run_cli("number", BUNDLED_DIRECTORY / "samples/number.png")[1].split()
    assert (
        "unexpected"
        in run_cli("number", BUNDLED_DIRECTORY / "samples/number.png", "--max", 9, "--decimal", ".")[
            1
        ].split()
    )


def test_page_command_writes_output_despite_unreadable_file(run_cli, tmp_path):
    sheet, output_path = BUNDLED_DIRECTORY / "samples/sheet.jpg", tmp_path / "out.csv"
    status, _, stderr = run_cli(
        "page", sheet, BUNDLED_DIRECTORY / "LICENSE", "--out", output_path, "--draw", tmp_path / "drawn"
    )
    assert (status, "LICENSE is not an image" in stderr) == (1, True)
    assert output_path.read_text().splitlines()[3].split(",")[1:4] == ["'0938", "28", ""]
    assert [path.name for path in (tmp_path / "drawn").iterdir()] == ["001-sheet.jpg"]
    assert run_cli("page", sheet, "--out", tmp_path / "out.doc")[0] == 1
