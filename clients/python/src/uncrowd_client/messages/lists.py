"""Asking for ranked lists, and what comes back."""

import os
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator

from uncrowd_client.limits import ID_CHARACTERS
from uncrowd_client.messages import conditions
from uncrowd_client.messages.base import Reply, Strict
from uncrowd_client.messages.conditions import Condition
from uncrowd_client.messages.records import StoredJob
from uncrowd_client.messages.visitors import Visitor
from uncrowd_client.values import Id, Number, Text, Time

MAX_PAGE_SIZE = 1000
MAX_BATCH_SIZE = 1000
MAX_JOB_IDS = 1000

Ranking = Literal["plan", "greedy"]
PageSize = Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE, description="How many items to return.")]
JobIds = Annotated[tuple[Id, ...], Field(max_length=MAX_JOB_IDS)]

Cursor = Annotated[str | None, Field(description="The previous page's `next_cursor`.")]
Recorded = Annotated[
    bool | None,
    Field(description="With `record`: false if the list could not be stored, as when Redis is full."),
]
Include = Annotated[Literal["job"] | None, Field(description="`job` adds each job's record.")]


def _as_list(given: object) -> object:
    return [given] if isinstance(given, str) else given


_Names = Annotated[tuple[Annotated[str, Field(max_length=200)], ...], Field(max_length=20)]  # they must fit in a URL
Names = Annotated[_Names, BeforeValidator(_as_list, json_schema_input_type=_Names)]
_Texts = Annotated[tuple[Annotated[str, Field(max_length=300)], ...], Field(max_length=conditions.MAX_CONDITIONS)]
Conditions = Annotated[
    _Texts, BeforeValidator(_as_list, json_schema_input_type=_Texts), AfterValidator(conditions.checked)
]
SearchText = Annotated[Text, Field(min_length=1)]

_NO_PLAN = "none"


def new_recommendation_id(plan_id: str | None, ranking: Ranking) -> str:
    return f"{plan_id or _NO_PLAN}.{ranking}.{os.urandom(8).hex()}"


def credited_to(recommendation_id: str | None) -> tuple[str | None, str]:
    """The plan and the ranking behind an event; (None, "other") unless it echoes one of our recommendations."""
    match (recommendation_id or "").split("."):
        case [plan_id, ranking, _] if ranking in get_args(Ranking):
            return None if plan_id == _NO_PLAN else plan_id, ranking
    return None, "other"


class ViewOptions(Strict):
    asked_ranking: Ranking | None = Field(
        None,
        alias="ranking",
        description="`greedy` ranks by score alone. Without it, `plan`, or the seeker's arm while a trial runs.",
    )
    include: Include = None
    explain: bool = Field(False, description="Add the reasons for each job, in words.")
    peek: bool = Field(False, description="Only look: the list is not counted as served, nor as part of a trial.")

    @property
    def ranking(self) -> Ranking:
        return self.asked_ranking or "plan"


class FilterOptions(ViewOptions):
    n: PageSize = 10
    contract_type: Names = Field((), description="Only jobs with one of these contracts.")
    remote: bool | None = Field(None, description="Only remote jobs, or only those on site.")
    max_distance_km: float | None = Field(None, ge=0, description="Only jobs this near, or remote.")
    posted_after: Time | None = Field(None, description="Only jobs posted after this time.")
    where: Conditions = Field(
        (),
        description="`KEY=VALUE`, `KEY>=NUMBER` or `KEY<=NUMBER`, on a job's field or attribute. A field's name "
        "means the field, and `attributes.NAME` the attribute. Repeat it: values of one key are alternatives, and "
        "everything else must hold.",
    )
    related: bool = Field(False, description="Leave out the jobs that only fill the list.")
    unseen: bool = Field(False, description="Leave out the jobs on which the seeker has any event, and their copies.")
    record: bool = Field(False, description="Store an impression for each item, with its position.")
    request_id: Id | None = Field(
        None,
        description="Makes `record` safe to retry: impressions stored under this id are not stored again, "
        "and do not count as seen.",
    )

    @field_validator("record")
    @classmethod
    def _not_while_peeking(cls, record: bool, others: ValidationInfo) -> bool:
        if record and others.data.get("peek"):
            raise ValueError("should be left out of a peek, which counts nowhere")
        return record

    def sent_under(self, idempotency_key: str | None) -> Self:
        if self.record and not self.request_id:
            return self.model_copy(update={"request_id": idempotency_key or None})
        return self

    def conditions(self) -> list[list[Condition]]:
        """In groups that must all hold. `contract_type` and `remote` are other ways to write a `where`."""
        if not (self.where or self.contract_type) and self.remote is None:
            return []
        contracts = {*self.contract_type, *",".join(self.contract_type).split(",")} - {""}
        groups = [
            *conditions.by_key(self.where).values(),
            [Condition.equal("contract_type", name) for name in contracts],
            [] if self.remote is None else [Condition.equal("remote", str(self.remote))],
        ]
        return [group for group in groups if group]


class ListOptions(FilterOptions):
    exclude: tuple[str, ...] = Field((), description="Jobs to leave out. Repeat it, or separate the ids by commas.")
    cursor: Cursor = None
    q: SearchText | None = Field(
        None, description="A saved search: only jobs related to this text, ranked for the seeker."
    )


class BatchRequest(FilterOptions):
    seeker_ids: list[Id] = Field(max_length=MAX_BATCH_SIZE)
    """Whose lists to make."""
    exclude: dict[str, JobIds] | JobIds = Field((), description="Jobs to leave out: by seeker id, or for everyone.")
    q: dict[str, SearchText] | SearchText | None = Field(
        None, description="A saved search: by seeker id, or for everyone."
    )

    def options_for(self, seeker_id: str) -> ListOptions:
        exclude = self.exclude.get(seeker_id, ()) if isinstance(self.exclude, dict) else self.exclude
        q = self.q.get(seeker_id) if isinstance(self.q, dict) else self.q
        shared = {name: getattr(self, name) for name in FilterOptions.model_fields}
        return ListOptions.model_construct(**shared, exclude=exclude, q=q)


class RankRequest(ViewOptions):
    seeker_id: Id | None = Field(None, description="Leave it out for a visitor.")
    profile: Visitor | None = Field(None, description="What is known of a visitor, with their `events`.")
    where: Conditions = Field((), description="As for a list. The jobs that fail it are omitted.")
    job_ids: JobIds = Field(description="The search engine's hits, best first.")
    scores: Annotated[tuple[Number, ...], Field(max_length=MAX_JOB_IDS)] | None = Field(
        None, description="The engine's score for each of `job_ids`, at any scale. Higher is better."
    )
    query: SearchText | None = Field(None, description="What was searched for, where the engine gives no scores.")

    @field_validator("profile")
    @classmethod
    def _instead_of_a_seeker(cls, profile: Visitor | None, others: ValidationInfo) -> Visitor | None:
        if profile is not None and others.data.get("seeker_id") is not None:
            raise ValueError("should be left out where there is a seeker_id")
        return profile

    @field_validator("scores")
    @classmethod
    def _one_for_each_job(cls, scores: tuple[float, ...] | None, others: ValidationInfo) -> tuple[float, ...] | None:
        if scores is not None and len(scores) != len(job_ids := others.data.get("job_ids", scores)):
            raise ValueError(f"should have one number for each of the {len(job_ids)} job_ids, not {len(scores)}")
        return scores

    @field_validator("query")
    @classmethod
    def _instead_of_scores(cls, query: str | None, others: ValidationInfo) -> str | None:
        if query is not None and others.data.get("scores") is not None:
            raise ValueError("should be left out where there are scores")
        return query


class CandidateOptions(Strict):
    n: PageSize = 10
    cursor: Cursor = None
    max_distance_km: float | None = Field(None, ge=0, description="Only seekers this near, or at an unknown distance.")
    explain: bool = Field(False, description="Add the reasons for each seeker, in words.")
    ranking: Ranking = Field("plan", description="`greedy` ranks by score alone, whoever was shown to others.")
    record: bool = Field(False, description="Log who is shown. They then give way in close calls for other jobs.")
    where: Conditions = Field(
        (), description="As for a list, on the seekers' attributes that `UNCROWD_CANDIDATE_FILTERS` names."
    )


class RecordsQuery(Strict):
    n: PageSize = 100
    cursor: Cursor = None
    where: Conditions = Field((), description="Only the records that meet these conditions, written as for a list.")


class JobsQuery(RecordsQuery):
    q: str = Field("", max_length=ID_CHARACTERS, description="Words of a title, an employer or an id.")


class SimilarOptions(Strict):
    n: PageSize = 10
    include: Include = None
    where: Conditions = Field((), description="As for a list: only the jobs that meet these conditions.")
    seeker_id: Id | None = Field(None, description="Only the jobs that this seeker may be shown.")


class Reason(Reply):
    kind: str
    """`title`, `skills`, `occupation`, `description`, `distance`, `remote`, `viewed`, `area`, `employer`, `taste`,
    `history`, `new`, `popular`, `model`, `given`, `search`, `uncrowded`, `open` or `fallback`."""
    text: str
    """A sentence in English. It may quote users' text."""
    params: dict[str, Any] = Field(default_factory=dict)
    """What a translation needs: `title`, `occupation`, `skills`, `employer` or `distance_km`, by kind."""


class Explanation(Reply):
    score: float
    """How well the two suit each other. Higher is better; the scale is the scorer's."""
    price: float
    """What is taken off the score. Higher means more crowded."""
    reasons: list[Reason]
    """The weightiest first."""


class Item(Reply):
    job_id: str
    """The job."""
    rank: int
    """Its place in the list, from 1, counted over all pages."""
    score: float
    """How well the two suit each other. Higher is better; the scale is the scorer's."""
    price: float
    """What is taken off the score. Higher means more crowded."""
    related: bool = True
    """False where nothing links the job to the seeker, and it only fills the list."""
    promoted: bool = False
    """Whether the job has a `boost` above 1, for the portal to label it."""
    job: StoredJob | None = None
    """Its record, with `include=job`."""
    explanation: Explanation | None = None
    """Why it is here, with `explain`."""


class Recommendations(Reply):
    seeker_id: str | None
    """Null for a visitor."""
    recommendation_id: str
    """Echo it in the events that follow, to credit them to this plan and ranking."""
    plan_id: str | None
    """Null until the first plan is published."""
    ranking: str
    """`plan` or `greedy`: the one asked for, or else the seeker's arm in a trial."""
    source: str
    """`plan`, `live` (scored now, with the plan's prices) or `fallback` (nothing related was found)."""
    items: list[Item]
    """The jobs, best first."""
    next_cursor: str | None
    """Send it as `cursor` for the next page. Null on the last."""
    recorded: Recorded = None


class RankedJobs(Recommendations):
    omitted: list[str]
    """The jobs that are unknown, that fail `where`, or that this seeker may not be shown, in the order given."""


class BatchEntry(Reply):
    """One seeker's list. Unless the status is `ok`, it has no items and no recommendation id."""

    seeker_id: str
    """The seeker."""
    status: str
    """`ok`, `unknown` or `inactive`."""
    recommendation_id: str | None = None
    """Echo it in the events that follow."""
    plan_id: str | None = None
    """The plan whose prices ranked the list."""
    ranking: str | None = None
    """`plan` or `greedy`: the one asked for, or else the seeker's arm in a trial."""
    source: str | None = None
    """`plan`, `live` or `fallback`, as for a single list."""
    items: list[Item] = Field(default_factory=list)
    """The jobs, best first."""
    next_cursor: str | None = None
    """For the next page of this seeker's own list."""
    recorded: Recorded = None


class BatchReply(Reply):
    results: list[BatchEntry]
    """In the order of `seeker_ids`."""


class CandidateExplanation(Reply):
    score: float
    """How well the two suit each other. Higher is better; the scale is the scorer's."""
    reasons: list[Reason]
    """The weightiest first."""


class Candidate(Reply):
    seeker_id: str
    """The seeker."""
    rank: int
    """Its place in the list, from 1, counted over all pages."""
    score: float
    """How well the two suit each other. Higher is better; the scale is the scorer's."""
    explanation: CandidateExplanation | None = None
    """Why they are here, with `explain`."""


class Candidates(Reply):
    job_id: str
    """The job."""
    items: list[Candidate]
    """The seekers, best first."""
    next_cursor: str | None = None
    """Send it as `cursor` for the next page. Null on the last."""
    recommendation_id: str | None = None
    """Names this page in the log of who was shown."""
    plan_id: str | None = None
    """The plan whose scorer ranked them. Null until the first is published."""
    ranking: str | None = None
    """`plan` or `greedy`."""
    recorded: Recorded = None


class SimilarJobs(Reply):
    job_id: str
    """The job that they resemble."""
    items: list[Item]
    """The most similar first."""
