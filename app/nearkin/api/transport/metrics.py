"""Prometheus metrics. With PROMETHEUS_MULTIPROC_DIR set, as `serve` sets it, each worker reports all workers."""

import os
from contextlib import suppress
from functools import cache

import psutil
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

WORKER_UP_METRIC = "nearkin_worker_up"
LATENCY_BUCKETS_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


class Metrics:
    """Label values come from fixed sets (route templates, statuses, codes), never from client input."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        requests = Counter("nearkin_requests", "Requests", ["method", "route", "status"], registry=registry)
        latency = Histogram(
            "nearkin_request_seconds",
            "Latency",
            ["route"],
            buckets=LATENCY_BUCKETS_SECONDS,
            registry=registry,
        )
        rejections = Counter("nearkin_refusals", "Rejected predictions", ["reason"], registry=registry)
        errors = Counter("nearkin_errors", "Error responses", ["code"], registry=registry)
        self.queue_depth = Gauge(
            "nearkin_queue_depth",
            "Jobs running or queued",
            ["lane"],
            registry=registry,
            multiprocess_mode="livesum",
        )
        Gauge(WORKER_UP_METRIC, "1 for each worker", registry=registry, multiprocess_mode="liveall").set(1)
        self._get_request_counter = cache(requests.labels)
        self._get_latency_histogram = cache(latency.labels)
        self._get_rejection_counter = cache(rejections.labels)
        self._get_error_counter = cache(errors.labels)

    def count_request(
        self, method: str, route: str, status: int, duration: float, error_code: str | None
    ) -> None:
        """Record one response. `duration` is in seconds."""
        self._get_request_counter(method, route, status).inc()
        self._get_latency_histogram(route).observe(duration)
        if error_code:
            self._get_error_counter(error_code).inc()

    def count_rejection(self, reason: str | None) -> None:
        """Record a prediction's `reason`. None, for an accepted prediction, is ignored."""
        if reason:
            self._get_rejection_counter(reason).inc()

    def render_text(self) -> bytes:
        """Return the metrics in the Prometheus text format."""
        if not os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        worker_pids = [
            int(sample.labels["pid"])
            for metric in registry.collect()
            if metric.name == WORKER_UP_METRIC
            for sample in metric.samples
        ]
        for pid in worker_pids:
            if not psutil.pid_exists(pid):  # a killed worker's gauges would keep their last values
                with suppress(FileNotFoundError):
                    multiprocess.mark_process_dead(pid)  # type: ignore[no-untyped-call]
        return generate_latest(registry)
