"""Side-by-side measurement of nearkin and a peer: one worker each on one core, loaded by wrk from another."""

import re
import statistics
import subprocess
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

from benchmarks.inputs import LabeledFiles
from benchmarks.load import CONTENT_TYPE, encode_multipart, pin_to_cores, run_wrk
from nearkin.evaluation.numbers import normalize_number
from tests.support.servers import ROOT, Server, build_environment, run_server

SERVER_CORE, LOAD_CORE = 0, 1
COLUMNS = (
    "Work",
    "Peer",
    "nearkin, per second",
    "Peer, per second",
    "Ratio",
    "Ceiling, per second",
    "nearkin, CPU µs",
    "Peer, CPU µs",
    "CPU ratio",
    "nearkin, correct",
    "Peer, correct",
)


@dataclass(frozen=True)
class Measurement:
    """Images per second, the server's CPU seconds per image, and the fraction of correct answers."""

    rate: float
    cpu_seconds: float
    accuracy: float


@dataclass(frozen=True)
class Workload:
    name: str
    path: str
    files: LabeledFiles
    connections: int = 4
    batch_size: int = 1

    def encode_bodies(self) -> list[bytes]:
        batches = batched((content for _, content in self.files), self.batch_size, strict=True)
        return [encode_multipart(batch) for batch in batches]


@dataclass(frozen=True)
class Benchmark:
    data_directory: Path
    weights_directory: Path
    environments_directory: Path
    scratch_directory: Path
    round_seconds: int
    round_count: int
    row_pattern: str

    def get_peer_python(self, environment_name: str) -> str:
        """Return the interpreter of a peer's virtual environment, creating the environment on first use."""
        directory = self.environments_directory / environment_name
        python = directory / "bin/python"
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", directory], check=True)
            requirements = ROOT / f"benchmarks/peers/{environment_name}.txt"
            subprocess.run([python, "-m", "pip", "install", "-qr", requirements], check=True)
        return str(python)

    def build_peer_environment(self, search_backend: str = "") -> dict[str, str]:
        return build_environment() | {
            "PEER_DATA": str(self.scratch_directory),
            "PEER_SEARCH": search_backend,
            "PEER_GALLERY": str(self.data_directory / "faces/lfw/enrol"),
        }

    def run_peer(
        self, environment_name: str, module: str, search_backend: str = ""
    ) -> AbstractContextManager[Server]:
        uvicorn = ["-m", "uvicorn", f"benchmarks.peers.{module}:app", "--no-access-log"]
        command = [*pin_to_cores(SERVER_CORE), self.get_peer_python(environment_name), *uvicorn]
        return run_server(command, self.build_peer_environment(search_backend))

    def compare_servers(
        self, workload: Workload, nearkin: Server, peer: Server, peer_name: str, ceiling: Server | None = None
    ) -> None:
        """Print a row of medians over alternating rounds. `ceiling` returns a constant, and gets one round."""
        if not re.search(self.row_pattern, workload.name):
            return
        bodies = workload.encode_bodies()
        accuracies = [_measure_accuracy(server, workload, bodies) for server in (nearkin, peer)]
        rounds = [
            [self._run_round(server, workload, bodies) for server in (nearkin, peer)]
            for _ in range(self.round_count)
        ]
        measurements = [
            Measurement(
                statistics.median(rate for rate, _ in samples),
                statistics.median(cpu_seconds for _, cpu_seconds in samples),
                accuracy,
            )
            for samples, accuracy in zip(zip(*rounds, strict=True), accuracies, strict=True)
        ]
        ceiling_rate = self._run_round(ceiling, workload, bodies)[0] if ceiling else None
        print_row(workload.name, peer_name, measurements[0], measurements[1], ceiling_rate)

    def _run_round(self, server: Server, workload: Workload, bodies: Sequence[bytes]) -> tuple[float, float]:
        """Return the images per second and the server's CPU seconds per image."""
        start_cpu_seconds = server.get_cpu_seconds()
        result = run_wrk(
            server.url + workload.path,
            bodies,
            connections=workload.connections,
            seconds=self.round_seconds,
            prefix=pin_to_cores(LOAD_CORE),
        )
        cpu_seconds = server.get_cpu_seconds() - start_cpu_seconds
        if set(result.status_counts) != {"200"} or result.socket_error_count:
            raise RuntimeError(f"{workload.name}: {result}")
        _collect_answers(
            server, workload.path, bodies[:1]
        )  # waits for the requests that wrk left in the queue
        return result.rate * workload.batch_size, cpu_seconds / (result.success_count * workload.batch_size)


def print_header() -> None:
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|", flush=True)


def print_row(
    name: str, peer_name: str, nearkin: Measurement, peer: Measurement, ceiling_rate: float | None = None
) -> None:
    cells = [
        name,
        peer_name,
        _format_rate(nearkin.rate),
        _format_rate(peer.rate),
        f"{nearkin.rate / peer.rate:.2f}",
        _format_rate(ceiling_rate) if ceiling_rate else "",
        f"{nearkin.cpu_seconds * 1e6:,.0f}",
        f"{peer.cpu_seconds * 1e6:,.0f}",
        f"{peer.cpu_seconds / nearkin.cpu_seconds:.2f}",
        f"{nearkin.accuracy:.1%}",
        f"{peer.accuracy:.1%}",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)


def _format_rate(rate: float) -> str:
    return f"{rate:,.{(rate < 100) + (rate < 10)}f}"


def _collect_answers(server: Server, path: str, bodies: Sequence[bytes]) -> list[object]:
    answers = []
    with server.client() as client:
        for body in bodies:
            result = (
                client.post(path, content=body, headers={"Content-Type": CONTENT_TYPE})
                .raise_for_status()
                .json()
            )
            for entry in result.get("results", [result]):
                answers.append(next(entry[key] for key in ("digit", "number", "identity") if key in entry))
    return answers


def _measure_accuracy(server: Server, workload: Workload, bodies: Sequence[bytes]) -> float:
    """Return the fraction of correct answers. A rejection is correct only if the label is `none`."""
    pairs = zip(_collect_answers(server, workload.path, bodies), workload.files, strict=True)
    return statistics.mean(
        normalize_number(str(answer).lower()) == normalize_number(label) for answer, (label, _) in pairs
    )
