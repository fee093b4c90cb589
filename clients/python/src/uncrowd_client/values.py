"""The types of the records' fields, each with the rules that its values obey."""

from datetime import UTC, datetime, time, timedelta, tzinfo
from typing import Annotated, Any, Literal

import orjson
from pydantic import AfterValidator, BeforeValidator, Field

from uncrowd_client import limits
from uncrowd_client.codes import country_code, currency_code

EARLIEST_YEAR = 1900
LATEST_TIME = datetime(9999, 12, 29)  # exports write 9999-12-31 for "never", which a change of zone would overflow
EXACT_INTEGERS = 2**53  # past this a float has lost digits


def _number_as_text(value: object) -> object:
    if type(value) is str:
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < EXACT_INTEGERS:
        value = int(value)
    return str(value) if type(value) is int else value


def _refuse_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


def _representable(moment: datetime) -> datetime:
    if moment.year < EARLIEST_YEAR:
        raise ValueError(f"should not be before the year {EARLIEST_YEAR}")
    return _capped(moment)


def _capped(moment: datetime) -> datetime:
    return moment if moment.year < LATEST_TIME.year else min(moment, LATEST_TIME.replace(tzinfo=moment.tzinfo))


def check_nesting(value: object, room: int = limits.NESTING) -> None:
    if isinstance(value, dict | list):
        if not room:
            raise ValueError(f"is nested more than {limits.NESTING} levels deep")
        for item in value.values() if isinstance(value, dict) else value:
            if type(item) in (dict, list):
                check_nesting(item, room - 1)


def storable_attributes(attributes: dict[str, Any]) -> dict[str, Any]:
    check_nesting(attributes)
    try:
        packed = orjson.dumps(attributes)
    except TypeError as error:
        raise ValueError(f"should hold JSON values only ({error})") from None
    if len(packed) > limits.ATTRIBUTES_BYTES:
        raise ValueError(f"should take at most {limits.ATTRIBUTES_BYTES // limits.KB} KB as JSON")
    if orjson.loads(packed) != attributes:  # NaN and infinity come back as null
        raise ValueError("should hold JSON values only, and finite numbers")
    return attributes


def _number(**bounds: Any) -> Any:
    return Field(allow_inf_nan=False, **bounds)


_FROM_NUMBER, _NOT_BOOLEAN = BeforeValidator(_number_as_text), BeforeValidator(_refuse_boolean)

_IdText = Annotated[str, Field(min_length=1, max_length=limits.ID_CHARACTERS)]
Id = Annotated[_IdText, BeforeValidator(_number_as_text, json_schema_input_type=_IdText | int)]
Text = Annotated[str, Field(max_length=limits.TEXT_CHARACTERS), _FROM_NUMBER]
Url = Annotated[str, Field(max_length=limits.URL_CHARACTERS)]
Description = Annotated[str, Field(max_length=limits.DESCRIPTION_CHARACTERS)]
Words = Annotated[list[Text], Field(max_length=limits.LIST_ITEMS)]
Country = Annotated[str, AfterValidator(country_code)]
Countries = Annotated[list[Country], Field(max_length=limits.LIST_ITEMS)]
Currency = Annotated[str, AfterValidator(currency_code)]
Period = Literal["hour", "day", "week", "month", "year"]

Capacity = Annotated[int, Field(ge=0, le=limits.CAPACITY), _NOT_BOOLEAN]
Position = Annotated[int, Field(ge=1, le=limits.POSITION), _NOT_BOOLEAN]
Number = Annotated[float, _number(), _NOT_BOOLEAN]
Probability = Annotated[float, _number(ge=0, le=1), _NOT_BOOLEAN]
Latitude = Annotated[float, _number(ge=-90, le=90), _NOT_BOOLEAN]
Longitude = Annotated[float, _number(ge=-180, le=180), _NOT_BOOLEAN]
Distance = Annotated[float, _number(ge=0), _NOT_BOOLEAN]
Pay = Annotated[float, _number(ge=0), _NOT_BOOLEAN]
Boost = Annotated[float, _number(ge=0.1, le=10), _NOT_BOOLEAN]
Vector = Annotated[
    list[Annotated[float, _number(ge=-limits.VECTOR_MAGNITUDE, le=limits.VECTOR_MAGNITUDE, strict=True)]],
    Field(min_length=1, max_length=limits.VECTOR_LENGTH),
]

Time = Annotated[datetime, AfterValidator(_representable)]
"""ISO 8601, or epoch seconds or milliseconds. One without a zone stays so until `instant` gives it the service's."""
Attributes = Annotated[dict[str, Any], AfterValidator(storable_attributes)]


def instant(moment: datetime, timezone: tzinfo, *, expiry: bool = False) -> datetime:
    """The moment in UTC. An expiry that is a bare date, or a midnight without a zone, includes that day."""
    if moment.tzinfo is not None and moment.year < LATEST_TIME.year - 1:
        return moment.astimezone(UTC)
    moment = _capped(moment)
    if moment.tzinfo is None:
        whole_day = expiry and moment.time() == time.min
        moment = (moment + timedelta(days=whole_day)).replace(tzinfo=timezone)
    return _capped(moment.astimezone(UTC))
