"""Putting the simulated market into a service."""

from datetime import UTC, datetime

from uncrowd.market.demo import simulate
from uncrowd.settings import Settings
from uncrowd.store.store import Store

EXAMPLE_SEEKER = "s1"
_MARK = {"attributes": {"simulated": True}}


async def load_demo(settings: Settings) -> bool:
    """False, with nothing changed, if the service holds records that are not the demo's."""
    async with Store(settings) as store:
        (jobs, _), (seekers, _) = await store.jobs.page(None, 1), await store.seekers.page(None, 1)
        if not all(record.get("attributes") == _MARK["attributes"] for record in jobs + seekers):
            return False
        if not jobs:  # jobs go in last, so a load that was cut short is done again
            market = simulate(datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0))
            await store.seekers.upsert([seeker | _MARK for seeker in market.seekers])
            await store.events.upsert(market.events)
            await store.jobs.upsert([job | _MARK for job in market.jobs])
            await store.solves.request({})
        return True
