"""The four kinds of record. Each field is declared here alone: tables, file readers and replies derive from these.

Every optional field defaults to None, and `model_fields_set` tells a null, which clears, from an absent field.
"""

from datetime import datetime, tzinfo
from typing import Any, ClassVar, Literal, Self, TypeAlias, get_args

import orjson
from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator, model_validator

from uncrowd_client import values
from uncrowd_client.values import Id, Text, Time, Words

Kind = Literal["jobs", "seekers", "events", "scores"]
EventType = Literal["impression", "view", "click", "save", "dismiss", "apply", "reject", "hire"]
EVENT_TYPES: tuple[EventType, ...] = get_args(EventType)
EXCLUDING_TYPES: tuple[EventType, ...] = ("dismiss", "apply", "reject", "hire")

Fields: TypeAlias = dict[str, Any]
"""A record as JSON values, with its times in UTC."""


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    defaults: ClassVar[Fields] = {}
    """What a field means while it has no value."""

    def changes(self, timezone: tzinfo) -> Fields:
        """The fields that were supplied. None clears a field, or one key of the attributes."""
        given, supplied = self.model_fields_set, {}
        for name, value in self.__dict__.items():
            if isinstance(value, datetime):
                supplied[name] = iso(values.instant(value, timezone, expiry=name == "expires_at"))
            elif name in given:
                supplied[name] = value
        return supplied


class Profile(Record):
    """What jobs and seekers have in common."""

    read_only: ClassVar[frozenset[str]]

    id: Id | None = None
    """Your own id. A number counts as its digits."""
    title: Text | None = None
    """A job's title, or the work that a seeker looks for."""
    description: values.Description | None = None
    """The ad's text, or what a seeker says of themselves."""
    skills: Words | None = None
    """Those that a job needs, or that a seeker has."""
    occupation: Text | None = None
    """A name or a code for the kind of work."""
    location: Text | None = None
    """A place name or a postal code. It is geocoded unless there are coordinates."""
    latitude: values.Latitude | None = None
    """Degrees north."""
    longitude: values.Longitude | None = None
    """Degrees east."""
    vector: values.Vector | None = None
    """Your own embedding. The first one stored fixes the length of all."""
    attributes: values.Attributes | None = None
    """Anything else, as a JSON object."""
    country: values.Country | None = None
    """ISO 3166-1 alpha-2. It says where a `location` is, unless that names another country."""
    salary_period: values.Period | None = None
    """The time that the pay is for. Without it, a seeker's pay is yearly and a job's is unknown."""
    salary_currency: values.Currency | None = None
    """ISO 4217."""

    @model_validator(mode="before")
    @classmethod
    def _ignore_read_only(cls, given: object) -> object:
        if isinstance(given, dict) and not cls.read_only.isdisjoint(given):
            return {name: value for name, value in given.items() if name not in cls.read_only}
        return given


class JobFields(Profile):
    """A job whose id may be left to the path of the request."""

    defaults = {"capacity": 1, "status": "open", "boost": 1.0}
    read_only = frozenset({"openings_left", "place"})

    capacity: values.Capacity | None = None
    """Its openings in all, hires included. 1 by default."""
    employer: Text | None = None
    """Who offers it. Matched whatever its case, accents and punctuation."""
    contract_type: Text | None = None
    """Such as `full-time`. Matched whatever its case, accents and punctuation."""
    remote: bool | None = None
    """True if distance does not matter."""
    url: values.Url | None = None
    """Where the ad can be read."""
    posted_at: Time | None = None
    """When the ad went up."""
    expires_at: Time | None = None
    """When it stops being shown. A bare date includes that day."""
    status: Literal["open", "closed"] | None = None
    """`open` by default. A closed job is never shown."""
    feed: Text | None = None
    """The source that it belongs to, for replacing a feed."""
    locations: Words | None = None
    """Further places of work."""
    contract_types: Words | None = None
    """Further contracts on offer."""
    remote_countries: values.Countries | None = None
    """For a remote job, the countries where a seeker may live."""
    salary_max: values.Pay | None = None
    """The most that it pays, per `salary_period`."""
    salary_min: values.Pay | None = None
    """The least that it pays, per `salary_period`."""
    required_licences: Words | None = None
    """A seeker who lists licences needs all of these."""
    boost: values.Boost | None = None
    """The multiple of its usual slots that the job should get."""

    @field_validator("salary_min")
    @classmethod
    def _within_maximum(cls, least: float | None, others: ValidationInfo) -> float | None:
        if pay_is_inverted(others.data | {"salary_min": least}):
            raise ValueError(INVERTED_PAY)
        return least


class SeekerFields(Profile):
    """A seeker whose id may be left to the path of the request, or who is anonymous."""

    defaults = {"discoverable": False, "personalised": True, "status": "active"}
    read_only = frozenset({"events", "scores", "exclusions", "shown_earlier", "shown_to_recruiters", "place"})

    max_distance_km: values.Distance | None = None
    """The farthest job to show, remote ones aside."""
    contract_types: Words | None = None
    """Those that they would take. Empty takes any."""
    blocked_employers: Words | None = None
    """Employers whose jobs they never see, and who never see them. `Acme` also blocks `ACME Europe, Inc.`"""
    discoverable: bool | None = None
    """Whether recruiters may see them as a candidate. False by default."""
    status: Literal["active", "inactive"] | None = None
    """`active` by default. An inactive seeker gets no jobs, and their events shape nobody's scores."""
    min_salary: values.Pay | None = None
    """Rules out jobs whose `salary_max` is lower."""
    licences: Words | None = None
    """Absent rules nothing out. Empty means that they hold none."""
    remote_only: bool | None = None
    """True rules out every job that is not remote."""
    excluded_titles: Words | None = None
    """Trades that they do not want, matched by meaning: `driver` also rules out `LKW-Fahrer`."""
    personalised: bool | None = None
    """True by default. False refuses profiling: their events shape neither their own scores nor anyone else's. The
    jobs that they dismissed or applied to stay out of their lists, and their applications still count as pending."""


class Job(JobFields):
    """A job ad. Its capacity is its total number of openings."""

    id: Id
    """Your own id for the job."""


class Seeker(SeekerFields):
    """A job seeker. Their title is the work that they seek."""

    id: Id
    """Your own id for the seeker."""


class Event(Record):
    """Something that happened between a seeker and a job."""

    seeker_id: Id
    """The seeker, who is created if unknown."""
    job_id: Id
    """The job. It may be sent later."""
    type: EventType
    """What happened. The last four take the job out of the seeker's lists."""
    id: Id | None = None
    """Makes a repeat harmless, and lets you undo the event."""
    timestamp: Time | None = None
    """When it happened. Without it, a live event is dated by its arrival."""
    recommendation_id: Text | None = None
    """Of the list that led to it, to credit that plan and ranking."""
    position: values.Position | None = None
    """The job's place in the list, from 1."""

    def changes(self, timezone: tzinfo) -> Fields:
        """The same as for any record, but quicker, since events come by the million."""
        supplied = {name: self.__dict__[name] for name in self.model_fields_set}
        if self.timestamp:
            supplied["timestamp"] = iso(values.instant(self.timestamp, timezone))
        return supplied


class Score(Record):
    """The portal's own view of a pair: a score, or the chances that the seeker applies and the employer accepts."""

    seeker_id: Id
    """The seeker, who is created if unknown."""
    job_id: Id
    """The job. It may be sent later."""
    score: values.Number | None = None
    """Any number; higher is better. Give this, or both chances."""
    p_apply: values.Probability | None = None
    """The chance that the seeker applies."""
    p_accept: values.Probability | None = None
    """The chance that the employer accepts them."""

    @model_validator(mode="after")
    def _is_scored(self) -> Self:
        if not is_scored(self.score is not None, self.p_apply is not None, self.p_accept is not None):
            raise ValueError(UNSCORED)
        return self


MODELS: dict[Kind, type[Record]] = {"jobs": Job, "seekers": Seeker, "events": Event, "scores": Score}
UNSCORED = "needs either score, or both p_apply and p_accept"
INVERTED_PAY = "salary_min should not be above salary_max"


def pay_is_inverted(job: Fields) -> bool:
    least, most = job.get("salary_min"), job.get("salary_max")
    return least is not None and most is not None and least > most


def outdated_bound(merged: Fields, changes: Fields) -> str | None:
    """The stored bound of the pay that a change of the other one contradicts."""
    if not pay_is_inverted(merged):
        return None
    return "salary_max" if "salary_min" in changes else "salary_min"


def is_scored(has_score: Any, has_p_apply: Any, has_p_accept: Any) -> Any:
    """Takes booleans, or columns of them."""
    return (has_p_apply == has_p_accept) & (has_score | has_p_apply)


def iso(moment: datetime) -> str:
    return orjson.dumps(moment, option=orjson.OPT_UTC_Z)[1:-1].decode()


def identity(kind: Kind, fields: Fields) -> tuple[str | None, ...]:
    """What two rows share when they are the same record."""
    if kind == "scores":
        return fields["seeker_id"], fields["job_id"]
    if fields.get("id") is not None:
        return (fields["id"], fields["seeker_id"], fields["job_id"]) if kind == "events" else (fields["id"],)
    return fields["seeker_id"], fields["job_id"], fields["type"], fields.get("timestamp")


def patched(stored: Fields, changes: Fields) -> Fields:
    """A record after a PATCH, a bulk write or an import, with nothing kept of what was cleared."""
    merged = stored | changes
    if changes.get("attributes") is not None:
        merged["attributes"] = _without_nulls(stored.get("attributes", {}) | changes["attributes"]) or None
    return _without_nulls(merged)


def _without_nulls(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if value is not None}


def first_fault(error: ValidationError) -> tuple[str | None, str]:
    """The field at fault, if it is one field, and what is wrong with it."""
    fault = error.errors(include_url=False, include_context=False, include_input=False)[0]
    return (str(fault["loc"][0]) if fault["loc"] else None), fault["msg"].removeprefix("Value error, ")
