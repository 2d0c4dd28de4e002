import atexit
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings

import nearkin
from nearkin.ocr.digits.recognizer import DigitRecognizer
from nearkin.settings import BUNDLED_DIRECTORY

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# No test, and no server that a test starts, contacts the model hub or uses the developer's downloaded weights.
os.environ["HF_HUB_OFFLINE"] = "1"
EMPTY_CACHE_DIRECTORY = tempfile.TemporaryDirectory()
atexit.register(EMPTY_CACHE_DIRECTORY.cleanup)
os.environ["XDG_CACHE_HOME"] = EMPTY_CACHE_DIRECTORY.name

ROOT = Path(__file__).resolve().parent.parent


def require_shared_directory(name, description):
    if not (directory := Path(os.environ.get("TEST_SHARED_DIR", ROOT.parent / "shared"), name)).is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            f"needs {description}: set TEST_SHARED_DIR to the directory that holds {name}/"
        )
    return directory.resolve()


@pytest.fixture(scope="session")
def data():
    return require_shared_directory("data", "the evaluation data")


@pytest.fixture(scope="session")
def weights():
    return require_shared_directory("weights", "the pretrained networks")


@pytest.fixture(scope="session")
def recognizer():
    return DigitRecognizer.load(BUNDLED_DIRECTORY / "models")


@pytest.fixture
def open_client():
    """Return `nearkin.open`. The clients of one test share its data directory, and are closed after it."""
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(nearkin.open(**settings))


@pytest.fixture
def library(open_client):
    return open_client()


@pytest.fixture(scope="session")
def sample():
    """Return a function that reads a PNG file in samples/, given its stem."""
    return lambda name: (ROOT / "samples" / f"{name}.png").read_bytes()


@pytest.fixture(autouse=True)
def _isolate_environment(monkeypatch, tmp_path):
    """Keep tests away from the developer's settings and data."""
    for name in [name for name in os.environ if name.startswith("NEARKIN_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("NEARKIN_DATA_DIR", str(tmp_path / "data"))
