import os
import stat
import subprocess
import sys

import pytest

from nearkin.runtime.atomic_file import open_atomically, write_atomically


@pytest.fixture(params=["unnamed", "named"])
def path(request, tmp_path, monkeypatch):
    """An existing file, on a system with or without O_TMPFILE."""
    if request.param == "named":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    (tmp_path / "out.csv").write_bytes(b"previous")
    return tmp_path / "out.csv"


def test_failed_write_keeps_previous_file(path):
    def write_then_fail():
        with open_atomically(path) as file:
            file.write(b"partial")
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        write_then_fail()
    assert (path.read_bytes(), list(path.parent.iterdir())) == (b"previous", [path])


def test_replacement_keeps_permissions_and_symbolic_link(path):
    path.chmod(0o640)
    (link := path.with_name("link.csv")).symlink_to(path)
    write_atomically(link, "née")
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode), link.is_symlink()) == (
        "née".encode(),
        0o640,
        True,
    )


def test_error_names_requested_path(path):
    with pytest.raises(FileNotFoundError) as raised:
        write_atomically(path.parent / "absent/out.csv", b"")
    assert raised.value.filename == str(path.parent / "absent/out.csv")


def test_file_size_limit_keeps_previous_file(tmp_path):
    (path := tmp_path / "out.xlsx").write_bytes(b"previous")
    script = (
        "import resource, sys; from nearkin.runtime.atomic_file import write_atomically;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)); write_atomically(sys.argv[1], bytes(100_000))"
    )
    assert subprocess.run([sys.executable, "-c", script, path], capture_output=True).returncode == 1
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"previous", [path])
