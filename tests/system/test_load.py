import json
import re
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import numpy as np

from benchmarks.load import CONTENT_TYPE, encode_multipart
from nearkin.imaging.png import encode_png
from tests.api.helpers import parse_problem
from tests.support.polling import wait_until
from tests.support.servers import run_nearkin


def start_request(server, path, body, sent_byte_count=None):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    headers = f"Host: localhost\r\nContent-Type: {CONTENT_TYPE}\r\nContent-Length: {len(body)}"
    connection.sendall(f"POST {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + body[:sent_byte_count])
    return connection


def read_metric(client, name):
    values = re.findall(rf"^{re.escape(name)}.* (\S+)$", client.get("/metrics").text, re.MULTILINE)
    return sum(map(float, values))


def build_slow_batch(count=100):
    noise = np.random.default_rng(0).integers(0, 2, (40, 40), dtype=np.uint8) * 255
    return encode_multipart([encode_png(noise.repeat(40, 0).repeat(40, 1))] * count)


def test_concurrent_requests_match_sequential_responses(server, sample):
    routes = ["digit", "digit?model=classic", "digit/batch", "number", "face", "faces"]
    jobs = [(route, name) for route in routes for name in ("digit", "number", "face", "stranger")]
    with server.client() as client, ThreadPoolExecutor(16) as pool:

        def post_request(job):
            return client.post(f"/predict/{job[0]}", content=sample(job[1])).raise_for_status().json()

        assert list(pool.map(post_request, jobs * 4)) == [post_request(job) for job in jobs] * 4


def test_full_queue_returns_503_and_disconnect_frees_slot(sample):
    with run_nearkin(threads=1, max_queue=1) as server, server.client() as client:
        body = build_slow_batch()
        with start_request(server, "/predict/digit/batch", body) as running:
            wait_until(lambda: read_metric(client, "nearkin_queue_depth") == 1)
            with start_request(server, "/predict/digit/batch", body):
                wait_until(lambda: read_metric(client, "nearkin_queue_depth") == 2)
                rejected_response = client.post("/predict/face", content=sample("face"))
                assert (parse_problem(rejected_response), rejected_response.headers["retry-after"]) == (
                    (503, "overloaded"),
                    "1",
                )
                assert client.get("/status").status_code == 200
            wait_until(lambda: "status=499" in server.log.read_text())
            wait_until(
                lambda: read_metric(client, "nearkin_queue_depth") == 1
            )  # the job stops at its next checkpoint
            assert client.post("/predict/face", content=sample("face")).status_code == 200
            assert running.recv(12) == b"HTTP/1.1 200"


def test_long_batch_is_preempted_and_cancelled_on_disconnect(sample):
    with run_nearkin(threads=1, max_files=4000, max_upload_bytes=10**9) as server, server.client() as client:
        with start_request(server, "/predict/digit/batch", build_slow_batch(1000)):
            wait_until(lambda: read_metric(client, "nearkin_queue_depth") == 1)
            assert client.post("/predict/face", content=sample("face")).status_code == 200
            assert "digit/batch" not in server.log.read_text()
        wait_until(lambda: read_metric(client, "nearkin_queue_depth") == 0)
        assert "digit/batch status=499" in server.log.read_text()


def test_stalled_upload_times_out_and_releases_buffer(sample):
    body = encode_multipart([sample("face") + bytes(150_000)])
    settings = {"upload_timeout": 2, "max_upload_bytes": 200_000, "max_buffered_bytes": 200_000}
    with run_nearkin(**settings) as server, server.client() as client:

        def post_large_upload():
            return client.post(
                "/predict/face", content=body, headers={"Content-Type": CONTENT_TYPE}
            ).status_code

        with start_request(server, "/predict/face", body, sent_byte_count=-10) as stalled:
            assert client.post("/predict/digit", content=sample("digit")).status_code == 200
            assert post_large_upload() == 503
            assert stalled.recv(12) == b"HTTP/1.1 408"
        assert post_large_upload() == 200


def test_client_that_sends_whole_body_first_receives_413(server):
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("POST", "/predict/digit", bytes(40 * 2**20), {"Connection": "close"})
        assert json.load(connection.getresponse())["code"] == "upload_too_large"


def test_sigterm_completes_in_flight_requests():
    with run_nearkin() as server, server.client() as client:
        with start_request(server, "/predict/digit/batch", build_slow_batch()) as connection:
            wait_until(lambda: read_metric(client, "nearkin_queue_depth") == 1)
            server.process.terminate()
            assert connection.recv(12) == b"HTTP/1.1 200"
        server.process.wait(60)


def test_metrics_are_summed_over_workers(sample):
    with run_nearkin(workers=2) as server:
        wait_until(lambda: server.log.read_text().count("startup complete") == 2)

        def post_request(_):
            with server.client() as client:
                return client.post("/predict/face", content=sample("stranger")).status_code

        with ThreadPoolExecutor(8) as pool:
            assert Counter(pool.map(post_request, range(40))) == {200: 40}
        with server.client() as client:
            sample_name = 'nearkin_requests_total{method="POST",route="/predict/face",status="200"}'
            wait_until(lambda: read_metric(client, sample_name) == 40)
            assert read_metric(client, 'nearkin_refusals_total{reason="unknown"}') == 40
