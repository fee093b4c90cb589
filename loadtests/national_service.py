"""The real service solves and publishes for a million seekers while a client reads lists without pause."""

import argparse
import random
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import numpy as np
import polars as pl
import psutil
import redis

from loadtests.markets import given_or_simulated
from loadtests.measure import print_table
from loadtests.service import RunningService, running_service

PAUSE_SECONDS = 0.02


@dataclass
class Readings:
    seconds: list[float] = field(default_factory=list)
    sources: Counter[str] = field(default_factory=Counter)
    errors: int = 0
    peak_bytes: int = 0  # of the worker and its child


def keep_reading(service: RunningService, seeker_ids: Sequence[str], stop: threading.Event) -> Readings:
    readings, (worker,) = Readings(), service.processes("worker")
    while not stop.wait(PAUSE_SECONDS):
        started = time.monotonic()
        try:
            reply = service.http.get(f"/v1/seekers/{random.choice(seeker_ids)}/recommendations").raise_for_status()
            readings.sources[reply.json()["source"]] += 1
        except httpx.HTTPError:
            readings.errors += 1
        readings.seconds.append(time.monotonic() - started)
        if len(readings.seconds) % 20 == 0:
            readings.peak_bytes = max(readings.peak_bytes, _resident_bytes(worker))
    return readings


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return sum(each.memory_info().rss for each in (process, *process.children()))
    except psutil.NoSuchProcess:
        return 0


def _bytes(server: redis.Redis, *patterns: str) -> int:
    return sum(server.memory_usage(key, samples=0) or 0 for pattern in patterns for key in server.scan_iter(pattern))


def solve_while_reading(service: RunningService, seeker_ids: Sequence[str]) -> list[object]:
    stop, started = threading.Event(), time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(keep_reading, service, seeker_ids, stop)
        try:
            plan = service.client.solve()
            seconds = time.monotonic() - started
            time.sleep(2)  # read across the switch to the new plan
        finally:
            stop.set()
    assert (plan.status, plan.figures.seekers) == ("active", len(seeker_ids))
    got = reading.result()
    sources = ", ".join(f"{count:,} {source}" for source, count in got.sources.items())
    latencies = ", ".join(f"{value:.0f}" for value in 1000 * np.percentile(got.seconds, [50, 99, 100]))
    return [f"{seconds:.0f}", sources, got.errors, latencies, f"{got.peak_bytes / 1e9:.1f}"]


def redis_bytes(service: RunningService) -> dict[str, int]:
    server = redis.Redis.from_url(service.redis_url, socket_timeout=60)
    return {
        "id and record": _bytes(server, "*:seekers", "*:seeker_ids"),
        "events and scores": _bytes(server, "*:events", "*:event_ids", "*:applicants", "*:activity", "*:scores"),
        "list, in each plan that keeps lists": _bytes(server, f"*:plan:{service.client.monitoring().plan_id}:lists"),
        "all of Redis, jobs included": server.info()["used_memory"],
    }


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--market", type=Path, help="a folder with jobs.parquet and seekers.parquet")
    parser.add_argument("--solves", type=int, default=2, help="from the second on, stored lists are served meanwhile")
    options = parser.parse_args(arguments)
    with (
        given_or_simulated(options.market, "vectors", 1_000_000, 130_000) as market,
        tempfile.TemporaryDirectory() as name,
        running_service(Path(name)) as service,
    ):
        started = time.monotonic()
        service.load_market(market)
        ids = pl.read_parquet(market / "seekers.parquet", columns=["id"])["id"].to_list()
        print(f"Imported {len(ids):,} seekers and their jobs in {time.monotonic() - started:.0f} s.\n")
        header = ["solve, s", "lists served", "errors", "p50, p99 and worst, ms", "worker's peak, GB"]
        print_table(header, (solve_while_reading(service, ids) for _ in range(options.solves)))
        print()
        parts = redis_bytes(service).items()
        print_table(["part", "bytes per seeker"], ([part, f"{size / len(ids):,.0f}"] for part, size in parts))


if __name__ == "__main__":
    main()
