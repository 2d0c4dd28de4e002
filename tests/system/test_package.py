"""The wheel, and a client generated from the OpenAPI document."""

import importlib
import io
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.servers import ROOT


def test_wheel_contains_one_typed_package_with_models(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name.split("/")[0] for name in wheel.namelist() if "dist-info" not in name} == {"nearkin"}
        wheel.extractall(tmp_path)
    assert (tmp_path / "nearkin/py.typed").exists()
    code = "import nearkin; print(nearkin.__file__, nearkin.read_number('nearkin/bundled/samples/number.png').value)"
    output = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout
    assert output == f"{tmp_path / 'nearkin/__init__.py'} 12.5\n"


def test_import_loads_no_heavy_dependency():
    code = "import sys, nearkin; print({'numpy', 'cv2', 'pydantic', 'PIL'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_generated_client_covers_every_route(server, tmp_path, monkeypatch, sample):
    with server.client() as client:
        (tmp_path / "openapi.json").write_bytes((document := client.get("/openapi.json")).content)
    (tmp_path / "config.yml").write_text(
        "post_hooks: []\ncontent_type_overrides: {image/png: application/octet-stream}"
    )
    options = "generate --path openapi.json --config config.yml --meta none --output-path generated --fail-on-warning"
    subprocess.run(
        [Path(sys.executable).with_name("openapi-python-client"), *options.split()], cwd=tmp_path, check=True
    )
    routes = {
        operation["operationId"] for path in document.json()["paths"].values() for operation in path.values()
    }
    assert {path.stem for path in tmp_path.glob("generated/api/*/*.py")} - {"__init__"} == routes
    monkeypatch.syspath_prepend(tmp_path)
    generated, types, route = map(
        importlib.import_module, ("generated", "generated.types", "generated.api.digits.read_digit")
    )
    with generated.Client(server.url, httpx_args={"trust_env": False}) as client:
        assert route.sync(client=client, body=types.File(io.BytesIO(sample("digit")))).digit == 7
