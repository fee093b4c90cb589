"""What every scorer does: encode jobs, encode seekers, and score one against the other."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from uncrowd.arrays import Floats, Ints, Mask
from uncrowd.compiled import plain
from uncrowd.market.jobs import Jobs
from uncrowd.market.market import Market
from uncrowd.market.seekers import Seekers
from uncrowd.scoring.csr import rows_of, stacked

Evidence = Literal[
    "title", "skills", "occupation", "description", "distance",  # the profile
    "viewed", "area", "employer", "taste", "history",  # the ads that the seeker chose
    "new", "popular",  # the ad alone
    "model", "given",
]  # fmt: skip
JOB_TEXTS: tuple[Evidence, ...] = ("title", "description", "skills", "occupation")
State = Mapping[str, NDArray[Any]]
Derived = TypeVar("Derived")


@dataclass(frozen=True)
class Encoding:
    """Named dense or CSR arrays, each with one row per job or per seeker."""

    parts: Mapping[str, Any]
    _derived: dict[Any, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def __getitem__(self, name: str) -> Any:
        return self.parts[name]

    def __len__(self) -> int:
        return next(iter(self.parts.values())).shape[0]

    def derived(self, make: Callable[..., Derived], *arguments: str) -> Derived:
        """`make(self, *arguments)`. It is kept, since seeker after seeker is scored against the same jobs."""
        if (make, arguments) not in self._derived:
            self._derived[make, arguments] = make(self, *arguments)
        return self._derived[make, arguments]

    def take(self, rows: Ints | slice) -> "Encoding":
        return Encoding({name: rows_of(part, rows) for name, part in self.parts.items()})

    def extend(self, *others: "Encoding") -> "Encoding":
        return Encoding({name: stacked([each[name] for each in (self, *others)]) for name in self.parts})


class IndexHints(NamedTuple):
    """What an index of the jobs must know of a scorer, to find a seeker's best without scoring them all."""

    trade: tuple[str, ...]  # the parts, of jobs and of seekers, that say what work is meant
    averaged: tuple[str, ...]  # the other parts, of either side, that the estimate reads
    # The scores of averages of ads, given a function from one point for each seeker to the km to each average.
    estimate: Callable[[Encoding, Encoding, Callable[[Floats], Floats]], Floats]
    leads: Mapping[str, sparse.csr_array]  # for a part of a seeker: from each of its columns to a few job rows
    highest: tuple[str, ...] = ()  # the parts of which a group of jobs takes its highest value


class Scorer(ABC):
    """A fitted scorer. It holds nothing per seeker and knows jobs by key, so it can score records that it never saw."""

    name: ClassVar[str]
    unrelated_score: ClassVar[float] = 0.0
    """What a list shows as the score of a job that only fills it."""
    inner_product: ClassVar[bool] = False
    """Whether a score is the dot product of the two encodings' "vector" parts, which lets large markets prune."""
    max_related: int | None = None
    """A re-ranker relates a seeker to at most this many of their eligible jobs."""
    learnt: tuple[str, ...] = ()
    """What the fit found in the site's events, in sentences."""
    log_odds_per_point: float | None = None
    """What a point of the score adds to the log-odds that a job is chosen, where the site's events have shown it."""

    @property
    def reads(self) -> tuple[str, ...]:
        """Among a seeker's `events` and `scores`, and a job's texts, `vector` and each `attributes.NAME`."""
        return ("events", *JOB_TEXTS)

    @property
    def events_until(self) -> float:
        """A model may remember events up to this time, so only later ones can test it fairly."""
        return -np.inf

    def adapt(self, market: Market) -> Self:
        """A trained model, brought up to date with this market. Raises BadInput if it was made for other data."""
        return self

    @abstractmethod
    def encode_jobs(self, jobs: Jobs) -> Encoding:
        """Each row depends on that job's record and the fitted state alone."""

    @abstractmethod
    def encode_seekers(self, seekers: Seekers, jobs: Encoding) -> Encoding:
        """`jobs` encodes the whole table that the seekers' events and scores point into."""

    @abstractmethod
    def score(self, seekers: Encoding, jobs: Encoding, eligible: Mask) -> Floats:
        """(seekers, jobs), higher is better: NaN where the two are unrelated, -inf where the scorer forbids the pair.

        `jobs` may be any selection of the table. Entries that are not `eligible` are never read.
        """

    def bind(self, seeker: Seekers, jobs: Encoding) -> "BoundScorer":
        """For a request. It takes what `encode_seekers` does, with one seeker."""
        return BoundScorer(self, self.encode_seekers(seeker, jobs))

    def points(self, seekers: Encoding, jobs: Encoding, eligible: Mask) -> Floats:
        """The scores, for unrelated pairs too where the scorer has a view of them: a search may be for any trade."""
        return self.score(seekers, jobs, eligible)

    def matching_only(self) -> Self:
        """A scorer of the same encodings that asks only how well the two match, not how the ad appeals to anyone."""
        return self

    def index_hints(self, jobs: Encoding) -> IndexHints | None:
        """None unless large markets can be searched by cell."""
        return None

    @abstractmethod
    def evidence(self, seeker: Encoding, jobs: Encoding) -> dict[Evidence, Floats]:
        """For one seeker, how much each kind of evidence adds to each job's score; 0 where it plays no part."""

    @abstractmethod
    def state(self) -> State:
        """The fitted state as plain arrays, from which `from_state` makes the same scorer."""

    @classmethod
    @abstractmethod
    def from_state(cls, state: State) -> Self: ...


class BoundScorer:
    """A scorer that has read one seeker."""

    forbids = True
    """Whether a score may be -inf."""

    def __init__(self, scorer: Scorer, encoding: Encoding) -> None:
        self.scorer, self.encoding = scorer, encoding

    def scores(self, jobs: Encoding, rows: Ints) -> Floats:
        """(rows,), for these eligible rows of the table."""
        if len(rows) > len(jobs) / 4:  # gathering so many costs more than scoring the others
            eligible = np.zeros((1, len(jobs)), bool)
            eligible[0, rows] = True
            return self.scorer.score(self.encoding, jobs, eligible)[0, rows]
        return self.scorer.score(self.encoding, jobs.take(rows), np.ones((1, len(rows)), bool))[0]

    def estimates(self, cells: Encoding, rows: Ints) -> Floats | None:
        """(rows,): `IndexHints.estimate`, if there is a quicker way to it for one seeker."""
        return None

    def columns(self, part: str) -> Ints:
        """Those in which a sparse part of the seeker has values."""
        return plain(self.encoding[part].indices, np.int32)


def nest(**states: State) -> State:
    """One state made of several."""
    return {f"{prefix}.{name}": array for prefix, state in states.items() for name, array in state.items()}


def nested(state: State, prefix: str) -> State:
    return {name.removeprefix(f"{prefix}."): array for name, array in state.items() if name.startswith(f"{prefix}.")}
