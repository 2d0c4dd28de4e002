import json
import re
import shlex
import shutil
import subprocess

import pytest

from tests.support.servers import ROOT, run_nearkin

PREDICTION_TRANSCRIPT, ENROLLMENT_TRANSCRIPT = re.findall(
    r"```console\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL
)


def assert_subset(expected, actual):
    """Assert that `actual` contains everything in `expected`. Floats may differ slightly between CPUs."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_subset(value, actual[key])
    elif isinstance(expected, list):
        for pair in zip(expected, actual, strict=True):
            assert_subset(*pair)
    else:
        assert actual == (pytest.approx(expected, abs=0.01) if isinstance(expected, float) else expected)


def replay_transcript(transcript, server):
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    steps = re.findall(r"^\$ (.*)\n([^$]+)", transcript, re.MULTILINE)
    assert len(steps) >= 3
    for command, expected in steps:
        command = command.replace("$(nearkin key)", server.api_key)
        arguments = shlex.split(command.replace("localhost:8000", f"127.0.0.1:{server.port}"))
        response = subprocess.run([*arguments, "--noproxy", "*"], cwd=ROOT, capture_output=True, check=True)
        assert_subset(json.loads(expected.replace(", ...", "")), json.loads(response.stdout))


def test_readme_prediction_examples(server):
    replay_transcript(PREDICTION_TRANSCRIPT, server)


def test_readme_enrollment_examples(weights):
    with run_nearkin(weights_dir=weights) as server:
        replay_transcript(ENROLLMENT_TRANSCRIPT, server)
