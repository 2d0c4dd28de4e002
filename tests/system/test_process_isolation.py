"""The side effects of a fresh process on its host, and its tolerance of a broken JIT cache."""

import os
import subprocess
import sys

from tests.support.servers import ROOT


def run_python(code, **env):
    env = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_"))} | env
    return subprocess.run(
        [sys.executable, "-B", "-c", code], env=env, cwd=ROOT, capture_output=True, text=True
    )


def test_onnx_runtime_writes_no_telemetry(tmp_path):
    code = """
from nearkin.faces.networks.sface import QuantizedMatMul
import numpy as np
print(QuantizedMatMul(np.ones((1, 2), np.float32))(np.ones((1, 2), np.uint8)).round().item())
"""
    assert run_python(code, HOME=str(tmp_path), CI="").stdout == "2.0\n"
    assert not list(tmp_path.rglob(".onnxruntime"))


def test_truncated_jit_cache_file_is_rebuilt(tmp_path):
    code = (
        "import numpy as np; from nearkin.core.neighbors import find_nearest; "
        "print(find_nearest(np.eye(3), np.eye(3)[2:], 1)[0].item())"
    )
    run_python(code, NUMBA_CACHE_DIR=str(tmp_path))
    for pattern in ("*.nbc", "*.nbi"):
        next(tmp_path.rglob(pattern)).write_bytes(b"")
        assert [run_python(code, NUMBA_CACHE_DIR=str(tmp_path)).stdout for _ in range(2)] == ["2\n"] * 2
        assert next(tmp_path.rglob(pattern)).read_bytes()


def test_library_changes_no_global_state(tmp_path):
    code = f"""
import os, sys, warnings
import nearkin
assert "numpy" not in sys.modules
import cv2, numba, pillow_heif, sqlalchemy, threadpoolctl
from PIL import Image
Image.init()

def get_global_state():
    threads = {{entry["num_threads"] for entry in threadpoolctl.threadpool_info() if "numpy" in entry["filepath"]}}
    pillow_filters = [entry for entry in warnings.filters if "PIL" in str(entry)]
    return dict(os.environ), threads, cv2.getNumThreads(), Image.MAX_IMAGE_PIXELS, set(Image.OPEN), pillow_filters

before = get_global_state()
nearkin.read_number("samples/number.png")
with nearkin.open({str(tmp_path / "data")!r}) as client:
    client.enroll("Ada", "samples/face.png", create="classic")
    print(client.identify("samples/face.png").identity, get_global_state() == before)
"""
    assert run_python(code, OPENBLAS_NUM_THREADS="2").stdout == "Ada True\n"


def test_kernels_compile_with_unwritable_jit_cache(tmp_path):
    code = """
import resource
import numpy as np
from nearkin.core.neighbors import find_nearest
resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
print(find_nearest(np.eye(3), np.eye(3)[2:], 1)[0].item())
"""
    assert run_python(code, NUMBA_CACHE_DIR=str(tmp_path)).stdout == "2\n"
