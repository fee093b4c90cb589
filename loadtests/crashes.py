"""Kill the service's processes under load, and count what was lost."""

import argparse
import contextlib
import itertools
import random
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import psutil

from loadtests.measure import print_table
from loadtests.service import RunningService, running_service, wait_until
from uncrowd import Client
from uncrowd.errors import Unavailable

VICTIMS = ("api", "worker", "redis", "all")
JOBS, SEEKERS, WATCHED = 60, 400, 40
WRITES_PER_ID = 3
LEASE_SECONDS = 3


class Round(NamedTuple):
    victim: str
    acknowledged: int
    lost: int
    lists_read: int
    broken_lists: int
    failed_solves: int


@dataclass
class Traffic:
    """Writes that leave the watched seekers' lists alone, so that any change within one plan is a fault."""

    client: Client
    name: str
    written: list[str] = field(default_factory=list)
    lists_read: int = 0
    broken_lists: int = 0
    _numbers: Iterator[int] = field(default_factory=itertools.count)
    _seen: dict[tuple[str | None, str], list[str]] = field(default_factory=dict)

    def write(self) -> None:
        identifier = f"{self.name}-{next(self._numbers)}"
        self.client.put_job(identifier, {"status": "closed"})
        self.client.put_seeker(identifier, {"status": "inactive"})
        self.client.upsert("events", [{"seeker_id": identifier, "job_id": identifier, "type": "click"}])
        self.written.append(identifier)

    def read(self) -> None:
        results = self.client.batch_recommendations(
            [f"s{row}" for row in range(0, SEEKERS, SEEKERS // WATCHED)]
        ).results
        for result in results:
            jobs = [item.job_id for item in result.items]
            first_seen = self._seen.setdefault((result.plan_id, result.seeker_id), jobs)
            self.lists_read += 1
            self.broken_lists += result.source != "plan" or len(jobs) != 10 or jobs != first_seen

    def lost(self, client: Client) -> int:
        kept = {job.id for job in client.jobs()} & {seeker.id for seeker in client.seekers()}
        return sum(
            identifier not in kept or not client.get_seeker(identifier, include=["events"]).events
            for identifier in self.written
        )


@contextlib.contextmanager
def repeating(*actions: Callable[[], None]) -> Iterator[None]:
    """Each action in a loop of its own. Being turned away is expected; any other failure is raised."""
    done = threading.Event()

    def repeat(action: Callable[[], None]) -> None:
        while not done.wait(0.01):
            with contextlib.suppress(Unavailable):
                action()

    with ThreadPoolExecutor(len(actions)) as pool:
        loops = [pool.submit(repeat, action) for action in actions]
        try:
            yield
        finally:
            done.set()
    for loop in loops:
        loop.result()


def fill(client: Client, chance: random.Random) -> None:
    for kind, count in (("seekers", SEEKERS), ("jobs", JOBS)):
        vectors = ([chance.gauss(0, 1) for _ in range(8)] for _ in range(count))
        client.upsert(kind, ({"id": f"{kind[0]}{row}", "vector": vector} for row, vector in enumerate(vectors)))


def kill(service: RunningService, victim: str) -> None:
    roots = [psutil.Process(service.process.pid)] if victim == "all" else service.processes(victim)[:1]
    for process in [*roots, *roots[0].children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def is_ready(client: Client) -> bool:
    try:
        return client.health().status == "ok"
    except Unavailable:
        return False


@dataclass
class Trial:
    """A service that is started again whenever all of it is killed."""

    start: Callable[[], RunningService]
    service: RunningService
    chance: random.Random
    solve_seconds: float = 0.0

    def solve(self) -> None:
        started = time.monotonic()
        self.service.client.solve(timeout=300)
        self.solve_seconds = time.monotonic() - started

    def crash(self, victim: str, name: str) -> Round:
        """The kill comes at a random moment of a solve, under writes and reads."""
        traffic = Traffic(Client(self.service.url, retries=0), name)
        with repeating(traffic.write, traffic.write, traffic.read):
            wait_until(lambda: len(traffic.written) >= 5 and traffic.lists_read)
            interrupted = self.service.client.start_solve(relevance_budget=self.chance.uniform(0.02, 0.2))
            time.sleep(self.chance.uniform(0, self.solve_seconds))
            kill(self.service, victim)
            if victim == "all":
                self.service.process.wait()
                self.service = self.start()
                traffic.client = Client(self.service.url, retries=0)
            client = self.service.client
            wait_until(lambda: is_ready(client))
            wait_until(lambda: client.get_solve(interrupted.id).status in ("succeeded", "failed"))
            self.solve()
        return Round(
            victim,
            acknowledged=WRITES_PER_ID * len(traffic.written),
            lost=traffic.lost(client),
            lists_read=traffic.lists_read,
            broken_lists=traffic.broken_lists,
            failed_solves=int(client.get_solve(interrupted.id).status == "failed"),
        )


def crash_rounds(folder: Path, victims: Sequence[str], seed: int = 0) -> list[Round]:
    with contextlib.ExitStack() as stack:

        def start() -> RunningService:
            return stack.enter_context(running_service(folder, workers=2, lease_seconds=LEASE_SECONDS))

        trial = Trial(start, start(), random.Random(seed))
        fill(trial.service.client, trial.chance)
        trial.solve()
        trial.solve()  # timed without the solver's start-up
        return [trial.crash(victim, f"round{number}") for number, victim in enumerate(victims)]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    victims = list(itertools.islice(itertools.cycle(VICTIMS), options.rounds))
    with tempfile.TemporaryDirectory() as folder:
        rounds = crash_rounds(Path(folder), victims, options.seed)

    def summed(victim: str) -> list[object]:
        own = [each[1:] for each in rounds if each.victim == victim]
        return [victim, len(own), *(f"{sum(column):,}" for column in zip(*own, strict=True))]

    header = "killed", "rounds", "writes acknowledged", "lost", "lists read", "broken", "solves failed"
    print_table(header, map(summed, dict.fromkeys(victims)))


if __name__ == "__main__":
    main()
