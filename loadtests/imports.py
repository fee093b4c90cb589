"""Import ten times as many events, and watch the time, the importer's memory and the lists served meanwhile."""

import argparse
import contextlib
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from loadtests.measure import UNCROWD, print_table
from loadtests.service import RunningService, running_service
from loadtests.traffic import Latencies, steady
from uncrowd.ingest.writing import write_table

JOBS, WATCHED, EVENTS_PER_SEEKER = 2_000, 200, 10
LISTS_PER_SECOND, TURN_SECONDS = 50, 0.2
YEAR_SECONDS = 365 * 86_400
ROLES = "importer", "api", "redis", "worker"
HEADER = (
    *("checkout", "events", "seconds", "against the first", *(f"{role}'s CPU seconds" for role in ROLES)),
    *("importer's peak, MB", "solves", "lists served", "failed", "median, ms", "p99, ms", "slowest, ms"),
)


def simulated_events(count: int) -> pl.DataFrame:
    """As a portal would export them: its own column names and words, in no order, and all distinct."""
    random = np.random.default_rng(0)
    seconds = int(time.time()) - random.choice(YEAR_SECONDS // 2, count, replace=False)
    columns = {
        "user_id": random.integers(count // EVENTS_PER_SEEKER, size=count),
        "item_id": random.integers(JOBS, size=count),
        "action": random.choice(["viewed", "clicked", "applied"], count, p=[0.6, 0.3, 0.1]),
        "timestamp": pl.from_epoch(pl.Series(seconds)),
    }
    return pl.DataFrame(columns)


@dataclass(frozen=True)
class Run:
    events: int
    seconds: float
    cpu_seconds: dict[str, float]  # by role: steadier than the clock on a busy machine
    peak_bytes: int
    solves: int  # that ended meanwhile
    lists: Latencies


def cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    """With that of their children, such as a solve."""
    family = [each for process in processes for each in (process, *process.children(recursive=True))]
    return sum(sum(process.cpu_times()[:4]) for process in family)


def measure(program: Sequence[str], events: pl.DataFrame, folder: Path) -> Run:
    """Each run gets a service of its own, with one plan that is being read throughout."""
    file = folder / "events.csv"
    write_table(events, file)
    with running_service(folder, program=program, solve_interval=YEAR_SECONDS) as service:
        service.client.upsert("jobs", [{"id": job, "title": f"trade{job % 50}"} for job in range(JOBS)])
        service.client.upsert("seekers", [{"id": seeker, "title": f"trade{seeker % 50}"} for seeker in range(WATCHED)])
        service.command("solve", "--wait", check=True)
        paths = [f"/v1/seekers/{seeker}/recommendations" for seeker in range(WATCHED)]
        service.http.post("/v1/recommendations", json={"title": "trade1"})  # the first live list loads the scorer
        command = [*program, "import", "events", str(file), "--url", service.url]
        roles = {role: service.processes(role) for role in ROLES[1:]}
        before, plans = {role: cpu_seconds(roles[role]) for role in roles}, _plan_count(service)
        started, sizes, spent, lists = time.perf_counter(), [0], dict.fromkeys(ROLES, 0.0), Latencies([])
        with psutil.Popen(
            command, env=service.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as importer:

            def finished() -> bool:
                with contextlib.suppress(psutil.Error):
                    sizes.append(importer.memory_info().rss)
                    spent["importer"] = sum(importer.cpu_times()[:2])
                return importer.poll() is not None

            while not finished():
                turn = steady(service.url, paths, LISTS_PER_SECOND, TURN_SECONDS, connections=8)
                lists = Latencies(lists.seconds + turn.seconds, lists.errors + turn.errors)
            seconds, summary = time.perf_counter() - started, importer.stdout.read().decode()
        spent |= {role: cpu_seconds(roles[role]) - before[role] for role in roles}
        solves = _plan_count(service) - plans
    if f"{len(events):,} accepted" not in summary:
        raise RuntimeError(summary)
    return Run(len(events), seconds, spent, max(sizes), solves, lists)


def _plan_count(service: RunningService) -> int:
    return len(service.http.get("/v1/admin/plans").json()["items"])


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--against", metavar="PROGRAM", help="another checkout's `uncrowd`, to run on the first size")
    parser.add_argument("--one-job", action="store_true", help="make every event an application to the same job")
    options = parser.parse_args(arguments)
    planned = [("this", UNCROWD, count) for count in options.events]
    planned += [("other", [str(Path(options.against).absolute())], options.events[0])] if options.against else []

    def rows() -> Iterator[list[object]]:
        first = None
        for name, program, count in planned:
            events = simulated_events(count)
            if options.one_job:
                events = events.with_columns(user_id=pl.int_range(count), item_id=0, action=pl.lit("applied"))
            with tempfile.TemporaryDirectory() as folder:
                run = measure(program, events, Path(folder))
            first = first or run
            yield [
                *(name, f"{run.events:,}", f"{run.seconds:.1f}", f"{run.seconds / first.seconds:.1f}×"),
                *(f"{run.cpu_seconds[role]:.1f}" for role in ROLES),
                *(f"{run.peak_bytes / 1e6:.0f}", run.solves, f"{len(run.lists.seconds):,}", run.lists.errors),
                *(f"{seconds * 1000:.0f}" for seconds in np.quantile(run.lists.seconds, [0.5, 0.99, 1])),
            ]

    print_table(HEADER, rows())


if __name__ == "__main__":
    main()
