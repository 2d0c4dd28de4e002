import os

from nearkin.settings import Settings


def test_default_thread_count_follows_cpu_quota(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    monkeypatch.setattr("joblib.externals.loky.backend.context._cpu_count_cgroup", lambda os_cpu_count: 1)
    assert Settings().threads == 1
