"""A search's text, read as the title of a seeker who looks for that work."""

import asyncio
from dataclasses import replace

import numpy as np

from uncrowd.api.lists.scorers import Scorers
from uncrowd.arrays import Floats, Ints
from uncrowd.market.schema import to_row, with_fields
from uncrowd.market.seekers import Seekers
from uncrowd.mirror.view import View
from uncrowd.scoring.scorer import JOB_TEXTS, BoundScorer, Encoding


async def jobs_related_to(text: str, view: View, scorers: Scorers) -> Ints:
    """A saved search is run for one seeker after another, so its jobs are remembered."""
    if (rows := view.memo.get(("search", text))) is None:
        asker, jobs = await _encoded(text, view, scorers)
        scores = await asyncio.to_thread(asker.scores, jobs, np.arange(len(view.jobs)))
        rows = view.memo.keep(("search", text), np.flatnonzero(np.isfinite(scores)))
    return rows


async def points_for(text: str, view: View, rows: Ints, scorers: Scorers) -> Floats:
    """How well the words of each of these ads match the text, from 0."""
    asker, jobs = await _encoded(text, view, scorers)
    evidence = asker.scorer.evidence(asker.encoding, jobs.take(rows))
    return np.maximum(np.sum([evidence[kind] for kind in evidence if kind in JOB_TEXTS], axis=0, dtype=np.float64), 0)


def as_searcher(seeker: Seekers, text: str) -> Seekers:
    """The text takes the place of their trade, which now counts only as a description does. All else stays."""
    fields = seeker.records.row(0, named=True)
    own = fields["title"], fields["occupation"], fields["skills"] and ", ".join(fields["skills"]), fields["description"]
    texts = {"title": text, "description": ". ".join(filter(None, own)), "occupation": None, "skills": None}
    return replace(seeker, records=with_fields(seeker.records, "seekers", texts))


async def _encoded(text: str, view: View, scorers: Scorers) -> tuple[BoundScorer, Encoding]:
    scorer, jobs = await scorers.for_text(view)
    asker = Seekers.from_records(to_row("seekers", {"id": "search", "title": text}))
    return scorer.matching_only().bind(asker, jobs), jobs
