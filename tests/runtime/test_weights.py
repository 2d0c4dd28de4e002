"""Weights downloads, from a stand-in hub on loopback."""

import hashlib
import socket
import socketserver
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from nearkin.errors import Unavailable
from nearkin.runtime.lazy_model import LazyModel
from nearkin.runtime.weights import HubFile, WeightsFile, WeightsSet
from nearkin.settings import BUNDLED_DIRECTORY, Settings

CONTENT = b"a network's bytes"
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()
URL_PATH = "/maker/net/resolve/abc123/net.onnx"
WEIGHTS = WeightsSet("the test network", (HubFile("net.onnx", CHECKSUM, "maker/net", "abc123"),), "")


@dataclass
class Hub:
    port: int = 0
    files: dict = field(default_factory=lambda: {URL_PATH: CONTENT})
    request_headers: list = field(default_factory=list)
    may_respond: threading.Event = field(default_factory=threading.Event)


@contextmanager
def serve_in_thread(server):
    with server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@pytest.fixture
def hub(monkeypatch, tmp_path):
    state = Hub()
    state.may_respond.set()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.request_headers.append({name.lower(): value for name, value in self.headers.items()})
            state.may_respond.wait(60)
            path = self.requestline.split()[1]  # `self.path` collapses leading slashes
            self.send_response(200 if path in state.files else 404)
            self.end_headers()
            self.wfile.write(state.files.get(path, b""))

    for name in ("HF_HUB_OFFLINE", "ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.lower(), raising=False)
    with serve_in_thread(ThreadingHTTPServer(("127.0.0.1", 0), Handler)) as state.port:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{state.port}")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield state


def catch_unavailable(function, *args):
    with pytest.raises(Unavailable) as raised:
        function(*args)
    return raised.value


@pytest.mark.parametrize("has_weights_dir", [False, True])
def test_pull_keeps_download_and_replaces_corrupt_file(hub, tmp_path, has_weights_dir):
    settings = Settings(weights_dir=tmp_path / "weights" if has_weights_dir else None)
    assert not WEIGHTS.is_present(settings)
    (path,) = WEIGHTS.pull_files(settings)
    path.write_bytes(b"corrupt")
    assert catch_unavailable(WEIGHTS.locate_files, settings).code == "weights_damaged"
    WEIGHTS.pull_files(settings)
    hub.files.clear()
    assert WEIGHTS.pull_files(settings) == WEIGHTS.locate_files(settings) == [path]
    assert path.read_bytes() == CONTENT


def test_download_with_wrong_checksum_is_discarded(hub, tmp_path):
    hub.files[URL_PATH] = b"something else"
    assert catch_unavailable(WEIGHTS.pull_files, Settings(weights_dir=tmp_path)).code == "download_failed"
    assert list(tmp_path.iterdir()) == []


def test_alternative_files_are_used_without_download(hub, tmp_path):
    (tmp_path / "converted.onnx").write_bytes(CONTENT)
    weights = replace(WEIGHTS, alternative_files=(WeightsFile("converted.onnx", CHECKSUM),))
    assert weights.pull_files(Settings(weights_dir=tmp_path)) == [tmp_path / "converted.onnx"]
    assert hub.request_headers == []


def test_request_has_no_credentials(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    WEIGHTS.pull_files(Settings())
    (headers,) = hub.request_headers
    assert set(headers) == {"host", "accept", "accept-encoding", "connection", "user-agent"}
    assert headers["user-agent"] == "nearkin"


@pytest.mark.parametrize("no_proxy", ["fd00::/8", "[::1]", "::1,localhost,10.0.0.0/8,.example.com"])
def test_download_accepts_no_proxy_entries_and_trailing_slash(hub, monkeypatch, no_proxy):
    monkeypatch.setenv("NO_PROXY", no_proxy)
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.port}/")
    assert WEIGHTS.pull_files(Settings())[0].read_bytes() == CONTENT


def test_download_goes_through_socks5_proxy(hub, monkeypatch):
    requested_ports = []

    class Socks5Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(16)
            self.request.sendall(b"\x05\x00")
            requested_ports.append(int.from_bytes(self.request.recv(64)[-2:]))
            self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
            with socket.create_connection(("127.0.0.1", hub.port)) as upstream:
                upstream.sendall(self.request.recv(4096))
                while chunk := upstream.recv(4096):
                    self.request.sendall(chunk)

    with serve_in_thread(socketserver.TCPServer(("127.0.0.1", 0), Socks5Handler)) as proxy_port:
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy_port}")
        assert WEIGHTS.pull_files(Settings())[0].read_bytes() == CONTENT
    assert requested_ports == [hub.port]


def test_invalid_proxy_url_fails_without_quoting_password(hub, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", f"gopher://user:hunter2@127.0.0.1:{hub.port}")
    error = catch_unavailable(WEIGHTS.pull_files, Settings())
    assert (error.code, "hunter2" in error.detail) == ("download_failed", False)


def test_tls_failure_is_not_reported_as_unreachable(hub, monkeypatch):
    class PlainTextHandler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(65536)
            self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with serve_in_thread(socketserver.TCPServer(("127.0.0.1", 0), PlainTextHandler)) as port:
        monkeypatch.setenv("HF_ENDPOINT", f"https://127.0.0.1:{port}")
        detail = catch_unavailable(WEIGHTS.pull_files, Settings()).detail
    assert ("TLS" in detail, "unreachable" in detail) == (True, False)


def test_lazy_model_downloads_once_in_background(hub):
    hub.may_respond.clear()
    model = LazyModel(Settings(), WEIGHTS, lambda paths: paths[0].read_bytes(), download_timeout=0)
    assert [catch_unavailable(model.get_model).code for _ in range(2)] == ["weights_downloading"] * 2
    hub.may_respond.set()
    model._download_thread.join()
    assert (model.get_model(), model.is_available, len(hub.request_headers)) == (CONTENT, True, 1)


def test_lazy_model_does_not_download_into_configured_directory(hub, tmp_path):
    model = LazyModel(Settings(weights_dir=tmp_path), WEIGHTS, list, download_timeout=None)
    assert (catch_unavailable(model.get_model).code, hub.request_headers) == ("weights_missing", [])


def test_failed_download_names_sources_and_demo_gallery_still_works(hub, library):
    error = catch_unavailable(library.create_gallery, "g")
    assert error.code == "download_failed"
    assert "/opencv/face_detection_yunet" in error.detail
    assert library.identify(BUNDLED_DIRECTORY / "samples/face.png").identity == "s12"
