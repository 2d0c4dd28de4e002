"""Real proxies on loopback, from Debian's packages."""

import os
import shutil
import socket
import socketserver
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.support.polling import wait_until
from tests.support.servers import find_free_port


@contextmanager
def _run_proxy(program, arguments, config):
    """Yield the proxy's port. `config` may contain {port} and {directory}."""
    if not (path := shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip(f"needs {program}")
    port = find_free_port()
    with tempfile.TemporaryDirectory() as directory:
        Path(directory).chmod(0o755)
        (file := Path(directory, "config")).write_text(
            config.replace("{port}", str(port)).replace("{directory}", directory)
        )
        with subprocess.Popen([path, *arguments, file], stderr=subprocess.DEVNULL) as process:
            try:
                wait_until(lambda: _is_listening(port))
                yield port
            finally:
                process.terminate()


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def run_nginx(location):
    """Yield the URL of an nginx with this `location` block."""
    temp_paths = " ".join(
        f"{module}_temp_path {{directory}};"
        for module in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    config = (
        f"daemon off; master_process off; pid {{directory}}/pid; events {{}} "
        f"http {{ access_log off; {temp_paths} server {{ listen 127.0.0.1:{{port}}; {location} }} }}"
    )
    with _run_proxy("nginx", ["-e", "stderr", "-c"], config) as port:
        yield f"http://127.0.0.1:{port}"


@contextmanager
def run_tcp_forwarder(target_port):
    """Yield the URL of a plain TCP forwarder that runs as this user and adds no header."""

    def copy_stream(source, destination):
        with suppress(OSError):
            while chunk := source.recv(65536):
                destination.sendall(chunk)
            destination.shutdown(socket.SHUT_WR)

    class ForwardingHandler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", target_port)) as upstream:
                threading.Thread(target=copy_stream, args=(self.request, upstream), daemon=True).start()
                copy_stream(upstream, self.request)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), ForwardingHandler) as forwarder:
        threading.Thread(target=forwarder.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{forwarder.server_address[1]}"
        finally:
            forwarder.shutdown()


@contextmanager
def pgbouncer(database_url):
    """Yield the URL of the same database through transaction pooling over two server connections."""
    url = sa.make_url(database_url)
    password = f"password={url.password}" if url.password else ""
    config = (
        f"[databases]\n{url.database} = host={url.host} port={url.port or 5432} user={url.username} {password}\n"
        "[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
        "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
    )
    with _run_proxy("pgbouncer", ["-u", "nobody"] if os.geteuid() == 0 else [], config) as port:
        yield url.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)
