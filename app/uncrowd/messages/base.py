"""What all messages have in common, and the replies that any route may give."""

from pydantic import BaseModel, ConfigDict


class Strict(BaseModel):
    """A request. An unknown field is refused, so that a typo cannot pass silently."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)


class Reply(BaseModel):
    """A reply. It may gain fields, and a text field may gain values, so neither is checked against a closed list."""

    model_config = ConfigDict(extra="allow", use_attribute_docstrings=True)


class Fault(Reply):
    field: str
    message: str


class Problem(Reply):
    """An error, as RFC 9457 has it."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    errors: list[Fault] = []


class Health(Reply):
    status: str = "ok"
