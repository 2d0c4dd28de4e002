"""/predict/digit gives the same responses with and without DigitFastPathMiddleware."""

import asyncio
import io
import threading

import httpx
import pytest
from fastapi import Depends
from fastapi.testclient import TestClient
from PIL import Image

from nearkin.api.app import create_app
from nearkin.api.routes import digits
from nearkin.store.digit_examples import DigitExampleRepository
from tests.support.images import encode_image


async def do_nothing():
    """Any application dependency disables the fast path."""


def test_fast_path_matches_route(client, sample):
    digit = sample("digit")
    photo = encode_image(Image.open(io.BytesIO(digit)).convert("RGB").resize((900, 900)), "JPEG")
    queries = ["", "k=3&tile=true", "model=classic", "k=0", "k=text", "kk=1", "k=1&k=2", "k=%ff"]
    bodies = [
        {"content": digit},
        {"files": {"file": photo}},
        {"content": b"text"},
        {"content": digit[:100]},
        {"files": {"file": digit}, "data": {"k": "3"}},
        {},
    ]

    def collect_responses(client):
        responses = [client.post(f"/predict/digit?{query}", **body) for query in queries for body in bodies]
        for response in responses:
            del response.headers["x-request-id"]
        return [(response.status_code, dict(response.headers), response.json()) for response in responses]

    with TestClient(create_app(dependencies=[Depends(do_nothing)])) as route_client:
        assert collect_responses(client) == collect_responses(route_client)


def test_fast_path_skips_route_and_is_counted_under_its_template(client, sample, monkeypatch):
    monkeypatch.setattr(digits, "ResultResponse", None)  # the route would now fail
    assert client.post("/predict/digit", content=sample("digit")).json()["digit"] == 7
    assert (
        'nearkin_requests_total{method="POST",route="/predict/digit",status="200"} 1'
        in client.get("/metrics").text
    )


@pytest.mark.parametrize("request_count", [8, 100])
def test_batched_requests_get_their_own_results(client, sample, request_count):
    uploads = [sample("digit"), b"\x89PNG\r\n\x1a\n", sample("face"), sample("digit")[:100]]
    requests = [(f"/predict/digit?k={1 + index // 40}", uploads[index % 4]) for index in range(request_count)]

    async def post_concurrently():
        async with httpx.AsyncClient(
            transport=httpx.ASGITransport(client.app), base_url="http://app"
        ) as async_client:
            return await asyncio.gather(
                *(async_client.post(url, content=content) for url, content in requests)
            )

    expected = [client.post(url, content=content).json() for url, content in requests]
    assert [response.json() for response in client.portal.call(post_concurrently)] == expected


def test_small_digits_never_query_database_on_event_loop(client, sample, monkeypatch):
    get_revisions, query_threads = DigitExampleRepository.get_revisions, []

    def record_thread(repository):
        query_threads.append(threading.current_thread())
        return get_revisions(repository)

    monkeypatch.setattr(DigitExampleRepository, "get_revisions", record_thread)
    while len(query_threads) < 5:
        client.post("/predict/digit", content=sample("digit")).raise_for_status()
    assert client.portal.call(threading.current_thread) not in query_threads
