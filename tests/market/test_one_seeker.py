import asyncio
import gc
import weakref

import numpy as np
import pytest

from tests.support.stores import anyio_backend  # noqa: F401
from uncrowd.market.one_seeker import records_of
from uncrowd.market.places.geocoder import Geocoder
from uncrowd.market.schema import to_table
from uncrowd.market.seekers import Seekers
from uncrowd.mirror import seeker_table
from uncrowd.mirror.seeker_table import profile_arrays

PROFILE = {"title": "Cook", "skills": ["baking"], "location": "Lyon, France", "max_distance_km": 9.0, "vector": [1.0]}


def test_one_seeker_has_the_record_and_the_place_that_a_table_gives():
    alone = profile_arrays(PROFILE, Geocoder())
    in_table = Seekers.from_records(Geocoder().locate(to_table("seekers", [PROFILE | {"id": "-"}])))
    assert alone.records.equals(in_table.records)
    assert alone.take(np.arange(1)).records.equals(in_table.records)
    assert np.allclose(alone.places, in_table.places)


@pytest.mark.anyio
async def test_a_profile_is_remembered_for_a_visit_and_then_forgotten(monkeypatch):
    monkeypatch.setattr(seeker_table, "KEPT_PROFILE_SECONDS", 0.01)
    record = weakref.ref(records_of(profile_arrays(PROFILE, Geocoder())))
    assert records_of(profile_arrays(PROFILE, Geocoder())) is record()
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(seeker_table.forget_profiles_in_time(), 0.05)
    gc.collect()
    assert record() is None
