"""A cursor carries what was already shown, not a position, so it outlives new plans, dismissals and closed ads.

It also says which of the seeker's events the first page knew, so that later ones do not reorder the pages that follow.
"""

import struct
import zlib
from array import array
from base64 import urlsafe_b64decode, urlsafe_b64encode
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from operator import sub
from typing import Self

import numpy as np

from uncrowd.arrays import Ints
from uncrowd.errors import BadInput
from uncrowd.market.ragged import Ragged
from uncrowd.market.seekers import IMPRESSION
from uncrowd_client.records import EVENT_TYPES

MAX_SHOWN = 10_000
"""Where a list ends, so that its cursor still fits in a URL."""
TAGGED_EVENTS = 16

_DEFLATED, _PLAIN = "1", "p"
_NUMBER = "I"
_SHORT = 12  # so few numbers stay plain, since zlib is slow to set up


@dataclass(slots=True)
class Cursor:
    shown: tuple[int, ...] = ()  # the numbers of jobs, or of candidates
    event_count: int | None = None  # the seeker's at the first page, without impressions
    tags: tuple[int, ...] = ()  # of the latest of those events, since times alone cannot tell them from new ones

    @classmethod
    def read(cls, text: str | None) -> Self:
        if not text:
            return cls()
        with suppress(ValueError, zlib.error, struct.error):
            shown, known = (urlsafe_b64decode(part + "==") for part in text[1:].partition(".")[::2])
            unpacker, gaps = zlib.decompressobj(), array(_NUMBER)
            gaps.frombytes(shown if text[0] == _PLAIN else unpacker.decompress(shown, MAX_SHOWN * gaps.itemsize))
            count, *tags = struct.unpack(f"<I{len(known) // 2 - 2}H", known) if known else (None,)
            if (text[0] == _DEFLATED and unpacker.eof) or (text[0] == _PLAIN and 0 < len(gaps) < _SHORT):
                return cls(tuple(accumulate(gaps)), count, tuple(tags))
        raise BadInput("cursor: is not one that this service gave")

    def after(self, page: list[int]) -> str | None:
        """The cursor for the page that follows this one."""
        if len(numbers := sorted([0, *self.shown, *page])) > MAX_SHOWN:
            return None
        gaps, is_short = array(_NUMBER, map(sub, numbers[1:], numbers)).tobytes(), len(numbers) <= _SHORT
        parts = [gaps if is_short else zlib.compress(gaps)]
        if self.event_count is not None:
            parts.append(struct.pack(f"<I{len(self.tags)}H", self.event_count, *self.tags))
        return (_PLAIN if is_short else _DEFLATED) + b".".join(map(urlsafe_b64encode, parts)).decode().replace("=", "")

    def begun(self, event_count: int, events: Ragged | None, job_numbers: Ints) -> Self:
        """On a first page, notes the seeker's events. A stored list is served without reading them."""
        if self.shown:
            return self
        tags = () if events is None else tuple(_latest(events, job_numbers, TAGGED_EVENTS)[1])
        return type(self)((), event_count, tags)

    def events_since(self, event_count: int) -> int:
        return 0 if self.event_count is None else max(event_count - self.event_count, 0)

    def known_events(self, event_count: int, events: Ragged, job_numbers: Ints) -> Ragged:
        """One seeker's events, without those that came after the first page."""
        later = self.events_since(event_count)
        places, tags = _latest(events, job_numbers, later + len(self.tags))
        newest = places[np.argsort(np.isin(tags, self.tags), kind="stable")[:later]]
        return Ragged.single(np.delete(events.values, newest))


FIRST_PAGE = Cursor()


def _latest(events: Ragged, job_numbers: Ints, count: int) -> tuple[Ints, list[int]]:
    """The places of so many events that are no impressions, the latest first, and a tag for each one's job and type."""
    places = (events.values["type"] != IMPRESSION).nonzero()[0][::-1][:count]
    latest = ((job_numbers.item(row) if row >= 0 else -row, code) for row, code, *_ in events.values[places].tolist())
    return places, [(number * len(EVENT_TYPES) + code) % 2**16 for number, code in latest]
