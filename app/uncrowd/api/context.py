"""What a route may ask for."""

import asyncio
from typing import Annotated

from fastapi import Depends, Request

from uncrowd.api.ads.audience import Samples
from uncrowd.api.ads.candidates import CandidatePool
from uncrowd.api.ads.census import Census
from uncrowd.api.employers.index import Employers
from uncrowd.api.lists.arms import Arms
from uncrowd.api.lists.filters import FilterMaker
from uncrowd.api.lists.replies import Replies
from uncrowd.api.lists.scorers import Scorers
from uncrowd.api.lists.seekers import SeekerReader
from uncrowd.api.lists.served import Tally
from uncrowd.api.trials.lifecycle import TrialRunner
from uncrowd.mirror.mirror import Mirror
from uncrowd.mirror.search import JobSearch
from uncrowd.settings import Settings
from uncrowd.store.store import Store


class Services:
    """The long-lived parts of one API process, for one market."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self.store, self.settings = store, settings
        self.mirror, self.scorers, self.tally = Mirror(store, settings.geocoder), Scorers(), Tally(store)
        self.seekers, self.arms = SeekerReader(self.mirror, self.scorers), Arms(store, self.mirror)
        self.filters, self.replies = FilterMaker(settings), Replies(store, self.tally, settings)
        self.candidates = CandidatePool(store, self.mirror, self.scorers, settings)
        self.samples, self.census = Samples(store, self.mirror, self.scorers), Census(store, self.mirror)
        self.job_search, self.employers = JobSearch(store), Employers(store)
        self.trials = TrialRunner(store, settings.geocoder)
        self.checking = asyncio.Lock()  # bulk bodies take turns at it
        self.prepared = asyncio.Event()  # the jobs have been loaded and encoded


async def _services(request: Request) -> Services:  # FastAPI would run a plain function in a thread
    return request.state.services


async def _store(request: Request) -> Store:
    return request.state.services.store


TheServices = Annotated[Services, Depends(_services)]
TheStore = Annotated[Store, Depends(_store)]
