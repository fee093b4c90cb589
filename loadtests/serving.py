"""How fast one API process serves stored and live lists, beside a bare FastAPI route. Needs wrk.

A live list is for a visitor with a profile and three events. A process remembers how it read a profile, so two kinds
are timed: the first list of a visit, and the later ones.
"""

import argparse
import asyncio
import itertools
import json
import random
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
import polars as pl
import psutil

from loadtests.bare_route import running_bare_route
from loadtests.markets import given_or_simulated
from loadtests.measure import print_table
from loadtests.service import RunningService, running_service, wait_until
from loadtests.traffic import Flood, Latencies, flood, steady
from uncrowd.api.context import Services
from uncrowd.api.lists import recommender
from uncrowd.arrays import Floats
from uncrowd.settings import Settings
from uncrowd.store.connection import batched
from uncrowd.store.store import Store
from uncrowd_client.messages.lists import ListOptions
from uncrowd_client.messages.visitors import Visitor

CONNECTIONS, MANY_CONNECTIONS = 64, 500
VISITS, CHECKED, EVENTS = 200, 200, 3
NEVER = 10**9
LOTS, NARROW_FILTER = 100, "lot=0"  # each job is put in a lot, so 1% pass
TIGHT_KM = 5
LATENCY_ROUNDS = 5
TIMED_KINDS = "bare route", "stored", "live", "live, first of a visit"
VISITORS_PATH = "/v1/recommendations?n=10"
PROFILE = {"title", "skills", "location", "country", "latitude", "longitude", "max_distance_km", "vector"}

Json = dict[str, Any]


class Load(NamedTuple):
    url: str
    server: psutil.Process
    paths: list[str]
    connections: int = CONNECTIONS


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--market", type=Path, help="jobs, seekers and events; else a simulated portal")
    parser.add_argument("--seekers", type=int, default=10_000, help="of the simulated portal")
    parser.add_argument("--jobs", type=int, default=14_200, help="likewise")
    parser.add_argument("--keep", type=Path, help="keep the service's data in this folder, for a quicker next run")
    parser.add_argument("--seconds", type=int, default=1, help="of each measurement")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--rates-only", action="store_true")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        with running_service(folder, command=["up", "--data-dir", "data"], solve_interval=NEVER) as service:
            if not service.client.overview().jobs:
                with given_or_simulated(options.market, "portal", options.seekers, options.jobs) as market:
                    _load(service, market)
                service.command("solve", "--wait", check=True)
            Benchmark(service, options.seconds).run(options.rounds, latencies=not options.rates_only)


def _load(service: RunningService, market: Path) -> None:
    """The worker and its solves rest meanwhile."""
    (worker,), jobs = service.processes("worker"), service.folder / "jobs.parquet"
    lots = pl.struct(lot=pl.int_range(pl.len()) % LOTS)
    pl.read_parquet(market / "jobs.parquet").with_columns(attributes=lots).write_parquet(jobs)
    for file in itertools.chain(*map(market.glob, ("seekers.*", "events.*", "scores.*"))):
        (service.folder / file.name).symlink_to(file.resolve())
    worker.suspend()
    try:
        service.load_market(service.folder)
    finally:
        worker.resume()


class Benchmark:
    def __init__(self, service: RunningService, seconds: int) -> None:
        self.service, self.client, self.seconds = service, service.client, seconds
        seekers = list(itertools.islice(self.client.seekers(), 10_000))
        random.Random(0).shuffle(seekers)
        self.stored = [f"/v1/seekers/{quote(seeker.id, safe='')}/recommendations?n=10" for seeker in seekers]
        lists = [
            entry.items
            for some in batched(seekers, 1000)
            for entry in self.client.batch_recommendations([seeker.id for seeker in some], n=EVENTS).results
        ]
        self.visitors = [
            seeker.model_dump(include=PROFILE, exclude_none=True) | {"events": [{"job_id": i.job_id} for i in items]}
            for seeker, items in zip(seekers, lists, strict=True)
        ]

    def run(self, rounds: int, latencies: bool) -> None:
        figures, visits = self.client.monitoring(), self.visitors[:VISITS]
        print(f"{figures.seekers:,} seekers, {figures.jobs:,} jobs, scorer {figures.scorer}\n")
        wait_until(lambda: all(each.cpu_percent(1) < 20 for each in self.service.processes("api")), NEVER)  # prepared
        asyncio.run(self.exactness())
        stored, api = self.stored, (self.service.url, *self.service.processes("api"))
        with running_bare_route(self.service.redis_url, self.service.http.get(stored[0]).content) as bare:
            loads = {
                "bare route": Load(*bare, stored),
                "stored": Load(*api, stored),
                "live": Load(*api, _posts(visits)),
                "live, first of a visit": Load(*api, _posts(self.visitors)),
                "live, a stored seeker": Load(*api, [f"{path}&ranking=greedy" for path in stored[:VISITS]]),
                f"live, within {TIGHT_KM} km": Load(*api, _posts([v | {"max_distance_km": TIGHT_KM} for v in visits])),
                "live, 1% pass a filter": Load(*api, _posts(visits, f"&where={NARROW_FILTER}")),
            }
            alone = {name: load._replace(connections=1) for name, load in loads.items()}
            print("One at a time:\n")
            self.costs(alone, rounds)
            print(f"\nWith {CONNECTIONS} connections:\n")
            many = {"live, a stored seeker": loads["live, a stored seeker"]}
            many |= {f"stored, {MANY_CONNECTIONS} connections": Load(*api, stored, MANY_CONNECTIONS)}
            rates = self.rates({kind: loads[kind] for kind in TIMED_KINDS} | many, rounds)
            if latencies:
                print("\nAt half of each rate:\n")
                self.switch(self.latencies({kind: (loads[kind], rates[kind] / 2) for kind in TIMED_KINDS}))
        self.edit()

    async def exactness(self) -> None:
        """Services that were never prepared have no index, and so score every job."""
        settings = Settings(redis_url=self.service.redis_url)
        async with Store(settings) as store:
            services = Services(store, settings)
            visitors = self.visitors[:CHECKED]
            events, draw = [event for visitor in self.visitors for event in visitor["events"]], random.Random(0).sample
            strays = [visitor | {"events": draw(events, EVENTS)} for visitor in visitors]
            for name, some, where in (
                ("Live lists", visitors, ()),
                ("With a filter that 1% pass, they", visitors, (NARROW_FILTER,)),
                ("After events on any jobs at all, they", strays, ()),
            ):
                found = []
                for visitor in some:
                    exact = await recommender.for_visitor(services, Visitor(**visitor), ListOptions(where=where))
                    served = self.service.http.post(VISITORS_PATH, params={"where": where}, json=visitor).json()
                    found += [item["job_id"] in _job_ids(served) for item in exact["items"]]
                print(f"{name} hold {np.mean(found):.2%} of the exact top 10.")
        print()

    def costs(self, loads: dict[str, Load], rounds: int) -> None:
        runs = self._take_turns(loads, rounds)

        def row(name: str) -> list[object]:
            milliseconds = statistics.median(1000 / run[name].per_cpu_second for run in runs)
            ratios = ", ".join(f"{run['stored'].per_cpu_second / run[name].per_cpu_second:.1f}" for run in runs)
            return [name, f"{milliseconds:.2f}", ratios, sum(run[name].errors for run in runs)]

        print_table(["load", "CPU, ms", "times a stored list's, in each round", "errors"], map(row, loads))

    def rates(self, loads: dict[str, Load], rounds: int) -> dict[str, float]:
        runs = self._take_turns(loads, rounds)

        def row(name: str) -> Iterator[object]:
            yield name
            for rate in attrgetter("per_second"), attrgetter("per_cpu_second"):
                yield f"{statistics.median(rate(run[name]) for run in runs):,.0f}"
                yield ", ".join(f"{rate(run[name]) / rate(run['bare route']):.0%}" for run in runs)
            yield sum(run[name].errors for run in runs)

        header = ["load", "requests a second", "of the bare route, in each round", "a CPU second", "likewise", "errors"]
        print_table(header, (list(row(name)) for name in loads))
        return {name: statistics.median(run[name].per_second for run in runs) for name in loads}

    def _take_turns(self, loads: dict[str, Load], rounds: int) -> list[dict[str, Flood]]:
        """So that a change in the machine's speed meets them all. Each turn begins with requests that none has sent."""

        def turn(load: Load, number: int) -> Flood:
            for request in load.paths if len(load.paths) <= VISITS else ():  # these visits are under way
                path, _, body = request.partition(" ")
                self.service.http.request("POST" if body else "GET", path, json=json.loads(body or "null"))
            self.service.http.get(self.stored[0])  # waits for what the last turn left in the queue
            start = number * len(load.paths) // rounds
            seconds = self.seconds * (1 if load.connections == 1 else 2)  # requests cut off at the end are not counted
            return flood(*load._replace(paths=load.paths[start:] + load.paths[:start]), seconds)

        return [{name: turn(load, number) for name, load in loads.items()} for number in range(rounds)]

    def latencies(self, paced: dict[str, tuple[Load, float]]) -> str:
        """Medians of the rounds. One preview follows another until they are over, and the last one's id is given."""

        def rounds() -> dict[str, list[Latencies]]:
            turns: dict[str, list[Latencies]] = {kind: [] for kind in paced}
            for _, (kind, (load, rate)) in itertools.product(range(LATENCY_ROUNDS), paced.items()):
                turns[kind].append(steady(load.url, load.paths, rate, self.seconds))
            return turns

        idle = rounds()
        with ThreadPoolExecutor() as pool:
            measuring = pool.submit(rounds)
            while not measuring.done():
                plan = self.client.solve(activate=False)
        before, during = ({kind: _percentiles(turns[kind]) for kind in paced} for turns in (idle, measuring.result()))

        def row(kind: str) -> list[object]:
            figures = *before[kind], *before[kind] / before["stored"], during[kind][1]
            ratios = during[kind][1] / before[kind][1], during[kind][1] / during["bare route"][1]
            errors = sum(turn.errors for turn in idle[kind] + measuring.result()[kind])
            return [kind, f"{paced[kind][1]:,.0f}", *(f"{each:.1f}" for each in (*figures, *ratios)), errors]

        header = ["load", "requests a second", "p50, ms", "p99, ms", "p50, times stored", "p99, times stored"]
        print_table([*header, "p99 in a solve, ms", "times idle", "times the bare route's", "errors"], map(row, paced))
        return plan.id

    def switch(self, plan_id: str) -> None:
        before = self.client.monitoring().plan_id
        self.client.activate_plan(plan_id)
        print(f"\nThe first live list of a new plan takes {self._live_milliseconds():.0f} ms.")
        self.client.activate_plan(before)
        self.client.unpin()

    def edit(self) -> None:
        waits = []
        for number, event in enumerate(self.visitors[-1]["events"]):
            self.client.upsert("jobs", [{"id": event["job_id"], "attributes": {"edit": time.time() + number}}])
            waits.append(self._live_milliseconds())
        print(f"The first live list after a job's edit takes {statistics.median(waits):.0f} ms.")

    def _live_milliseconds(self) -> float:
        started = time.perf_counter()
        self.service.http.post(VISITORS_PATH, json=self.visitors[0]).raise_for_status()
        return 1000 * (time.perf_counter() - started)


def _posts(visitors: Sequence[Json], options: str = "") -> list[str]:
    return [f"{VISITORS_PATH}{options} {json.dumps(visitor)}" for visitor in visitors]


def _job_ids(reply: Json) -> list[str]:
    return [item["job_id"] for item in reply["items"]]


def _percentiles(turns: Sequence[Latencies]) -> Floats:
    return 1000 * np.median([np.percentile(turn.seconds, [50, 99]) for turn in turns], axis=0)


if __name__ == "__main__":
    main()
