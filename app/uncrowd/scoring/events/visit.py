"""What the ads that a seeker chose say of the work and the places that they want, the latest ones most."""

import numpy as np

from uncrowd.arrays import Floats, Keys
from uncrowd.compiled import dot, kernel
from uncrowd.market.eligibility import cosine_at
from uncrowd.scoring.column_sums import Rows, largest_of_product
from uncrowd.scoring.text.content import MEANING_SHARE
from uncrowd.scoring.text.meaning import UNRELATED_COSINE

CHOSEN_TERMS = 16
AREA_KM = 60.0
_AREA_COSINE = float(cosine_at(np.array(AREA_KM)))


@kernel
def chosen_work(recent: Rows, headlines: Rows, meanings: Floats) -> tuple[Rows, Floats]:
    """The headline and the `sought` meaning of a profile that asks for the work of these ads."""
    terms = largest_of_product(recent, headlines, CHOSEN_TERMS)
    works = np.zeros((len(recent.starts) - 1, meanings.shape[1]), np.float32)
    for seeker in range(len(works)):
        work, total = works[seeker], recent.values[recent.starts[seeker] : recent.starts[seeker + 1]].sum()
        for at in range(recent.starts[seeker], recent.starts[seeker + 1]):
            for dimension, value in enumerate(meanings[recent.columns[at]]):
                work[dimension] += recent.values[at] / total * value
        trust, length = work[-1], np.sqrt(dot(work[:-1], work[:-1]))
        weight = trust * MEANING_SHARE / (1 - UNRELATED_COSINE)
        work *= np.float32(weight / length if length else 0)
        work[-1] = -UNRELATED_COSINE * weight
        own = terms.values[terms.starts[seeker] : terms.starts[seeker + 1]]
        own *= np.float32((1 - MEANING_SHARE * trust) / np.sqrt(dot(own, own)))
    return terms, works


@kernel
def chosen_areas(recent: Rows, places: Floats, keys: Keys) -> Floats:
    """(2, seekers, 3): the centres of the two areas that weigh most, or of one area twice. NaN for no place.

    An area holds the ads near the weightiest one that is in no earlier area.
    """
    centres = np.full((2, len(recent.starts) - 1, 3), np.nan)
    counted = np.zeros(len(recent.values), np.bool_)
    for seeker in range(centres.shape[1]):
        own = range(recent.starts[seeker], recent.starts[seeker + 1])
        for area in range(2):
            seed, heaviest = -1, np.float32(-1)
            for at in own:
                job, weight = recent.columns[at], recent.values[at]
                is_heavier = weight > heaviest or (weight == heaviest and keys[job] > keys[seed])
                if is_heavier and not counted[at] and not np.isnan(places[job, 0]):
                    seed, heaviest = job, weight
            if seed < 0:
                break
            x = y = z = 0.0
            for at in own:
                place, weight = places[recent.columns[at]], recent.values[at]
                cosine = place[0] * places[seed, 0] + place[1] * places[seed, 1] + place[2] * places[seed, 2]
                if not counted[at] and cosine >= _AREA_COSINE:
                    x, y, z, counted[at] = x + weight * place[0], y + weight * place[1], z + weight * place[2], True
            length = np.sqrt(x * x + y * y + z * z)
            for later in range(area, 2):
                centre = centres[later, seeker]
                centre[0], centre[1], centre[2] = x / length, y / length, z / length
    return centres
