from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from nearkin.api.app import create_app
from nearkin.settings import Settings


@pytest.fixture
def start_app(tmp_path):
    """Return a factory of in-process apps, by default without pretrained weights. Its client sends the key."""
    with ExitStack() as stack:

        def create_client(**settings):
            app = create_app(
                Settings(**{"weights_dir": tmp_path / "no-weights", "api_key": "sesame"} | settings)
            )
            return stack.enter_context(TestClient(app, headers={"X-API-Key": "sesame"}))

        yield create_client


@pytest.fixture
def client(start_app):
    return start_app()
