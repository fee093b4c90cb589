"""Which jobs one request asks for, among those that are eligible."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from uncrowd.api.lists.visitors import VisitorState
from uncrowd.api.where import meeting, values_under
from uncrowd.arrays import ALONE, Ints, Mask
from uncrowd.market.columns import epoch_seconds, records_at
from uncrowd.market.eligibility import too_far
from uncrowd.market.ragged import Ragged
from uncrowd.mirror.indexes import JobColumn
from uncrowd.mirror.job_table import JobTable
from uncrowd.mirror.seeker_table import profile_arrays
from uncrowd.mirror.view import SeekerState, View
from uncrowd.settings import Settings
from uncrowd_client.messages.conditions import Condition, by_key
from uncrowd_client.messages.lists import FilterOptions
from uncrowd_client.records import JobFields
from uncrowd_client.values import instant

KEPT_FACETS = 32
KEPT_ANSWERS = 8  # for each key
KEPT_SHARE = 1 / 8  # of the jobs. The rows of so many take the room that their mask does


class Filter(NamedTuple):
    passes: Callable[[Ints], Mask]  # which of these rows do. It costs by the rows given, not by the table
    passing: Ints | None = None  # all that do, where that is known without a search


class Facet:
    """Every job's values under one key."""

    def __init__(self, key: str) -> None:
        self._column = JobColumn(lambda table, rows: values_under(key, records_at(table.jobs.records, rows), JobFields))
        self._values: Ragged | None = None

    async def meeting(self, table: JobTable, conditions: Sequence[Condition]) -> Filter:
        if (values := await self._column.of(table)) is not self._values:
            self._values, self._meeting = values, lru_cache(KEPT_ANSWERS)(partial(_filter_for, values))
        return self._meeting(*conditions)


def _filter_for(values: Ragged, *conditions: Condition) -> Filter:
    met = meeting(values, *conditions)
    return Filter(met.take, np.flatnonzero(met) if met.sum() <= KEPT_SHARE * len(met) else None)


class FilterMaker:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._facet = lru_cache(KEPT_FACETS)(Facet)

    async def passing(self, view: View, where: tuple[str, ...], rows: Ints) -> Ints:
        for passes, _ in await self._meeting(view, by_key(where).values()):
            rows = rows[passes(rows)]
        return rows

    async def _meeting(self, view: View, groups: Iterable[Sequence[Condition]]) -> list[Filter]:
        """A filter for each group of conditions on one key."""
        return [await self._facet(group[0].key).meeting(view.table, group) for group in groups]

    async def asked_for(self, options: FilterOptions, view: View, seeker: SeekerState | VisitorState) -> list[Filter]:
        jobs, groups = view.jobs, options.conditions()
        filters = await self._meeting(view, groups) if groups else []
        if options.posted_after is not None:
            earliest = instant(options.posted_after, self._settings.timezone).timestamp()
            filters.append(Filter(lambda rows: epoch_seconds(jobs.records["posted_at"][rows]) > earliest))
        if options.max_distance_km is not None:
            home = profile_arrays(seeker.fields, view.table.geocoder)
            limit_km = np.array([options.max_distance_km])
            filters.append(Filter(lambda rows: ~too_far(home, ALONE, limit_km, jobs, rows)[0] | jobs.remote[rows]))
        return filters
