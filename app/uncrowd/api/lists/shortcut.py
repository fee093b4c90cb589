"""FastAPI takes longer to route a request and gather its parameters than a list takes to make.

So a plain and valid request for a list is answered here. All others go the long way, which words the refusals.
"""

import re
from collections.abc import Awaitable
from functools import lru_cache, partial

import orjson
from pydantic import ValidationError
from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from uncrowd.api.lists import recommender
from uncrowd.api.lists.items import Json
from uncrowd.api.lists.routes import router
from uncrowd.api.problems import problem_for
from uncrowd.errors import UncrowdError
from uncrowd.store.receipts import name_request
from uncrowd_client.limits import ID_CHARACTERS
from uncrowd_client.messages.lists import ListOptions
from uncrowd_client.messages.visitors import Visitor

_FOR_SEEKER, _FOR_VISITOR, *_ = router.routes
_SEEKER_PATH = re.compile(f"/v1/seekers/([^/%]{{1,{ID_CHARACTERS}}})/recommendations")
_REPEATABLE = "contract_type", "exclude", "where"
_JSON = b"application/json"


class ListShortcut:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].endswith("/recommendations"):
            return await self.app(scope, receive, send)
        headers, options, reply = dict(scope["headers"]), _options(scope["query_string"]), None
        asked, services = (scope["method"], scope["path"], headers.get(b"content-type")), scope["state"]["services"]
        has_body = b"content-length" in headers or b"transfer-encoding" in headers
        if options and scope["method"] == "GET" and not has_body and (path := _SEEKER_PATH.fullmatch(scope["path"])):
            name_request(key := headers.get(b"idempotency-key", b"").decode("latin-1"))
            scope["route"], reply = _FOR_SEEKER, recommender.for_seeker(services, path[1], options.sent_under(key))
        elif options and asked == ("POST", "/v1/recommendations", _JSON):
            if visitor := _visitor(first := await receive()):
                scope["route"], reply = _FOR_VISITOR, recommender.for_visitor(services, visitor, options)
            receive = partial(_receive_again, [first], receive)
        return await (_answer(reply, scope, receive, send) if reply else self.app(scope, receive, send))


async def _answer(reply: Awaitable[Json], scope: Scope, receive: Receive, send: Send) -> None:
    try:
        body = orjson.dumps(await reply)
    except Exception as error:
        await problem_for(error)(scope, receive, send)
        if not isinstance(error, UncrowdError):
            raise
    else:
        headers = (b"content-length", b"%d" % len(body)), (b"content-type", _JSON)
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": body})


@lru_cache(maxsize=256)
def _options(query: bytes) -> ListOptions | None:
    given = QueryParams(query)
    if any(len(given.getlist(name)) > 1 for name in given if name not in _REPEATABLE):
        return None
    try:
        return ListOptions.model_validate({**given, **{name: given.getlist(name) for name in _REPEATABLE}})
    except ValidationError:
        return None


def _visitor(message: Message) -> Visitor | None:
    """The server hands over a body in pieces that are far smaller than the limit, so one that is whole is within it."""
    try:
        return None if message.get("more_body") else Visitor.model_validate(orjson.loads(message.get("body", b"")))
    except (ValidationError, orjson.JSONDecodeError):
        return None


async def _receive_again(unread: list[Message], receive: Receive) -> Message:
    return unread.pop() if unread else await receive()
