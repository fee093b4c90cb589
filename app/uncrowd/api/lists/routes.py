"""Lists of jobs: for a seeker, a visitor, or many seekers at once."""

from typing import Annotated

from fastapi import Query, Response

from uncrowd.api.context import TheServices
from uncrowd.api.lists import recommender
from uncrowd.api.problems import problems
from uncrowd.api.routing import IdempotencyKey, PathId, json_reply, json_with_list, new_router
from uncrowd_client.messages.lists import (
    BatchReply,
    BatchRequest,
    ListOptions,
    Recommendations,
)
from uncrowd_client.messages.visitors import Visitor

router = new_router("Lists")


@router.get("/seekers/{seeker_id}/recommendations", response_model=Recommendations, responses=problems(404))
async def get_recommendations(
    seeker_id: PathId,
    options: Annotated[ListOptions, Query()],
    services: TheServices,
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """The seeker's list. It holds every write that was acknowledged before the request."""
    return json_reply(await recommender.for_seeker(services, seeker_id, options.sent_under(idempotency_key)))


@router.post("/recommendations", response_model=Recommendations)
async def recommend_for_profile(
    profile: Visitor, options: Annotated[ListOptions, Query()], services: TheServices
) -> Response:
    """A list for a visitor, from the profile and the events in the body. Nothing of it is stored."""
    return json_reply(await recommender.for_visitor(services, profile, options))


@router.post("/recommendations/batch", response_model=BatchReply)
async def recommend_for_batch(
    request: BatchRequest, services: TheServices, idempotency_key: IdempotencyKey = None
) -> Response:
    """Many seekers' lists, in the order given. An unknown or inactive seeker never fails the batch."""
    entries = recommender.for_batch(services, request.sent_under(idempotency_key))
    return await json_with_list({}, "results", ([entry] async for entry in entries))
