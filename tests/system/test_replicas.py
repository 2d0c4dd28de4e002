from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest
import sqlalchemy as sa

from benchmarks import crashes
from tests.api.helpers import enroll_photos, parse_problem
from tests.support.databases import postgres_database
from tests.support.polling import wait_until
from tests.support.servers import run_nearkin


@pytest.fixture
def database_url():
    with postgres_database() as url:
        yield url


def test_replicas_are_consistent_and_survive_peer_failure(database_url, sample, tmp_path):
    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
        directories = [tmp_path / "first", tmp_path / "second"]
        server_contexts = (
            run_nearkin(database_url=database_url, data_dir=directory) for directory in directories
        )
        servers = list(pool.map(stack.enter_context, server_contexts))
        first, second = (stack.enter_context(server.client()) for server in servers)

        def predict_identity(client, photo):
            return client.post("/predict/face?gallery=g", content=sample(photo)).json()["identity"]

        enroll_photos(first, "Ada", sample("face"))
        assert (predict_identity(second, "face"), predict_identity(second, "stranger")) == ("Ada", None)
        enroll_photos(first, "Bo", sample("stranger"))
        assert predict_identity(second, "stranger") == predict_identity(first, "stranger") == "Bo"
        second.delete("/galleries/g/people/Bo").raise_for_status()
        assert "Bo" not in first.post("/predict/face?gallery=g", content=sample("stranger")).text

        assert second.post("/predict/digit", content=sample("digit")).json()["guess"] == 7
        first.post(
            "/digits/examples?force=true", files={"file": sample("digit")}, data={"label": "1"}
        ).raise_for_status()
        assert second.post("/predict/digit", content=sample("digit")).json()["guess"] == 1

        interrupted_enrollments = pool.submit(
            lambda: [enroll_photos(first, f"p{n}", sample("stranger"), force=True) for n in range(2000)]
        )
        answers = [pool.submit(predict_identity, second, "face") for _ in range(60)]
        answers[20].result()
        servers[0].process.kill()
        assert interrupted_enrollments.exception() is not None
        assert {answer.result() for answer in answers} == {"Ada"}
        assert enroll_photos(second, "Cy", sample("stranger"), force=True).status_code == 201
        assert not any(directory.exists() for directory in directories)


def test_database_outage_returns_503_until_recovery(database_url, sample):
    url = sa.make_url(database_url)
    admin_url = url.set(database="postgres").render_as_string(hide_password=False)
    with (
        run_nearkin(database_url=database_url) as server,
        server.client() as client,
        psycopg.connect(admin_url, autocommit=True) as admin,
    ):
        enroll_photos(client, "Ada", sample("face"))
        admin.execute(f"ALTER DATABASE {url.database} ALLOW_CONNECTIONS false")
        admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s", [url.database]
        )
        assert parse_problem(enroll_photos(client, "Bo", sample("stranger"))) == (503, "database_unavailable")
        assert parse_problem(client.post("/predict/face?gallery=g", content=sample("face"))) == (
            503,
            "database_unavailable",
        )
        assert client.post("/predict/digit", content=sample("digit")).json()["digit"] == 7
        admin.execute(f"ALTER DATABASE {url.database} ALLOW_CONNECTIONS true")
        wait_until(
            lambda: (
                client.post("/predict/face?gallery=g", content=sample("face")).json().get("identity") == "Ada"
            )
        )


def test_sigkill_loses_no_acknowledged_face():
    outcome = crashes.run_crash_test(kills=3)
    assert outcome.acknowledged > 0
    assert (outcome.lost, outcome.half_stored) == (0, 0)
