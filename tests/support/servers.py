"""Real servers on loopback, for benchmarks and tests."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

ROOT = Path(__file__).resolve().parents[2]
API_KEY = "test-key"
STARTUP_TIMEOUT_SECONDS = 300
SHUTDOWN_TIMEOUT_SECONDS = 40


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int
    log: Path
    startup_seconds: float
    api_key: str | None

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def client(self) -> httpx.Client:
        """Create an HTTP client that sends the server's API key."""
        headers = {"X-API-Key": self.api_key} if self.api_key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def get_cpu_seconds(self) -> float:
        """Return the user and system CPU time of the main process."""
        cpu_times = psutil.Process(self.process.pid).cpu_times()
        return cpu_times.user + cpu_times.system

    def get_resident_megabytes(self) -> float:
        """Return the resident memory of the main process."""
        return float(psutil.Process(self.process.pid).memory_info().rss / 1e6)


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def build_environment(**settings: object) -> dict[str, str]:
    """Return this process's environment with only the given NEARKIN_* settings, so that no real data is used."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NEARKIN_")}
    return inherited | {
        f"NEARKIN_{name.upper()}": str(value) for name, value in settings.items() if value is not None
    }


@contextmanager
def run_server(command: Sequence[str], env: Mapping[str, str]) -> Iterator[Server]:
    """Run `command --port N` until its /status answers, and stop it afterwards."""
    port = find_free_port()
    with tempfile.NamedTemporaryFile() as log:
        start_time = time.perf_counter()
        process = subprocess.Popen([*command, "--port", str(port)], env=env, cwd=ROOT, stdout=log, stderr=log)
        try:
            with httpx.Client(trust_env=False) as client:
                while not _is_ready(client, port):
                    if (
                        process.poll() is not None
                        or time.perf_counter() - start_time > STARTUP_TIMEOUT_SECONDS
                    ):
                        raise RuntimeError(f"The server did not start:\n{Path(log.name).read_text()}")
                    time.sleep(0.02)
            yield Server(
                process, port, Path(log.name), time.perf_counter() - start_time, env.get("NEARKIN_API_KEY")
            )
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(SHUTDOWN_TIMEOUT_SECONDS)
            process.kill()
            process.wait()


@contextmanager
def run_nearkin(*, workers: int = 1, prefix: Sequence[str] = (), **settings: object) -> Iterator[Server]:
    """Run `nearkin serve`, by default with an empty data directory and API_KEY."""
    with tempfile.TemporaryDirectory() as directory:
        command = [*prefix, sys.executable, "-m", "nearkin", "serve", "--workers", str(workers)]
        with run_server(
            command, build_environment(**{"data_dir": directory, "api_key": API_KEY} | settings)
        ) as server:
            yield server


@contextmanager
def run_with_lfw_gallery(
    data_directory: Path, weights_directory: Path, *, workers: int = 1, prefix: Sequence[str] = ()
) -> Iterator[Server]:
    """Run nearkin with the 200 LFW people in `default`."""
    with tempfile.TemporaryDirectory() as directory:
        command = [
            sys.executable,
            "-m",
            "nearkin",
            "enroll",
            "--pick",
            "main",
            str(data_directory / "faces/lfw/enrol"),
        ]
        subprocess.run(
            command,
            env=build_environment(data_dir=directory, weights_dir=weights_directory),
            check=True,
            capture_output=True,
        )
        with run_nearkin(
            workers=workers, prefix=prefix, data_dir=directory, weights_dir=weights_directory
        ) as server:
            yield server


def _is_ready(client: httpx.Client, port: int) -> bool:
    try:
        return client.get(f"http://127.0.0.1:{port}/status").status_code == 200
    except httpx.TransportError:
        return False
