import asyncio
import hashlib
import json

import httpx
from fastapi.testclient import TestClient

from nearkin.api.app import create_app
from nearkin.api.transport.log import FLUSH_INTERVAL_SECONDS
from nearkin.settings import Settings
from tests.api.helpers import enroll_photos, parse_problem
from tests.support.polling import wait_until


def test_status_lists_model_sizes_and_checksums(client):
    response = client.get("/status").json()
    assert response["status"] == "ok"
    assert len(response["models"]) >= 2
    for model in response["models"]:
        data = (Settings().models_dir / model["name"]).read_bytes()
        assert (model["size"], model["sha256"]) == (len(data), hashlib.sha256(data).hexdigest())


def test_status_returns_503_before_startup():
    assert parse_problem(TestClient(create_app()).get("/status")) == (503, "not_ready")


def test_log_has_request_ids_and_no_names_or_keys(start_app, sample, capsys):
    client = start_app(api_key="sesame", log_format="json")
    client.headers["X-API-Key"] = "sesame"
    enroll_photos(client, "Lovelace", sample("face"), gallery="family")
    client.post("/predict/face?gallery=family", files={"file": ("Lovelace.png", b"words")})
    client.get("/Lovelace")
    response = client.delete("/galleries/family/people/Lovelace")
    client.portal.call(asyncio.sleep, 2 * FLUSH_INTERVAL_SECONDS)
    log = capsys.readouterr().err
    last = json.loads(log.splitlines()[-1])
    assert last["request_id"] == response.headers["x-request-id"]
    assert (last["message"], last["status"]) == ("DELETE /galleries/{gallery}/people/{name}", 204)
    assert not [word for word in ("Lovelace", "family", "sesame") if word in log]


def test_digits_and_demo_work_with_corrupt_database(start_app, sample, tmp_path):
    (tmp_path / "data").mkdir()
    (database_path := tmp_path / "data/nearkin.db").write_bytes(b"not a database" * 100)
    client = start_app()
    response = client.get("/galleries")
    assert (parse_problem(response), response.headers["retry-after"]) == ((503, "database_damaged"), "1")
    assert client.post("/predict/digit", content=sample("digit")).json()["digit"] == 7
    assert client.post("/predict/face?gallery=demo", content=sample("face")).json()["identity"]
    database_path.write_bytes(b"")
    wait_until(lambda: client.get("/galleries").status_code == 200)


def test_openapi_has_file_part_and_example_for_each_prediction_route(client):
    document = client.get("/openapi.json").json()
    for path in (path for path in document["paths"] if path.startswith("/predict")):
        operation = document["paths"][path]["post"]
        assert "file" in operation["requestBody"]["content"]["multipart/form-data"]["schema"]["properties"]
        name = operation["responses"]["200"]["content"]["application/json"]["schema"]["$ref"].split("/")[-1]
        schema = document["components"]["schemas"][name]
        assert set(schema["examples"][0]) == set(schema["properties"])


def test_small_digits_beyond_queue_capacity_return_503(start_app, sample):
    client = start_app(threads=1, max_queue=1)

    async def post_concurrently():
        async with httpx.AsyncClient(
            transport=httpx.ASGITransport(client.app), base_url="http://x"
        ) as async_client:
            return await asyncio.gather(
                *(async_client.post("/predict/digit", content=sample("digit")) for _ in range(6))
            )

    responses = client.portal.call(post_concurrently)
    assert [response.json()["digit"] for response in responses[:4]] == [7] * 4
    assert [parse_problem(response) for response in responses[4:]] == [(503, "overloaded")] * 2
