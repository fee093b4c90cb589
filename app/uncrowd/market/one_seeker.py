"""One seeker for a request. A table of their record costs more than their list does, so it is made only if read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import polars as pl

from uncrowd.market.geography import on_sphere
from uncrowd.market.schema import with_fields
from uncrowd.market.seekers import Seekers


@dataclass(eq=False)
class LoneRecord:
    limits: pl.DataFrame  # the fields that many seekers share
    own: Mapping[str, Any]  # the others: texts, place, vector and attributes

    @cached_property
    def table(self) -> pl.DataFrame:
        return with_fields(self.limits, "seekers", self.own)


Records: TypeAlias = pl.DataFrame | LoneRecord


class OneSeeker(Seekers):
    _record: LoneRecord | None = None  # what `replace` and `take` give has a table

    @classmethod
    def of(cls, limits: Seekers, own: Mapping[str, Any]) -> Self:
        seeker, home = object.__new__(cls), np.array([[own.get("latitude", np.nan)], [own.get("longitude", np.nan)]])
        vars(seeker).update(vars(limits), places=on_sphere(*home))
        vars(seeker)["_record"] = LoneRecord(vars(seeker).pop("records"), own)
        return seeker

    @cached_property
    def records(self) -> pl.DataFrame:
        assert self._record
        return self._record.table


def records_of(seekers: Seekers) -> Records:
    """The same object for every list of a visit."""
    return seekers._record if isinstance(seekers, OneSeeker) and seekers._record else seekers.records


def texts_under(records: Records, name: str) -> list[Any]:
    """The cells of a text or of the skills. A field that these records lack, as seekers do an employer, gives None."""
    if isinstance(records, LoneRecord):
        return [records.own.get(name)]
    return records.get_column(name).to_list() if name in records else [None] * len(records)
