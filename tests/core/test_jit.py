"""The kernel cache, observed through fresh processes."""

import os
import subprocess
import sys

import pytest

SOURCES = {
    "constants": "OFFSET = 1\n",
    "callee": "from nearkin.core.jit import jitable\n@jitable\ndef scale(value): return 10 * value\n",
    "caller": "from nearkin.core.jit import jit\nfrom callee import scale\nfrom constants import OFFSET\n"
    "@jit\ndef kernel(value): return scale(value) + OFFSET\n",
}


@pytest.fixture
def run_kernel(tmp_path):
    """Return a function that calls the kernel in a new process, and returns its result and cache hit count."""
    for name, source in SOURCES.items():
        (tmp_path / f"{name}.py").write_text(source)

    def run(setup=""):
        code = f"from caller import kernel\n{setup}\nprint(kernel(2), len(kernel.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        output = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, env=environment)
        return tuple(map(int, output.split()))

    return run


def test_cache_is_invalidated_by_callee_or_constant_in_another_file(run_kernel, tmp_path):
    assert [run_kernel(), run_kernel()] == [(21, 0), (21, 1)]
    (tmp_path / "callee.py").write_text(SOURCES["callee"].replace("10", "20"))
    assert run_kernel() == (41, 0)
    (tmp_path / "constants.py").write_text("OFFSET = 2\n")
    assert run_kernel() == (42, 0)


@pytest.mark.parametrize("pattern", ["*.nbc", "*.nbi"])
def test_corrupt_cache_file_is_replaced(run_kernel, tmp_path, pattern):
    run_kernel()
    next(tmp_path.rglob(pattern)).write_bytes(b"")
    assert [run_kernel(), run_kernel()] == [(21, 0), (21, 1)]


def test_kernel_runs_if_cache_cannot_be_written(run_kernel):
    assert run_kernel("import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))") == (21, 0)
