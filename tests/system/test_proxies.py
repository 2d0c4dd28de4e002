"""Authorization and relative links on a real server, directly and through proxies."""

import os
import pty
import re
import subprocess
import sys

import httpx
import pytest

from tests.api.helpers import parse_problem
from tests.support.proxies import run_nginx, run_tcp_forwarder
from tests.support.servers import build_environment, find_free_port, run_nearkin


def test_generated_key_is_required_on_loopback_and_through_tcp_forwarder(open_client, tmp_path, sample):
    with (
        run_nearkin(data_dir=tmp_path / "data", api_key=None) as server,
        run_tcp_forwarder(server.port) as forwarder_url,
    ):
        for url in (server.url, forwarder_url):
            with httpx.Client(base_url=url, trust_env=False) as client:
                for request_line in ("GET /galleries", "DELETE /galleries/default", "GET /digits/examples"):
                    assert parse_problem(client.request(*request_line.split())) == (401, "key_required")
                assert client.post("/predict/face", content=sample("face")).json()["gallery"] == "demo"
                name, value = client.get("/galleries").json()["header"].split(": ")
                headers = {name: value.replace("KEY", open_client().key)}
                assert client.get("/galleries", headers=headers).status_code == 200
        assert open_client().key not in server.log.read_text()


def test_docs_and_deepstack_errors_work_under_proxy_sub_path(server):
    with (
        run_nginx(f"location /prefix/ {{ proxy_pass {server.url}/; }}") as url,
        httpx.Client(trust_env=False) as client,
    ):
        for page_url in (httpx.URL(f"{url}/prefix/"), httpx.URL(f"{url}/prefix/docs")):
            links = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", client.get(page_url).text)
            assert len(links) >= 3
            assert {client.get(page_url.join(link)).status_code for link in links} == {200}
        assert client.post(f"{url}/prefix/v1/vision/face/list").json()["success"] is False


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_serve_prints_link_with_key_on_terminal(tmp_path, open_client):
    controller_fd, terminal_fd = pty.openpty()
    port = find_free_port()
    command = [sys.executable, "-m", "nearkin", "serve", "--port", str(port)]
    with subprocess.Popen(
        command, env=build_environment(data_dir=tmp_path / "data"), stderr=terminal_fd
    ) as process:
        with os.fdopen(controller_fd) as terminal:
            line = terminal.readline()
        process.kill()
    os.close(terminal_fd)
    assert line == f"Open http://127.0.0.1:{port}/#key={open_client().key}\n"
