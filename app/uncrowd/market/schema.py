"""The four kinds of record as tables. Files and the store both produce these, and a market is built from them."""

from collections.abc import Mapping
from typing import Literal, get_args

import polars as pl

Kind = Literal["jobs", "seekers", "events", "scores"]
EventType = Literal["impression", "view", "click", "save", "dismiss", "apply", "reject", "hire"]
EVENT_TYPES: tuple[EventType, ...] = get_args(EventType)
EXCLUDING_TYPES: tuple[EventType, ...] = ("dismiss", "apply", "reject", "hire")

TIME = pl.Datetime("us", "UTC")
WORDS = pl.List(pl.String)


def _schema(*parts: Mapping[str, pl.DataType | type[pl.DataType]]) -> pl.Schema:
    return pl.Schema({name: kind for part in parts for name, kind in part.items()})


_PROFILE = _schema(
    {
        "id": pl.String,
        "title": pl.String,
        "description": pl.String,
        "skills": WORDS,
        "occupation": pl.String,
        "location": pl.String,
        "latitude": pl.Float64,
        "longitude": pl.Float64,
        "status": pl.String,
        "vector": pl.List(pl.Float32),
        "attributes": pl.String,  # a JSON object
    }
)
JOBS = _schema(
    _PROFILE,
    {
        "capacity": pl.Int64,
        "employer": pl.String,
        "contract_type": pl.String,
        "remote": pl.Boolean,
        "url": pl.String,
        "posted_at": TIME,
        "expires_at": TIME,  # the first instant at which the ad is no longer shown
        "feed": pl.String,
        "openings_left": pl.Int64,  # null where it is to be worked out from the hires among the events
    },
)
SEEKERS = _schema(
    _PROFILE,
    {
        "max_distance_km": pl.Float64,
        "contract_types": WORDS,
        "blocked_employers": WORDS,
        "discoverable": pl.Boolean,
    },
)
PAIRS = pl.Schema({"seeker_id": pl.String, "job_id": pl.String})
EVENTS = _schema(PAIRS, {"type": pl.String, "id": pl.String, "timestamp": TIME, "recommendation_id": pl.String})
SCORES = _schema(PAIRS, {"score": pl.Float64, "p_apply": pl.Float64, "p_accept": pl.Float64})

SCHEMAS: dict[Kind, pl.Schema] = {"jobs": JOBS, "seekers": SEEKERS, "events": EVENTS, "scores": SCORES}


def conform(table: pl.DataFrame | None, schema: pl.Schema) -> pl.DataFrame:
    """The table with exactly the schema's columns. A null means that the field was not supplied."""
    if table is None:
        return schema.to_frame()
    if table.schema == schema:
        return table
    absent = (pl.lit(None, dtype).alias(name) for name, dtype in schema.items() if name not in table.columns)
    return table.with_columns(absent).select(schema.names()).cast(schema)
