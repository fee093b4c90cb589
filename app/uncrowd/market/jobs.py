"""The jobs as arrays."""

from dataclasses import dataclass, fields
from datetime import datetime
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from uncrowd.arrays import Floats, Ints, Keys, Mask
from uncrowd.market.blocks import employer_keys
from uncrowd.market.columns import epoch_seconds, listed, name_lists, records_at, yearly_pay
from uncrowd.market.copies import Copies, ad_keys
from uncrowd.market.geography import cosines, further_places, places
from uncrowd.market.keys import UNNAMED, contract_keys, id_keys, name_keys
from uncrowd.market.name_sets import NameSets
from uncrowd.market.ragged import Ragged
from uncrowd.market.schema import JOBS, conform
from uncrowd.market.trades import Trades
from uncrowd_client.records import Fields


def openings_left(capacity: int | None, hired: int) -> int:
    """A job whose capacity was never supplied keeps its one opening, whatever its hires."""
    return 1 if capacity is None else max(capacity - hired, 0)


def why_unavailable(job: Fields, now: float) -> list[str]:
    """Why one job, with its `openings_left`, is shown to nobody. `Jobs.available` is the same rule for many."""
    expired = (expiry := job.get("expires_at")) and datetime.fromisoformat(expiry).timestamp() <= now
    reasons = {"expired": expired, "closed": job.get("status") == "closed", "full": job.get("openings_left") == 0}
    return [reason for reason, holds in reasons.items() if holds]


@dataclass(frozen=True)
class Jobs:
    """One row per job, closed ones too: events on them still inform the scorers."""

    records: pl.DataFrame
    keys: Keys
    openings: Ints  # 0 for a closed or full job
    expires_at: Floats  # epoch seconds, NaN for never
    places: Floats
    further_places: Ragged
    areas: Ints  # where only a country or a region is known, its row of the gazetteer; else 0
    remote: Mask
    employers: Keys
    employer_names: NameSets  # the keys of the blocks that cover the job
    contract_types: NameSets
    required_licences: NameSets
    remote_countries: NameSets  # empty unless the job is remote
    top_pay: Floats  # a year's, NaN where unknown
    pay_ranges: Floats  # (jobs, 2), by the year where the period is known; only to tell copies apart
    currencies: Keys
    boost: Floats
    ads: Keys  # equal for copies of one ad, though their pay must be alike too

    @classmethod
    def from_records(cls, records: pl.DataFrame) -> Self:
        records = conform(records, JOBS)
        openings = pl.when(pl.col("status") == "closed").then(0).otherwise(pl.coalesce("openings_left", "capacity", 1))
        countries = records.select(pl.when("remote").then("remote_countries")).to_series()
        contract_types = NameSets.of(name_lists(listed(records, "contract_types"), contract_keys))
        return cls(
            records=records,
            keys=id_keys(records["id"]),
            openings=records.select(openings).to_series().to_numpy(writable=True),
            expires_at=epoch_seconds(records["expires_at"]),
            places=places(records),
            further_places=further_places(records),
            areas=records["area"].fill_null(0).to_numpy(writable=True),
            remote=records["remote"].fill_null(False).to_numpy(writable=True),
            employers=name_keys(records["employer"]),
            employer_names=NameSets.of(name_lists(listed(records, "employer"), employer_keys)),
            contract_types=contract_types,
            required_licences=NameSets.of(name_lists(records["required_licences"])),
            remote_countries=NameSets.of(name_lists(countries)),
            top_pay=yearly_pay(records, "salary_max"),
            pay_ranges=np.column_stack([yearly_pay(records, bound, "year") for bound in ("salary_min", "salary_max")]),
            currencies=name_keys(records["salary_currency"]),
            boost=records["boost"].fill_null(1.0).to_numpy(writable=True),
            ads=ad_keys(records, contract_types.keys),
        )

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def ids(self) -> pl.Series:
        return self.records["id"]

    def take(self, rows: Ints) -> Self:
        columns = (getattr(self, field.name) for field in fields(self) if field.name != "records")
        taken: list[Any] = [each.take(rows) if isinstance(each, Ragged | NameSets) else each[rows] for each in columns]
        return type(self)(records_at(self.records, rows), *taken)

    def keep_copies_of(self, earlier: Self, changed: Ints) -> None:
        """Only these rows differ from an earlier table's, and finding all copies costs by the whole table."""
        if "copies" in vars(earlier):
            ads = np.concatenate([self.ads[changed], earlier.ads[changed[changed < len(earlier)]]])
            rows = np.union1d(changed, np.flatnonzero(np.isin(self.ads, ads[ads != UNNAMED])))
            vars(self)["copies"] = earlier.copies.regrouped(rows, self.ads, self.pay_ranges)

    @cached_property
    def copies(self) -> Copies:
        return Copies.among(self.ads, self.pay_ranges)

    @cached_property
    def trades(self) -> Trades:
        return Trades(self.records["title"].fill_null(self.records["occupation"]))

    @cached_property
    def has_areas(self) -> bool:
        return bool(self.areas.any())

    def cosines_from(self, homes: Floats, rows: Ints) -> Floats:
        """(homes, w), to the nearest place of each of w jobs: shared ones (w,), or each home's own (homes, w)."""
        further = self.further_places.take(rows.ravel()) if len(self.further_places.values) else None
        return cosines(homes, self.places.take(rows, axis=0), further)

    def available(self, now: float, rows: Ints | slice = slice(None)) -> Mask:
        """Which jobs may be shown to anyone: open, not full and not expired."""
        return self._shown_until[rows] > now

    @cached_property
    def _shown_until(self) -> Floats:
        return np.where(self.openings > 0, np.fmin(self.expires_at, np.inf), -np.inf)

    def openings_at(self, now: float) -> Ints:
        return np.where(self.available(now), self.openings, 0)
