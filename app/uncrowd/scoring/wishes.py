"""What `blend` reads from the ads that seekers chose. One kernel serves a solve's seekers and a request's."""

from typing import Any, NamedTuple, Self

import numpy as np

from uncrowd.arrays import Floats, Ints, Keys, Mask
from uncrowd.compiled import kernel, plain
from uncrowd.scoring.column_sums import Rows, entries_met
from uncrowd.scoring.events.graph import Paths, walks
from uncrowd.scoring.events.history import recent_interest
from uncrowd.scoring.events.tastes import chosen_tastes
from uncrowd.scoring.events.visit import chosen_areas, chosen_work
from uncrowd.scoring.scorer import Encoding

TEXT_FADE = 0.5  # the share of its weight that a profile's text gives up to a long history
ENOUGH_LINKS = 100


class Site(NamedTuple):
    """What was fitted, as far as the reading needs it."""

    event_weights: Floats
    paths: Paths
    taste_shares: Floats


class Ads(NamedTuple):
    """The table that the events point into."""

    keys: Keys
    columns: Ints
    places: Floats
    meanings: Floats
    amounts: Floats
    headlines: Rows
    values: Rows

    @classmethod
    def of(cls, jobs: Encoding) -> Self:
        dense = (plain(jobs[name]) for name in ("key", "column", "place", "meaning", "amounts"))
        return cls._make([*dense, Rows.of(jobs["headline"]), Rows.of(jobs["values"])])


class Wishes(NamedTuple):
    """Each has a row for each seeker."""

    walk: Rows
    headline: Rows
    values: Rows
    meaning: Floats
    amounts: Floats
    places: Floats  # (seekers, 3, 3): their home, then their two areas, for which the home stands in
    area_kind: Floats  # whether they have an area and no home, and whether they have both
    profile_kind: Floats  # whether they have no profile, and else `unlinked`
    text_weight: Floats
    unlinked: Floats  # beside a profile, mentions and likeness to choices yield once the graph can fill a list


@kernel
def read_wishes(site: Site, ads: Ads, events: tuple[Ints, Any, int], homes: Floats, has_profile: Mask) -> Wishes:
    """`events` are from `event_arrays`."""
    chosen, recent = recent_interest(*events, ads.keys, site.event_weights)
    walk, areas = walks(site.paths, chosen, ads.columns), chosen_areas(recent, ads.places, ads.keys)
    headline, meaning = chosen_work(recent, ads.headlines, ads.meanings)
    values, amounts = chosen_tastes(recent, ads.values, ads.amounts, site.taste_shares)
    places, text_weight, unlinked = np.empty((len(homes), 3, 3)), np.empty(len(homes), "f4"), np.empty(len(homes), "f4")
    area_kind, profile_kind = np.zeros((len(homes), 2), np.float32), np.zeros((len(homes), 2), np.float32)
    for seeker in range(len(homes)):
        choices = chosen.starts[seeker + 1] - chosen.starts[seeker]
        links = entries_met(walk.columns[walk.starts[seeker] : walk.starts[seeker + 1]], site.paths.links)
        text_weight[seeker] = 1 - TEXT_FADE * choices / (choices + 1)
        unlinked[seeker] = ENOUGH_LINKS / (ENOUGH_LINKS + links)
        profile_kind[seeker, int(has_profile[seeker])] = unlinked[seeker] if has_profile[seeker] else 1
        has_area = not np.isnan(areas[0, seeker, 0])
        area_kind[seeker, int(not np.isnan(homes[seeker, 0]))] = has_area
        for point in range(3):
            for axis in range(3):
                is_area = point > 0 and has_area
                places[seeker, point, axis] = areas[point - 1, seeker, axis] if is_area else homes[seeker, axis]
    return Wishes(walk, headline, values, meaning, amounts, places, area_kind, profile_kind, text_weight, unlinked)
