"""Why a job suits a seeker, in words that a portal can show and in parts that it can translate."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from uncrowd.api.lists.live import LiveScores
from uncrowd.api.lists.page import RankedRows
from uncrowd.arrays import Ints
from uncrowd.market.columns import records_at
from uncrowd.market.geography import arc_km
from uncrowd.scoring.scorer import Evidence
from uncrowd_client.records import Fields

MOST_SKILLS_NAMED = 5

Reason: TypeAlias = dict[str, Any]


class Wording(NamedTuple):
    plain: str
    particular: str = ""  # where the reason's parameter has a value


FOR_SEEKERS = {
    "title": Wording(
        "It is close to the work you are looking for.", "It is close to the work you are looking for: {}."
    ),
    "skills": Wording("It is related to your skills.", "It asks for skills that you have: {}."),
    "occupation": Wording("It is close to your occupation."),
    "description": Wording("The ad has things in common with your profile."),
    "distance": Wording("It is less than 1 km from you.", "It is about {} km from you."),
    "viewed": Wording("It is like jobs that you showed interest in."),
    "area": Wording("It is near jobs that you showed interest in."),
    "employer": Wording("You showed interest in this employer.", "You showed interest in this employer: {}."),
    "taste": Wording("It has details in common with jobs that you showed interest in."),
    "new": Wording("It was posted recently."),
    "popular": Wording("Other people have shown interest in it."),
    "history": Wording("People interested in the same jobs as you were interested in this one too."),
    "model": Wording("People with a profile or a history like yours have been interested in such jobs."),
    "given": Wording("It was rated as a match for you."),
    "remote": Wording("It is farther than you want to travel, but can be done remotely."),
    "search": Wording("It matches your search."),
    "uncrowded": Wording(
        "It is less crowded than your closest matches, so you face less competition.",
        "It is less crowded than your closest matches: the number of applicants is likely to be about {}.",
    ),
    "open": Wording("It is open to you."),
    "fallback": Wording("It is open to you, though we found nothing that links it to your profile."),
}
FOR_RECRUITERS = {
    "title": Wording("They are looking for similar work.", "They are looking for similar work: {}."),
    "skills": Wording("Their skills are related to the job.", "They have skills that the job asks for: {}."),
    "occupation": Wording("Their occupation is close to the job's."),
    "description": Wording("Their profile has things in common with the ad."),
    "distance": Wording("They live less than 1 km away.", "They live about {} km away."),
    "viewed": Wording("Their interests are close to this job."),
    "history": Wording("People with similar interests were interested in this job."),
    "model": Wording("People with a profile or a history like theirs have been interested in such jobs."),
    "given": Wording("They were rated as a match for the job."),
    "remote": Wording("The job is farther than they want to travel, but can be done remotely."),
}


def explain(live: LiveScores, rows: Ints) -> list[list[Reason]]:
    """For each job, what links it to the seeker."""
    evidence, seeker = live.evidence(rows), live.seeker
    kilometres = arc_km(live.jobs.cosines_from(seeker.places, rows))[0]
    profile = seeker.records.row(0, named=True)
    return [
        links({kind: evidence[kind][place] for kind in evidence}, profile, job, kilometres[place], FOR_SEEKERS)
        for place, job in enumerate(records_at(live.jobs.records, rows).drop("vector").iter_rows(named=True))
    ]


def explain_hits(live: LiveScores | None, hits: RankedRows) -> list[list[Reason]]:
    """The search, and then whatever links each hit to the seeker."""
    reasons = [[] if np.isnan(relevance) else [reason("search")] for relevance in hits.scores]
    if live and len(places := np.flatnonzero(np.isin(hits.rows, live.rows[~np.isnan(live.scores)]))):
        for place, personal in zip(places, explain(live, hits.rows[places]), strict=True):
            reasons[place] += personal
    return [found or [reason("fallback")] for found in reasons]


def as_search_result(reasons: list[Reason]) -> list[Reason]:
    """In a saved search, the title that was matched is the search's text and not the seeker's own."""
    return [reason("search"), *(each for each in reasons if each["kind"] not in ("title", "open", "fallback"))]


def links(
    points: Mapping[Evidence, float], seeker: Fields, job: Fields, kilometres: float, wordings: Mapping[str, Wording]
) -> list[Reason]:
    """The evidence that added to one pair's score, strongest first."""
    kinds: list[str] = [
        kind for kind in sorted(points, key=lambda kind: -points[kind]) if points[kind] > 0 and kind in wordings
    ]
    if job["remote"] and seeker["max_distance_km"] is not None and kilometres > seeker["max_distance_km"]:
        kinds.append("remote")
    return [reason(kind, wordings, **_params(kind, seeker, job, kilometres)) for kind in kinds]


def reason(kind: str, wordings: Mapping[str, Wording] = FOR_SEEKERS, **params: Any) -> Reason:
    wording, value = wordings[kind], next(iter(params.values()), None)
    named = ", ".join(value[:MOST_SKILLS_NAMED]) if isinstance(value, list) else value
    text = wording.particular.format(named) if named and wording.particular else wording.plain
    return {"kind": kind, "text": text, "params": params}


def _params(kind: str, seeker: Fields, job: Fields, kilometres: float) -> dict[str, Any]:
    match kind:
        case "title" | "occupation":
            return {kind: seeker[kind]}
        case "employer":
            return {kind: job[kind]}
        case "distance" | "remote":
            return {"distance_km": round(float(kilometres)) if kilometres >= 1 else 0}
        case "skills":
            held = {skill.strip().casefold() for skill in seeker["skills"] or ()}
            return {"skills": [skill for skill in job["skills"] or () if skill.strip().casefold() in held]}
    return {}
