"""The one rule for which jobs a seeker may be shown, in the solve and at request time."""

import numpy as np

from uncrowd.arrays import Ints, Keys, Mask
from uncrowd.market.geography import cosine_at, cosines
from uncrowd.market.keys import UNNAMED
from uncrowd.market.market import Market
from uncrowd.market.ragged import Ragged


def eligible(market: Market, seeker_rows: Ints, job_rows: Ints) -> Mask:
    """(n, w) for n seekers against w distinct jobs: shared ones (w,), or each seeker's own (n, w).

    What is unknown, be it a distance or a contract type, rules nothing out.
    """
    jobs, seekers = market.jobs, market.seekers
    allowed = np.empty((len(seeker_rows), job_rows.shape[-1]), bool)
    allowed[:] = jobs.available(market.now, job_rows)
    allowed[~seekers.active[seeker_rows]] = False

    limits = seekers.max_distance_km[seeker_rows]
    if not np.isnan(limits).all():
        too_far = cosines(seekers.places[seeker_rows], jobs.places[job_rows]) < cosine_at(limits)[:, None]
        allowed &= ~too_far | jobs.remote[job_rows]
    if len((wanted := seekers.contract_types.take(seeker_rows)).values):
        offered = jobs.contract_types[job_rows]
        allowed &= _listed(wanted, offered) | (offered == UNNAMED) | (wanted.lengths == 0)[:, None]
    if len((blocked := seekers.blocked_employers.take(seeker_rows)).values):
        allowed &= ~_listed(blocked, jobs.employers[job_rows])
    if len((excluded := seekers.excluded.take(seeker_rows)).values):
        _strike_out(allowed, excluded, job_rows, len(jobs))
    return allowed


def _listed(lists: Ragged, items: Keys | Ints) -> Mask:
    """Whether each item is in its row's list."""
    lengths = lists.lengths
    items = np.broadcast_to(items, (len(lists), items.shape[-1]))
    found = np.zeros(items.shape, bool)
    for place in range(lengths.max()):
        rows = np.flatnonzero(lengths > place)
        found[rows] |= items[rows] == lists.values[lists.starts[rows] + place, None]
    return found


def _strike_out(allowed: Mask, excluded: Ragged, job_rows: Ints, job_count: int) -> None:
    if job_rows.ndim == 2:
        offsets = np.arange(len(excluded)) * job_count
        allowed &= ~np.isin(job_rows + offsets[:, None], excluded.values + offsets[excluded.owners])
        return
    column_of = np.full(job_count, -1, np.int32)
    column_of[job_rows] = np.arange(len(job_rows))
    columns = column_of[excluded.values]
    allowed[excluded.owners[columns >= 0], columns[columns >= 0]] = False
