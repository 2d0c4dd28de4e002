import signal
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from nearkin.errors import Conflict
from nearkin.store import Store
from nearkin.store.backups.export import export_backup
from nearkin.store.backups.index import Counts
from nearkin.store.backups.restore import restore_backup
from tests.support.errors import raises_code
from tests.support.store_records import make_face, make_tile


def restore_into(store, path):
    return restore_backup(store, path, validate_gallery=lambda *_: None)


@pytest.fixture
def backup(tmp_path):
    with closing(Store(tmp_path / "source")) as source:
        source.galleries.add_faces("a", "photo", [make_face("../Ada", 1), make_face("李", 2)])
        source.galleries.create_gallery("b", "classic")
        source.digit_examples.add_examples(7, [make_tile(0)], max_count=9)
        assert export_backup(source, tmp_path / "backup.zip") == Counts(2, 2, 1)
    return tmp_path / "backup.zip"


def test_restore_is_complete_and_idempotent(store, backup):
    assert backup.stat().st_mode & 0o077 == 0
    assert restore_into(store, backup) == Counts(2, 2, 1)
    assert restore_into(store, backup) == Counts(2, 0, 0)
    rows = store.galleries.load_faces(store.galleries.get_state("a").uid)
    assert rows.names == ["../Ada", "李"]
    np.testing.assert_array_equal(rows.features[1], make_face("李", 2).features)
    assert store.galleries.load_crop("a", rows.ids[0]) == make_face("../Ada", 1).crop
    assert store.galleries.get_state("b").feature_type == "classic"
    np.testing.assert_array_equal(
        store.digit_examples.load_tile(store.digit_examples.list_examples()[0].id), make_tile(0)
    )
    assert export_backup(store, backup) == Counts(2, 2, 1)


@pytest.mark.parametrize("offset", [100, 9000, 12500, -30, None])
def test_corrupt_archive_changes_nothing(store, backup, offset):
    data = bytearray(backup.read_bytes())
    if offset is None:
        del data[len(data) // 2 :]
    else:
        data[offset] ^= 0xFF
    backup.write_bytes(data)
    with raises_code("damaged_archive"):
        restore_into(store, backup)
    assert store.galleries.list_summaries() == []
    assert store.digit_examples.list_examples() == []


def test_feature_type_conflict_rolls_back_restore(store, backup):
    store.galleries.create_gallery("b", "photo")
    with pytest.raises(Conflict):
        restore_into(store, backup)
    assert store.galleries.get_state("a") is None


def test_restore_keeps_corrected_label(store, backup):
    store.digit_examples.add_examples(1, [make_tile(0)], max_count=9)
    restore_into(store, backup)
    assert [example.label for example in store.digit_examples.list_examples()] == [1]


def test_export_of_empty_database_fails_and_writes_nothing(store, backup):
    before = backup.read_bytes()
    for _ in ("no database", "an empty one"):
        with raises_code("nothing_to_export"):
            export_backup(store, backup)
        with raises_code("nothing_to_export"):
            export_backup(store, backup.with_name("new.zip"))
        store.galleries.create_gallery("g", "photo")
    assert not backup.with_name("new.zip").exists()
    assert backup.read_bytes() == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs files without a name")
def test_killed_export_leaves_no_file(backup, tmp_path):
    code = f"""
import os, zipfile, nearkin
zipfile.ZipFile.close = lambda archive: (archive.fp.flush(), os.kill(os.getpid(), 9))
nearkin.open({str(tmp_path / "source")!r}).export({str(backup)!r})
"""
    before = backup.read_bytes(), sorted(tmp_path.iterdir())
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGKILL
    assert (backup.read_bytes(), sorted(tmp_path.iterdir())) == before


@pytest.mark.parametrize("fraction", [0.3, 0.5, 0.7, 0.99])
def test_export_recovers_rows_outside_corrupt_page(backup, tmp_path, fraction):
    new_faces = [make_face(f"p{seed}", seed) for seed in range(60)]
    with closing(Store(tmp_path / "corrupt")) as corrupt:
        corrupt.galleries.add_faces("g", "photo", new_faces)
    with (path := tmp_path / "corrupt/nearkin.db").open("r+b") as file:
        file.seek(int(fraction * path.stat().st_size) // 4096 * 4096)
        file.write(b"\xff" * 4096)
    before = backup.read_bytes()
    with closing(Store(tmp_path / "corrupt")) as corrupt, raises_code("database_damaged"):
        export_backup(corrupt, backup)
    assert backup.read_bytes() == before
    with closing(Store(tmp_path / "new")) as new:
        assert 55 <= restore_into(new, tmp_path / "backup-rescued.zip").faces < 60
        for person in new.galleries.list_people("g"):
            assert new.galleries.load_crop("g", *person.faces) == new_faces[int(person.name[1:])].crop


@pytest.mark.parametrize("filename", ["nearkin.db", "nearkin.db-wal", "api-key", "../link.zip"])
def test_export_does_not_replace_data_files(backup, tmp_path, filename):
    (tmp_path / "link.zip").symlink_to(tmp_path / "source/nearkin.db")
    with closing(Store(tmp_path / "source")) as source:
        with raises_code("invalid_parameter"):
            export_backup(source, tmp_path / "source" / filename)
        assert len(source.galleries.list_people("a")) == 2


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ([("rename_person", "Ada", "Eve")], {"Eve": 3, "Bo": 2}),
        ([("rename_person", "Ada", "Eve"), ("erase_face", 1), ("erase_face", 2)], {"Eve": 3, "Bo": 2}),
        ([("rename_person", "Ada", "Bo"), ("erase_face", 1)], {"Bo": 5}),
        ([("move_face", 1, "Bo")], {"Ada": 2, "Bo": 3}),
        ([("move_face", 1, "Bo"), ("erase_person", "Ada")], {"Ada": 2, "Bo": 3}),
    ],
    ids=["renamed", "renamed and trimmed", "merged", "photo moved", "photo moved and person erased"],
)
def test_restore_does_not_duplicate_renamed_person(store, tmp_path, changes, expected):
    names = ["Ada"] * 3 + ["Bo"] * 2
    store.galleries.add_faces("g", "photo", [make_face(name, seed) for seed, name in enumerate(names)])
    export_backup(store, tmp_path / "backup.zip")
    for method, *arguments in changes:
        getattr(store.galleries, method)(
            "g", *arguments, **({"merge": True} if method == "rename_person" else {})
        )
    restore_into(store, tmp_path / "backup.zip")
    assert {person.name: len(person.faces) for person in store.galleries.list_people("g")} == expected


def test_restore_keeps_one_crop_under_two_names(store, tmp_path):
    with closing(Store(tmp_path / "twins")) as source:
        source.galleries.add_faces("g", "photo", [make_face("Ada", 1), make_face("Bo", 1)])
        export_backup(source, tmp_path / "backup.zip")
    assert restore_into(store, tmp_path / "backup.zip").faces == 2
