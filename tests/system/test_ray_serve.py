"""deploy/ray-serve.yaml serves the API.

Ray may report usage and probe cloud metadata addresses as it starts. So usage statistics are off, and both Ray and
the HTTP client, which is this file run as a script, run in a network namespace that has only a loopback interface.
"""

import importlib.util
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.support.polling import wait_until
from tests.support.servers import API_KEY, ROOT, build_environment

# The PID namespace ends all of Ray's processes when the client exits.
ISOLATION_PREFIX = [
    *("unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"),
    *("sh", "-c", 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', "sh"),
]
STARTUP_TIMEOUT_SECONDS = 300


def test_ray_serve_answers_predictions_and_enforces_key(tmp_path):
    if not importlib.util.find_spec("ray"):
        pytest.skip("needs the `ray` extra")
    if (
        not shutil.which("unshare")
        or subprocess.run([*ISOLATION_PREFIX, "true"], capture_output=True).returncode
    ):
        pytest.skip("needs `unshare`, `ip` and permission to create a loopback-only network namespace")
    settings = build_environment(
        data_dir=tmp_path / "data", weights_dir=tmp_path / "no-weights", api_key=API_KEY
    )
    # Ray's Unix socket paths would exceed their length limit under tmp_path.
    with tempfile.TemporaryDirectory() as ray_directory:
        env = {name: value for name, value in settings.items() if not name.startswith("RAY_")} | {
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any OS, this makes the node's address loopback
            "RAY_TMPDIR": ray_directory,
            "HOME": ray_directory,  # Ray saves a cluster token under it
        }
        command = [*ISOLATION_PREFIX, sys.executable, "-m", "tests.system.test_ray_serve"]
        result = subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-5000:]
    assert json.loads(result.stdout) == {
        "digit": 7,
        "number": "12.50",
        "without_key": "key_required",
        "enrollment_status": 201,
        "identities": ["Ada"] * 4,
    }


def query_ray_serve():
    """Start Ray Serve in the current network namespace, and return a summary of its responses."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"
    command = [Path(sys.executable).with_name("serve"), "run", "deploy/ray-serve.yaml"]
    process = subprocess.Popen(command, stdout=sys.stderr)
    client = httpx.Client(
        base_url="http://127.0.0.1:8000", headers={"X-API-Key": API_KEY}, timeout=60, trust_env=False
    )

    def is_ready():
        assert process.poll() is None, "`serve run` exited"
        with suppress(httpx.TransportError):
            return client.get("/status").is_success

    def post_sample(url, name, **options):
        return client.post(url, files={"file": (ROOT / f"samples/{name}.png").read_bytes()}, **options)

    wait_until(is_ready, STARTUP_TIMEOUT_SECONDS)
    enrollment = post_sample("/galleries/staff/faces?create=classic", "face", data={"name": "Ada"})
    return {
        "digit": post_sample("/predict/digit", "digit").json()["digit"],
        "number": post_sample("/predict/number", "number").json()["number"],
        "without_key": client.get("/galleries", headers={"X-API-Key": ""}).json()["code"],
        "enrollment_status": enrollment.status_code,
        "identities": [
            post_sample("/predict/face?gallery=staff", "face").json()["identity"] for _ in range(4)
        ],
    }


if __name__ == "__main__":
    print(json.dumps(query_ray_serve()))
