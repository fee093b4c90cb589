"""What a record means: the work that it names, and its level, as rows whose dot products compare two records."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from uncrowd.arrays import Floats, Ints
from uncrowd.compiled import dot, kernel
from uncrowd.market.occupations.gender import neutral
from uncrowd.market.occupations.model import DIMENSIONS, Readings, directions, occupation_model
from uncrowd.market.occupations.titles import LEVELS, MOST_CHARACTERS, read_title
from uncrowd.market.one_seeker import Records
from uncrowd.scoring.scorer import Encoding, Evidence
from uncrowd.scoring.text.prose import ALIKE, Prose
from uncrowd.scoring.text.wording import Texts, Wording, as_written, vagueness

FIELD_WEIGHTS: dict[Evidence, float] = {"title": 1.0, "skills": 0.5, "occupation": 0.6, "description": 0.3}
VAGUE_WEIGHT = 1.5  # what a description gains where the title says nothing
UNRELATED_COSINE = 0.27  # two trades less alike than this count against a pair, whatever words they share
USUAL_LEVEL, UNSTATED = 2, 5
UNSTATED_LEVEL_WEIGHT = 0.15
TRAINING_STEPS = np.arange(1, 6, 0.5, dtype=np.float32)
# A step in training up to this long costs nothing. People move further in business than among licensed professions.
SHORT_STEP, LICENSED_STEP = 2.0, 0.4
LICENSED_COSINE = 0.5
STEP_LOSS, MOST_STEP_LOSS = 3.3, 5
HEAD_TRAINING = 0.7  # what "director" or "vice president" adds
NURSING_COSINE, MOST_AIDE_TRAINING, NURSE_TRAINING = 0.7, 3.1, 4
PROSE_TRAINING_TRUST = 0.5
MOST_REFUSED, AVOIDANCE = 4, 0.35
MOST_LENGTH = 1.5
BYTE_SCALE = 80
CLEAR_TRADE = 0.7  # the cosine with an occupation from which a part of a title is a trade by itself

_FIELD_WEIGHTS, _TITLE, _DESCRIPTION = tuple(FIELD_WEIGHTS.values()), 0, 3
_SOUGHT = np.array([1] * DIMENSIONS + [-UNRELATED_COSINE], np.float32) / np.float32(1 - UNRELATED_COSINE)
_ANGLES = np.array([*range(UNSTATED), USUAL_LEVEL]) * np.pi / 4
_SENIORITY = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES), np.ones(len(_ANGLES))])
"""By level. Levels lie on half a circle, so that a gap is one dot product."""
_ALTERNATIVES = re.compile(r"[,;/|\n、]|\s(?:or|and|&|\+|ou|oder|o|lub)\s", re.IGNORECASE)

Phrases = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Meanings:
    texts: Texts  # each field, without what says nothing of the work
    work: Floats  # (records, dimensions + 1): the meaning, as long as it is trusted, and then that trust
    by_field: NDArray[np.int8]  # (records, fields, dimensions), only to give reasons
    refused: NDArray[np.int8]  # (records, MOST_REFUSED, dimensions)
    levels: Ints  # as LEVELS has them, or UNSTATED
    training: Floats  # what the trade takes
    training_trust: Floats

    @classmethod
    def of(cls, records: Records, *, several_trades: bool = False) -> Self:
        """`several_trades` is for profiles, which may name more than one trade, and some that they refuse."""
        wording = Wording.of(records)
        prose = wording.read_profiles() if several_trades else wording.read_ads()
        titles = [_trades(title) if several_trades else (title,) for title in wording.titles]
        headlines = wording.headlines()
        named = titles, wording.skills, [(text,) if text else () for text in wording.occupations]
        work, by_field = _combined(named, prose, vagueness(headlines))
        stated = [read_title(title).level for title in wording.titles]
        levels = np.array([UNSTATED if math.isnan(level) else level for level in stated], np.int64)
        return cls(wording.texts(), work, by_field, _refuse(work, prose), levels, *_training(headlines, prose, levels))

    @classmethod
    def unread(cls, records: Records) -> Self:
        """The texts as they are, and no meaning."""
        texts = as_written(records)
        zeros = np.zeros(count := len(texts["title"]), np.float32)
        work, by_field = _combined([[()] * count] * 3, {}, zeros)
        return cls(texts, work, by_field, _refuse(work, {}), np.full(count, UNSTATED), zeros, zeros)

    @property
    def trust(self) -> Floats:
        return self.work[:, -1]

    def offered_levels(self) -> Floats:
        """A job's seniority, and its training as shares of the two nearest of TRAINING_STEPS."""
        nearness = np.maximum(1 - 2 * np.abs(self.training[:, None] - TRAINING_STEPS), 0)
        return np.hstack([_SENIORITY[self.levels], nearness * self.training_trust[:, None]], dtype=np.float32)

    def sought_levels(self) -> Floats:
        """Times `offered_levels`: 0 for a like job, −2 for an intern and a director or a nurse's aide and a nurse."""
        return _sought_levels(self.levels, self.work, self.training, self.training_trust, occupation_model().licensed)


@kernel
def _sought_levels(levels: Ints, work: Floats, training: Floats, training_trust: Floats, licensed: Floats) -> Floats:
    rows = np.empty((len(levels), 3 + len(TRAINING_STEPS)), np.float32)
    for seeker, row in enumerate(rows):
        stated = UNSTATED_LEVEL_WEIGHT * work[seeker, -1] if levels[seeker] == UNSTATED else 1
        cosine, sine, _ = _SENIORITY[levels[seeker]]
        row[0], row[1], row[2], nearest = stated * cosine, stated * sine, -stated, 0.0
        for field in licensed:
            nearest = max(nearest, dot(field, work[seeker]))
        short_step = SHORT_STEP + (LICENSED_STEP - SHORT_STEP) * min(nearest / LICENSED_COSINE, 1) ** 2
        for place, offered in enumerate(TRAINING_STEPS):
            loss = STEP_LOSS * (abs(training[seeker] - offered) - short_step)
            row[3 + place] = -min(max(loss, 0), MOST_STEP_LOSS) * training_trust[seeker]
    return rows


def sought(work: Floats, weight: float = 1.0) -> Floats:
    """A seeker's side of `work`. Times a job's: 1 for the same work, 0 at UNRELATED_COSINE or if either is unknown."""
    return work * (_SOUGHT * weight)


def forbid_refused(scores: Floats, seekers: Encoding, jobs: Encoding, rows: Ints | slice = slice(None)) -> Floats:
    """In place, so that not even the fallback holds such a job. The scores are those of these `rows` of the jobs."""
    for seeker in np.flatnonzero(seekers["refused"][:, 0].any(axis=1)):
        cosines = jobs["meaning"][rows, :-1] @ seekers["refused"][seeker].T / BYTE_SCALE
        scores[seeker, cosines.max(axis=1) > ALIKE] = -np.inf
    return scores


def field_margins(by_field: NDArray[np.int8], jobs: Floats) -> Floats:
    """(fields, jobs): what each of one seeker's fields would give, were it their only one."""
    vectors = by_field / np.float32(BYTE_SCALE)
    return sought(np.column_stack([vectors, np.minimum(_lengths(vectors), 1)])) @ jobs.T


def _combined(named: Sequence[Phrases], prose: dict[int, Prose], vague: Floats) -> tuple[Floats, NDArray[np.int8]]:
    """`work` and `by_field`, from the phrases of the titles, the skills and the occupations, and the descriptions."""
    numbers: dict[str, int] = {}
    used = [numbers.setdefault(phrase, len(numbers)) for field in named for row in field for phrase in row]
    used += range(len(numbers), len(numbers) + len(prose))
    counts = [*([len(row) for row in field] for field in named), [row in prose for row in range(len(vague))]]
    read = occupation_model().read_all([read_title(phrase).work for phrase in numbers]).meanings
    meanings = np.concatenate([read, *(text.meaning[None] for text in prose.values())], dtype=np.float32)
    return _combine(np.array(counts, np.int64), np.array(used, np.int64), meanings, vague)


@kernel
def _combine(counts: Ints, used: Ints, meanings: Floats, vague: Floats) -> tuple[Floats, NDArray[np.int8]]:
    """A record is trusted as far as its clearest field. Only a title is longer than 1, if it names several trades."""
    work, longest = np.zeros((len(vague), DIMENSIONS + 1), np.float32), np.zeros(len(vague))
    by_field, total, at = np.zeros((len(vague), len(counts), DIMENSIONS), np.int8), np.empty(DIMENSIONS, np.float32), 0
    for (field, record), count in np.ndenumerate(counts):
        total[:], at = 0, at + count
        for phrase in used[at - count : at]:
            total += meanings[phrase]
        length = np.sqrt(dot(total, total))
        if length:
            kept = min(length, MOST_LENGTH if field == _TITLE else 1)
            weight = _FIELD_WEIGHTS[field] + (field == _DESCRIPTION) * VAGUE_WEIGHT * vague[record]
            longest[record] = max(longest[record], kept)
            for dimension in range(DIMENSIONS):
                value = total[dimension] * kept / length
                by_field[record, field, dimension] = np.rint(value * BYTE_SCALE)
                work[record, dimension] += weight * value
    for record, row in enumerate(work):
        length = np.sqrt(dot(row, row))
        row *= np.float32(longest[record] / length if length else 0)
        row[-1] = min(longest[record], 1)
    return work, by_field


def _refuse(work: Floats, prose: dict[int, Prose]) -> NDArray[np.int8]:
    """The other trades that each record refuses. A refused part of its own trade only turns `work` away, in place."""
    refused = np.zeros((len(work), MOST_REFUSED, DIMENSIONS), np.int8)
    for row, text in prose.items():
        if len(trades := directions(text.refusals.meanings)):
            own, length = work[row, :-1], _lengths(work[row, :-1])
            others = trades[trades @ own <= ALIKE * length][:MOST_REFUSED]
            refused[row, : len(others)] = np.rint(others * BYTE_SCALE)
            own[:] = length * directions(own - AVOIDANCE * length * directions(trades.sum(axis=0)))
    return refused


def _training(headlines: Readings, prose: dict[int, Prose], levels: Ints) -> tuple[Floats, Floats]:
    """That of the title or else the occupation, or the description's if it stands alone. And how far to trust it."""
    training, trust = headlines.training.copy(), _lengths(headlines.meanings)
    for row, text in prose.items():
        if not trust[row]:
            training[row], trust[row] = text.training, PROSE_TRAINING_TRUST * _lengths(text.meaning)
    is_nursing = headlines.meanings @ occupation_model().licensed[0] > NURSING_COSINE
    training[is_nursing & (training > MOST_AIDE_TRAINING)] = NURSE_TRAINING  # nothing lies between the two
    training[levels == LEVELS["head"]] += HEAD_TRAINING
    trust[levels == LEVELS["learner"]] = 0  # the post itself is the training
    return np.minimum(np.maximum(training, TRAINING_STEPS[0]), TRAINING_STEPS[-1]), trust


def _meaning(phrase: str) -> Floats:
    return occupation_model().read(read_title(phrase).work)


@lru_cache(2**14)
def _trades(title: str) -> tuple[str, ...]:
    """A "cook or driver" names two trades, each clear by itself. A "director, marketing" names one."""

    def clarity(phrase: str) -> float:
        return float((occupation_model().occupations @ _meaning(phrase)).max())

    parts = _ALTERNATIVES.split(neutral(title[:MOST_CHARACTERS]))
    if len(parts) < 2:
        return (title,)
    trades: list[str] = []
    for part in parts:
        if clarity(part) > CLEAR_TRADE and all(_meaning(part) @ _meaning(other) < 0.5 for other in trades):
            trades.append(part)
    return tuple(trades) if len(trades) > 1 else (title,)


def _lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.vecdot(vectors, vectors))
