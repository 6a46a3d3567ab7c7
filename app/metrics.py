"""Prometheus metrics. Those of jobs and workers come from the database, so they cover them all."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from worker.store import Store
from worker.store.database import OUTAGE


class Metrics(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        self.requests = Histogram(
            "nocurl_http_request_seconds",
            "Time to answer a request, waiting included.",
            ["method", "route", "status"],
            buckets=[0.002, 0.01, 0.05, 0.25, 1, 5, 30, 300],
            registry=self._registry,
        )

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            gauges = list(self._read_database())
        except OUTAGE:
            gauges = []
        yield GaugeMetricFamily("nocurl_database_up", "1 if it answers.", int(bool(gauges)))
        yield from gauges

    def _read_database(self) -> Iterator[GaugeMetricFamily]:
        jobs = GaugeMetricFamily("nocurl_jobs", "Stored jobs.", labels=["state"])
        for state, count in self._store.jobs.count_by_state().items():
            jobs.add_metric([state], count)
        yield jobs
        wait = self._store.jobs.longest_wait()
        yield GaugeMetricFamily("nocurl_queue_age_seconds", "Of the oldest queued job.", wait)
        slots = self._store.workers.slots()
        yield GaugeMetricFamily("nocurl_workers", "Live workers.", len(slots))
        yield GaugeMetricFamily("nocurl_slots", "Jobs that they can run at once.", sum(slots))

    def render(self) -> bytes:
        return generate_latest(self._registry)
