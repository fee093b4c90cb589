"""Redis's memory over many solves, with jobs coming and going."""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import redis

from loadtests.measure import print_table
from loadtests.service import RunningService, running_service

SEEKERS, JOBS, REPLACED, WIDTH = 1000, 200, 10, 8


def measure(service: RunningService, solves: int) -> Iterator[list[object]]:
    client, server, random = service.client, redis.Redis.from_url(service.redis_url), np.random.default_rng(0)

    def records(prefix: str, numbers: range) -> list[dict[str, object]]:
        return [{"id": f"{prefix}{n}", "vector": random.normal(0.4, 1, WIDTH).round(3).tolist()} for n in numbers]

    client.upsert("seekers", records("s", range(SEEKERS)))
    client.upsert("jobs", records("j", range(JOBS)))
    for done in range(1, solves + 1):
        oldest = (done - 1) * REPLACED
        client.upsert("jobs", records("j", range(oldest + JOBS, oldest + JOBS + REPLACED)))
        for number in range(oldest, oldest + REPLACED):
            client.delete_job(f"j{number}")
        client.solve()
        client.batch_recommendations([f"s{n}" for n in range(50)])
        if done % max(solves // 8, 1) == 0:
            sizes = [server.memory_usage(key, samples=0) or 0 for key in server.scan_iter()]
            yield [done, len(sizes), f"{sum(sizes):,}", f"{server.info()['used_memory']:,}"]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--solves", type=int, default=200)
    solves = parser.parse_args(arguments).solves
    with tempfile.TemporaryDirectory() as name, running_service(Path(name)) as service:
        print_table(["solves", "keys", "bytes in keys", "Redis's used memory"], measure(service, solves))


if __name__ == "__main__":
    main()
