"""HTTP load generation with wrk."""

import json
import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tests.support.servers import API_KEY

BOUNDARY = "b1c2d3e4f5a6978877665544332211aa"
CONTENT_TYPE = f"multipart/form-data; boundary={BOUNDARY}"
WRK_SCRIPT_PATH = Path(__file__).with_name("requests.lua")


@dataclass(frozen=True)
class LoadResult:
    duration_seconds: float
    p50_ms: float
    p99_ms: float
    socket_error_count: int
    status_counts: dict[str, int]

    @property
    def success_count(self) -> int:
        return self.status_counts.get("200", 0) + self.status_counts.get("201", 0)

    @property
    def rate(self) -> float:
        """Successful requests per second."""
        return self.success_count / self.duration_seconds


def encode_multipart(files: Sequence[bytes]) -> bytes:
    """Build a body of CONTENT_TYPE with one `file` part for each of `files`."""
    part_header = (
        f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="upload"\r\n'
        "Content-Type: application/octet-stream\r\n\r\n"
    ).encode()
    return b"".join(part_header + content + b"\r\n" for content in files) + f"--{BOUNDARY}--\r\n".encode()


def pin_to_cores(*core_indices: int) -> list[str]:
    """Return a command prefix that sets the CPU affinity. The indices count this process's usable cores."""
    usable_cores = sorted(os.sched_getaffinity(0))
    return ["taskset", "-c", ",".join(str(usable_cores[index]) for index in core_indices)]


def run_wrk(
    url: str, bodies: Sequence[bytes], *, connections: int, seconds: int, prefix: Sequence[str] = ()
) -> LoadResult:
    """POST `bodies` round-robin in a closed loop: each connection sends a request as soon as it has a response."""
    with tempfile.TemporaryDirectory() as directory:
        for index, body in enumerate(bodies):
            Path(directory, str(index)).write_bytes(body)
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "-s", str(WRK_SCRIPT_PATH)]
        command = [*prefix, "wrk", *options, url, "--", directory, str(len(bodies)), CONTENT_TYPE, API_KEY]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    return LoadResult(**json.loads(output.splitlines()[-1]))
