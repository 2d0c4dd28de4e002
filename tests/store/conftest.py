from contextlib import closing, nullcontext

import pytest

from nearkin.store import Store
from tests.support.databases import postgres_database


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    with postgres_database() if request.param == "postgres" else nullcontext() as url:
        yield url


@pytest.fixture
def store(tmp_path, database_url):
    with closing(Store(tmp_path / "data", database_url)) as opened_store:
        yield opened_store
