import pytest

from tests.support.faces import ADA, BO


@pytest.fixture
def empty_client(open_client, weights):
    return open_client(weights_dir=weights)


@pytest.fixture
def client(empty_client):
    """A client whose default gallery holds one photo each of Ada (face 1) and Bo (face 2)."""
    empty_client.enroll("Ada", ADA)
    empty_client.enroll("Bo", BO)
    return empty_client
