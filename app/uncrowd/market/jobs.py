"""The jobs as arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from uncrowd.arrays import Floats, Ints, Keys, Mask
from uncrowd.market.columns import epoch_seconds
from uncrowd.market.geography import places
from uncrowd.market.keys import id_keys, name_keys
from uncrowd.market.schema import JOBS, conform


def openings_left(capacity: int | None, hired: int) -> int:
    """A job whose capacity was never supplied keeps its one opening, whatever its hires."""
    return 1 if capacity is None else max(capacity - hired, 0)


@dataclass(frozen=True)
class Jobs:
    """One row per job, closed ones too: events on them still inform the scorers."""

    records: pl.DataFrame
    keys: Keys
    openings: Ints  # 0 for a closed or full job
    expires_at: Floats  # epoch seconds, NaN for never
    places: Floats
    remote: Mask
    contract_types: Keys
    employers: Keys

    @classmethod
    def from_records(cls, records: pl.DataFrame) -> Self:
        records = conform(records, JOBS)
        openings = pl.when(pl.col("status") == "closed").then(0).otherwise(pl.coalesce("openings_left", "capacity", 1))
        return cls(
            records=records,
            keys=id_keys(records["id"]),
            openings=records.select(openings).to_series().to_numpy(writable=True),
            expires_at=epoch_seconds(records["expires_at"]),
            places=places(records),
            remote=records["remote"].fill_null(False).to_numpy(writable=True),
            contract_types=name_keys(records["contract_type"]),
            employers=name_keys(records["employer"]),
        )

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def ids(self) -> pl.Series:
        return self.records["id"]

    def available(self, now: float, rows: Ints | slice = slice(None)) -> Mask:
        """Which jobs may be shown to anyone: open, not full and not expired."""
        return (self.openings[rows] > 0) & ~(self.expires_at[rows] <= now)

    def openings_at(self, now: float) -> Ints:
        return np.where(self.available(now), self.openings, 0)
