"""The seekers as arrays, each with their own events, scores and exclusions."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any, Self

import numpy as np
import polars as pl

from uncrowd.arrays import Floats, Ints, Keys, Mask
from uncrowd.market.blocks import block_keys
from uncrowd.market.columns import filled, name_lists, text_lists, yearly_pay
from uncrowd.market.geography import places
from uncrowd.market.keys import contract_key, id_keys, name_keys
from uncrowd.market.ragged import Ragged
from uncrowd.market.schema import SEEKERS, conform
from uncrowd_client.records import EVENT_TYPES, EventType

# `job` is a row of the job table, `type` an index into EVENT_TYPES, `time` epoch seconds or NaN, and
# `position` the place in the list from 1, or 0 where it is unknown.
EVENT = np.dtype([("job", np.int32), ("type", np.uint8), ("time", np.float64), ("position", np.uint16)])
# `score` is -inf where a probability of 0 forbids the pair; the probabilities are NaN where none were given.
SCORE = np.dtype([("job", np.int32), ("score", np.float64), ("p_apply", np.float32), ("p_accept", np.float32)])
IMPRESSION = EVENT_TYPES.index("impression")


def of_type(events: Ragged, types: Iterable[EventType]) -> Mask:
    """Which of the events have one of these types."""
    return _among(*types)[events.values["type"]]


@cache
def _among(*types: EventType) -> Mask:
    return np.isin(EVENT_TYPES, types)


@dataclass(frozen=True)
class Seekers:
    records: pl.DataFrame
    keys: Keys
    active: Mask
    places: Floats
    areas: Ints  # where only a country or a region is known, its row of the gazetteer; else 0
    max_distance_km: Floats  # NaN for no limit
    remote_only: Mask
    excluded_titles: Ragged  # of texts
    contract_types: Ragged  # of keys; an empty row takes any contract
    blocked_employers: Ragged  # of keys
    licences: Ragged  # of keys
    lists_licences: Mask  # if not, it is unknown which they hold
    countries: Keys
    least_pay: Floats  # a year's, NaN for any
    currencies: Keys
    profiled: Mask  # active, and does not refuse profiling
    events: Ragged  # of EVENT. An inactive seeker has none, nor has one who refuses profiling
    withheld: Ragged  # of EVENT: those seekers' applications and their answers, which no score may read
    scores: Ragged  # of SCORE
    excluded: Ragged  # of job rows

    @classmethod
    def from_records(
        cls,
        records: pl.DataFrame,
        events: Ragged | None = None,
        scores: Ragged | None = None,
        excluded: Ragged | None = None,
    ) -> Self:
        records = conform(records, SEEKERS)
        active = filled(records["status"] != "inactive", True)
        profiled = active & filled(records["personalised"], True)
        return cls(
            records=records,
            keys=id_keys(records["id"]),
            active=active,
            places=places(records),
            areas=filled(records["area"], 0),
            max_distance_km=records["max_distance_km"].to_numpy(),
            remote_only=filled(records["remote_only"], False),
            excluded_titles=text_lists(records["excluded_titles"]),
            contract_types=name_lists(records["contract_types"], lambda name: [contract_key(name)]),
            blocked_employers=name_lists(records["blocked_employers"], block_keys),
            licences=name_lists(records["licences"]),
            lists_licences=records["licences"].is_not_null().to_numpy(),
            countries=name_keys(records["country"]),
            least_pay=yearly_pay(records, "min_salary", usual_period="year"),
            currencies=name_keys(records["salary_currency"]),
            profiled=profiled,
            **_sorted_by_use(profiled, events or Ragged.empty(len(records), EVENT)),
            scores=scores or Ragged.empty(len(records), SCORE),
            excluded=excluded or Ragged.empty(len(records), np.int32),
        )

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def ids(self) -> pl.Series:
        return self.records["id"]

    def with_withheld(self) -> Self:
        """With the withheld events among the others, for counting applications."""
        parts = self.events, self.withheld
        owners, values = np.concatenate([p.owners for p in parts]), np.concatenate([p.values for p in parts])
        return replace(self, events=Ragged.group(owners, values, len(self)), withheld=Ragged.empty(len(self), EVENT))

    def with_events(self, events: Ragged, **others: Any) -> Self:
        """With these in place of both their events and their withheld ones."""
        return self.but(**_sorted_by_use(self.profiled, events), **others)

    def but(self, **changes: Any) -> Self:
        """`replace`, which would take as long as a live list's ranking."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self), **changes)
        return copy

    def take(self, rows: Ints) -> Self:
        columns = (getattr(self, field.name) for field in fields(self))
        taken: list[Any] = [column.take(rows) if isinstance(column, Ragged) else column[rows] for column in columns]
        return type(self)(*taken)


def _sorted_by_use(profiled: Mask, events: Ragged) -> dict[str, Any]:
    """Every scorer, trainer and request gets its events through here, so none sees those that it must not use."""
    if np.count_nonzero(profiled) == len(profiled):
        return {"events": events, "withheld": Ragged.empty(len(profiled), EVENT)}
    kept = np.repeat(profiled, events.lengths)
    return {
        "events": events.where(kept),
        "withheld": events.where(~kept & of_type(events, ["apply", "reject", "hire"])),
    }
