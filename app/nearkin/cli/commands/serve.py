"""`nearkin serve`."""

import logging
import os
import sys
import tempfile
from contextlib import ExitStack, suppress
from urllib.parse import quote

import uvicorn

from nearkin.api.transport.log import LogHandler
from nearkin.errors import Unavailable
from nearkin.runtime.model_registry import check_models
from nearkin.settings import Settings, count_usable_cores, load_settings

SHUTDOWN_TIMEOUT_SECONDS = 25
WORKER_STARTUP_TIMEOUT_SECONDS = 120  # the first start compiles the JIT kernels


def serve(host: str, port: int, workers: int) -> None:
    """Run uvicorn with `workers` processes, which share the usable cores."""
    settings = load_settings()
    check_models(settings.models_dir)
    LogHandler(settings.log_format).attach_to_loggers()
    # Worker processes inherit these variables.
    os.environ.setdefault("NEARKIN_THREADS", str(max(count_usable_cores() // workers, 1)))
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    _print_page_link(settings, host, port)
    with ExitStack() as stack:
        if workers > 1 and "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(tempfile.TemporaryDirectory())
        uvicorn.run(
            "nearkin.api.app:app",
            host=host,
            port=port,
            workers=workers,
            loop="auto" if sys.platform == "win32" else "nearkin.api.transport.event_loop:BatchAcceptLoop",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_SECONDS,
            timeout_worker_healthcheck=WORKER_STARTUP_TIMEOUT_SECONDS,
        )


def _print_page_link(settings: Settings, host: str, port: int) -> None:
    """Print the web page's URL with the API key in its fragment, which browsers do not send to the server.

    If standard error is not a terminal, it is probably a log file, so the key is left out.
    """
    host = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    url = f"http://{host}:{port}/"
    if not sys.stderr.isatty():
        logging.getLogger("nearkin").info(
            f"Web page: {url} (galleries need the key that `nearkin key` prints)"
        )
        return
    from nearkin.library.client import Nearkin

    with suppress(Unavailable), Nearkin(settings) as client:  # the workers report an unavailable database
        print(f"Open {url}#key={quote(client.key, safe='')}", file=sys.stderr)
