"""Records as the service returns them, and the outcomes of writes."""

from datetime import datetime
from typing import Any, Generic, TypeVar

from pydantic import Field

from uncrowd.market.values import Id, Text
from uncrowd.messages.base import Reply, Strict

Record = TypeVar("Record")


class _StoredProfile(Reply):
    id: str
    title: str | None = None
    description: str | None = None
    skills: list[str] | None = None
    occupation: str | None = None
    location: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    vector: list[float] | None = None
    attributes: dict[str, Any] | None = None


class StoredJob(_StoredProfile):
    status: str = "open"
    capacity: int = 1
    openings_left: int = 1
    employer: str | None = None
    contract_type: str | None = None
    remote: bool | None = None
    url: str | None = None
    posted_at: datetime | None = None
    expires_at: datetime | None = None
    feed: str | None = None


class StoredEvent(Reply):
    id: str
    seeker_id: str
    job_id: str
    type: str
    timestamp: datetime | None = None
    recommendation_id: str | None = None


class StoredScore(Reply):
    seeker_id: str
    job_id: str
    score: float | None = None
    p_apply: float | None = None
    p_accept: float | None = None


class StoredSeeker(_StoredProfile):
    status: str = "active"
    max_distance_km: float | None = None
    contract_types: list[str] | None = None
    blocked_employers: list[str] | None = None
    discoverable: bool = False


class SeekerData(StoredSeeker):
    """A seeker, with whatever else was asked for by `include`."""

    events: list[StoredEvent] | None = None
    exclusions: list[str] | None = None
    """Given with the events: the jobs that they rule out, which stay so after old events are dropped."""
    scores: list[StoredScore] | None = None


class Page(Reply, Generic[Record]):
    items: list[Record]
    next_cursor: str | None


class BulkOptions(Strict):
    batch: Id | None = Field(None, description="Only stage the rows, under this name, for a commit.")


class EventOptions(Strict):
    live: bool = Field(True, description="False for history: an event without a timestamp then stays undated.")


class CommitOptions(Strict):
    feed: Text | None = Field(None, description="The feed that the jobs replace; without it, the jobs with no feed.")
    force: bool = Field(False, description="Go ahead although over half would go, or a row had no readable id.")
    dry_run: bool = Field(False, description="Only count what would change.")


class CommitRequest(Strict):
    keep: list[Id | tuple[Id, Id]] = Field(
        default_factory=list, description="Records to leave as they are: ids or, for scores, [seeker_id, job_id]."
    )


class RejectedRow(Reply):
    row: int
    field: str | None
    message: str


class BulkReply(Reply):
    accepted: int = 0
    rejected: list[RejectedRow] = Field(default_factory=list)
    duplicates: int = 0
    unknown_jobs: int = 0
    erased: int = 0


class CommitReply(Reply):
    """What a staged batch changed."""

    accepted: int = 0
    removed: int = 0
    """Jobs closed, seekers made inactive or scores dropped, because the batch lacked them."""
