import re

import httpx
import pytest
from fastapi import Depends, HTTPException
from fastapi.testclient import TestClient

from nearkin.api.app import create_app
from tests.api.helpers import enroll_photos, parse_problem

PRIVATE_ROUTES = [
    "GET /galleries",
    "PUT /galleries/new",
    "DELETE /galleries/default",
    "POST /galleries/default/faces",
    "GET /galleries/default/people",
    "GET /galleries/absent/people",
    "DELETE /galleries/default/people/Ada",
    "DELETE /galleries/default/people?name=Ada",
    "GET /galleries/default/faces/1/image",
    "DELETE /galleries/default/faces/1",
    "POST /predict/face",
    "POST /predict/face?gallery=default",
    "PATCH /galleries/default/people/Ada",
    "POST /predict/faces",
    "POST /predict/face/batch",
    "POST /digits/examples",
    "GET /digits/examples",
    "GET /digits/examples/1000001/image",
    "DELETE /digits/examples/1000001",
    *(
        f"POST /v1/vision/face/{name}{suffix}"
        for name in ("recognize", "register", "list", "delete")
        for suffix in ("", "/")
    ),
]
PUBLIC_ROUTES = [
    "GET /",
    "GET /docs",
    "GET /status",
    "GET /metrics",
    "POST /predict/digit",
    "POST /predict/number",
    "POST /predict/face?gallery=demo",
    "GET /galleries/demo/people",
    "GET /digits/examples/0/image",
]


def test_private_routes_require_key_and_public_routes_do_not(start_app, sample):
    client = start_app(api_key="sesame")
    assert (
        enroll_photos(
            client, "Ada", sample("face"), gallery="default", headers={"X-API-Key": "sesame"}
        ).status_code
        == 201
    )

    del client.headers["X-API-Key"]

    def collect_statuses(routes, **options):
        return {
            route: client.request(
                *route.split(), content=sample("face") * ("POST" in route), **options
            ).status_code
            for route in routes
        }

    assert collect_statuses(PRIVATE_ROUTES) == dict.fromkeys(PRIVATE_ROUTES, 401)
    assert collect_statuses(PRIVATE_ROUTES, headers={"X-API-Key": "sesam"}) == dict.fromkeys(
        PRIVATE_ROUTES, 401
    )
    assert collect_statuses(PUBLIC_ROUTES) == dict.fromkeys(PUBLIC_ROUTES, 200)
    assert "Ada" not in client.get("/status").text + client.get("/metrics").text


def test_key_is_accepted_in_headers_and_deepstack_field_but_not_query(start_app):
    client = start_app(api_key="sésame")
    del client.headers["X-API-Key"]
    for header in ({"Authorization": "Bearer sésame".encode()}, {"X-API-Key": "sésame".encode()}):
        assert client.get("/galleries", headers=header).status_code == 200
    assert client.post("/v1/vision/face/list", data={"api_key": "sésame"}).status_code == 200
    assert parse_problem(client.post("/v1/vision/face/list", params={"api_key": "sésame"})) == (
        401,
        "key_required",
    )
    assert parse_problem(client.get("/galleries", headers={"Authorization": "Bearer other"})) == (
        401,
        "wrong_key",
    )


def test_generated_key_is_accepted(start_app, open_client):
    client = start_app(api_key=None)
    assert parse_problem(client.get("/galleries")) == (401, "wrong_key")
    assert client.get("/galleries", headers={"X-API-Key": open_client().key}).status_code == 200


@pytest.mark.parametrize("predict_key", [None, "kiosk"])
def test_predict_only_key_is_forbidden_on_other_routes(start_app, open_client, sample, predict_key):
    client = start_app(predict_key=predict_key)
    enroll_photos(client, "Ada", sample("face"), gallery="default")
    client.headers["X-API-Key"] = open_client(api_key="sesame", predict_key=predict_key).predict_key
    statuses = {
        route: client.request(*route.split(), content=sample("face") * ("POST" in route)).status_code
        for route in PRIVATE_ROUTES
    }
    assert statuses == {
        route: 200 if "predict" in route or "recognize" in route else 403 for route in PRIVATE_ROUTES
    }


def test_app_dependencies_run_on_every_route(sample):
    def reject_request():
        raise HTTPException(403)

    app = create_app(dependencies=[Depends(reject_request)])
    with TestClient(app) as client:
        routes = [
            (method, re.sub("{.*?}", "1", path))
            for path, item in app.openapi()["paths"].items()
            for method in item
        ]
        assert ("post", "/predict/digit") in routes
        assert {client.request(*route, content=sample("digit")).status_code for route in routes} == {403}


def test_cors_allows_only_configured_origins(start_app, sample):
    client = start_app(allowed_origins="https://app.example.test, https://other.example.test")

    def get_allowed_origin(origin):
        response = client.post("/predict/digit", content=sample("digit"), headers={"Origin": origin})
        return response.headers.get("access-control-allow-origin")

    assert get_allowed_origin("https://app.example.test") == "https://app.example.test"
    assert get_allowed_origin("https://example.test") is None


def test_authorization_fails_before_body_is_read(client, sample):
    enroll_photos(client, "Ada", sample("face"), gallery="default")
    read_request_lines = []

    async def send_unauthorized(request_line):
        async def stream_body():
            read_request_lines.append(request_line)
            yield b"body"

        async with httpx.AsyncClient(
            transport=httpx.ASGITransport(client.app), base_url="http://app"
        ) as async_client:
            return await async_client.request(*request_line.split(), content=stream_body())

    # DeepStack clients send the key in the body, so those routes must read it.
    request_lines = [line for line in PRIVATE_ROUTES if "/v1/vision/" not in line] + [
        "POST /predict/face?k=text"
    ]
    assert {client.portal.call(send_unauthorized, line).status_code for line in request_lines} == {401}
    assert read_request_lines == []


def test_every_gallery_and_example_route_requires_key(client):
    paths = client.get("/openapi.json").json()["paths"]
    del client.headers["X-API-Key"]
    statuses = {
        (method, path): client.request(method, re.sub("{.*?}", "1000001", path)).status_code
        for path, operations in paths.items()
        for method in operations
        if path.startswith(("/galleries", "/digits/examples"))
    }
    assert len(statuses) >= 16
    assert statuses == dict.fromkeys(statuses, 401)


def test_query_parameter_cannot_override_gallery_in_path(client, sample):
    enroll_photos(client, "Ada", sample("face"), gallery="staff")
    del client.headers["X-API-Key"]
    assert parse_problem(client.get("/galleries/staff/people?gallery=demo")) == (422, "unknown_parameter")
    response = client.post("/predict/face?gallery=staff&gallery=demo", content=sample("face"))
    assert parse_problem(response) == (422, "invalid_parameter")
