import pytest

from tests.support.servers import run_nearkin


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A real server, without the face networks."""
    with run_nearkin(weights_dir=tmp_path_factory.mktemp("no-weights")) as running:
        yield running
