import pytest

from nearkin.library.reader import Reader
from nearkin.settings import Settings


@pytest.fixture(scope="session")
def reader(tmp_path_factory):
    """A reader without the text network."""
    return Reader(Settings.model_construct(weights_dir=tmp_path_factory.mktemp("no-weights")))


@pytest.fixture(scope="session")
def text_reader(weights):
    return Reader(Settings.model_construct(weights_dir=weights))
