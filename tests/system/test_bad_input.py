import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks import mutations
from nearkin.imaging.png import encode_png
from tests.api.helpers import parse_problem
from tests.support.servers import run_nearkin


def test_mutated_images_cause_no_server_error(server):
    with server.client() as client:
        statuses, _ = mutations.send_mutations(client, 400)
    assert {200, 422} <= set(statuses) <= {200, 413, 415, 422}


@pytest.mark.parametrize("shape", [(1, 1), (1, 60_000), (60_000, 1), (3, 5000), (900, 900)])
def test_noise_image_of_any_shape_is_rejected(server, shape):
    data = encode_png(np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8))
    with server.client() as client:
        assert client.post("/predict/digit", content=data).json()["digit"] is None
        number = client.post("/predict/number", content=data)
        assert (
            number.json()["number"] is None
            if number.is_success
            else parse_problem(number) == (422, "too_many_digits")
        )
        assert client.post("/predict/face", content=data).json()["identity"] is None


def test_responses_conform_to_openapi_schema(weights, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with run_nearkin(weights_dir=weights) as server:
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
        options = [
            "--checks",
            checks,
            "--seed",
            "0",
            "--max-examples",
            "15",
            "--phases",
            "examples,coverage,fuzzing",
        ]
        result = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
