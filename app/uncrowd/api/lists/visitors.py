"""A visitor, in the form that a stored seeker has."""

import time
from dataclasses import dataclass
from datetime import tzinfo
from operator import itemgetter
from typing import Self

import numpy as np
import orjson
import polars as pl

from uncrowd.arrays import Ints
from uncrowd.market.ragged import Ragged
from uncrowd.market.seekers import EVENT, SCORE, Seekers
from uncrowd.mirror.job_table import JobTable
from uncrowd.mirror.mirror import Mirror
from uncrowd.mirror.seeker_table import one_seeker
from uncrowd.mirror.view import View
from uncrowd.store.formats import FIRST_EXCLUDING, TYPE_CODES
from uncrowd_client.messages.visitors import Visitor
from uncrowd_client.records import Fields, patched
from uncrowd_client.values import instant

ONE_TOWN_DEGREES = 1
_NO_SCORES = Ragged.empty(1, SCORE)


@dataclass(slots=True)
class VisitorState:
    id: str | None
    fields: Fields
    seekers: Seekers  # themselves alone
    event_count: int  # without impressions
    _table: JobTable
    _rows: list[int]  # of the jobs in their events: see `JobTable.rows_or_past`

    @classmethod
    async def of(cls, visitor: Visitor, view: View, mirror: Mirror, timezone: tzinfo) -> Self:
        table, now = view.table, time.time()
        rows = {event.job_id: view.row_of.get(event.job_id, -1) for event in visitor.events or ()}
        if -1 in rows.values():
            numbers = await mirror.numbers_of([id_ for id_, row in rows.items() if row < 0])
            found = table.rows_or_past(np.fromiter(numbers.values(), np.int64)).tolist()
            rows = {id_: row for id_, row in rows.items() if row >= 0} | dict(zip(numbers, found, strict=True))
        known = [event for event in visitor.events or () if event.job_id in rows]
        times = [  # those with no time are dated a second apart, to keep their order
            instant(event.timestamp, timezone).timestamp() if event.timestamp else now + place - len(known)
            for place, event in enumerate(known)
        ]
        dated = [(rows[event.job_id], TYPE_CODES[event.type], at, 0) for event, at in zip(known, times, strict=True)]
        events = Ragged.single(np.array(sorted(dated, key=itemgetter(2)), EVENT))
        excluded = await _open_rows(table, [row for row, code, *_ in dated if code >= FIRST_EXCLUDING])

        geocoder, fields = view.table.geocoder, patched({}, vars(visitor) | {"events": None})
        if visitor.location and geocoder.is_unplaced(fields):
            if (town := view.memo.get(key := ("town", visitor.location))) is None:
                town = view.memo.keep(key, _town_among_the_ads(visitor.location, view.jobs.records))
            fields |= town
        # The id draws the ties. Without one, what lasts through the visit does, so asking again gives the same list.
        lasting = [fields, known[0].job_id] if known else fields
        name = visitor.id or orjson.dumps(lasting, option=orjson.OPT_SORT_KEYS).decode()
        seekers = one_seeker(name, fields, geocoder, events, _NO_SCORES, Ragged.single(excluded))
        count = sum(event.type != "impression" for event in known)
        return cls(visitor.id, fields, seekers, count, table, list(rows.values()))

    async def seen(self) -> Ints:
        """The rows of the jobs in their events."""
        return await _open_rows(self._table, self._rows)


async def _open_rows(table: JobTable, rows: list[int]) -> Ints:
    """A job that has left the table is stood for by a copy, or left out."""
    if min(rows, default=0) >= 0:
        return np.array(rows, np.int64)
    found = await table.rows_or_copies(np.array([table.numbers[row] if row >= 0 else -row for row in rows]))
    return found[found >= 0]


def _town_among_the_ads(name: str, jobs: pl.DataFrame) -> Fields:
    """The coordinates for a name that fits several towns, such as Manchester, if the ads name only one of them."""
    named = jobs["location"].str.contains(f"(?i)^{pl.escape_regex(name.strip())}(,|$)")
    degrees = jobs.select("latitude", "longitude").filter(named).drop_nulls()
    is_one_town = len(degrees) and np.ptp(degrees.to_numpy(), axis=0).max() < ONE_TOWN_DEGREES
    return degrees.median().row(0, named=True) if is_one_town else {}
