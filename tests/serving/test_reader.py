import asyncio

import pytest

from uncrowd.errors import Unavailable
from uncrowd.serving.reader import MOST_AT_ONCE, Reader
from uncrowd.settings import Settings
from uncrowd.store.mirror import Mirror
from uncrowd.store.store import Store


def test_each_caller_gets_their_own_seeker_though_others_give_up(settings):
    names = [f"s{number}" for number in range(2 * MOST_AT_ONCE + 1)]

    async def read_all():
        async with Store(settings) as store:
            await store.seekers.upsert([{"id": name} for name in names])
            readings = list(map(Reader(Mirror(store)).read, names))
            await asyncio.sleep(0)
            for reading in readings[::2]:
                reading.cancel()
            return [seeker.fields["id"] for _, seeker in await asyncio.gather(*readings[1::2])]

    assert asyncio.run(read_all()) == names[1::2]


def test_everyone_waiting_learns_that_redis_is_down_and_reads_resume_with_it(own_redis):
    async def read_across_an_outage():
        async with Store(Settings(redis_url=own_redis.url)) as store:
            reader = Reader(Mirror(store))
            for reading in [reader.read("s") for _ in range(MOST_AT_ONCE + 1)]:
                with pytest.raises(Unavailable):
                    await reading
            with own_redis.running():
                return await reader.read("s")

    assert asyncio.run(read_across_an_outage())[1] is None
