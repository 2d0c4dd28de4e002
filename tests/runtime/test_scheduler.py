import threading

import pytest

from nearkin.runtime.scheduler import (
    CpuScheduler,
    JobCancelled,
    ScheduledJob,
    iter_with_checkpoints,
    release_cpu_slot,
    run_checkpoint,
)


def start_job(scheduler, function):
    thread = threading.Thread(target=ScheduledJob(scheduler).run, args=(function,))
    scheduler.request_slot(thread.start)
    return thread


def test_long_jobs_alternate_on_one_slot(monkeypatch):
    monkeypatch.setattr("nearkin.runtime.scheduler.TIME_SLICE_S", -1)
    scheduler, order = CpuScheduler(1), []
    scheduler.request_slot(lambda: None)

    def run_steps(name):
        for _ in range(3):
            order.append(name)
            run_checkpoint()

    threads = [start_job(scheduler, lambda name=name: run_steps(name)) for name in "ab"]
    scheduler.release_slot()
    for thread in threads:
        thread.join()
    assert "".join(order) == "ababab"


def test_blocked_job_releases_its_slot():
    scheduler, finished = CpuScheduler(1), threading.Event()

    def wait_for_other_job():
        with release_cpu_slot():
            finished.wait(60)

    blocked_thread = start_job(scheduler, wait_for_other_job)
    start_job(scheduler, finished.set)
    blocked_thread.join()
    assert finished.is_set()


def test_cancelled_job_stops_at_next_checkpoint():
    job, steps = ScheduledJob(CpuScheduler(0)), []

    def run_steps():
        for step in iter_with_checkpoints(range(5)):
            steps.append(step)
            job.is_cancelled = step == 1

    with pytest.raises(JobCancelled):
        job.run(run_steps)
    assert steps == [0, 1]
