"""A static embedding of job titles: a text's vector is a sum of rows, so reading one runs no network.

`models/occupations` builds the weights, and has their model card.
"""

import math
import re
from collections.abc import Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from uncrowd.arrays import Floats
from uncrowd.market.occupations.features import feature_keys, row_of, units, weighted_rows, whole_key
from uncrowd.market.occupations.glossary import translate
from uncrowd.market.occupations.spelling import Speller
from uncrowd.market.occupations.titles import read_title

FILE = Path(__file__).with_name("weights.npz")
ROLES_FILE = FILE.with_name("roles.npy")
DIMENSIONS = 96
USUAL_TRAINING = 3
# Training leaves a vector as long as its expected cosine with the truth. Trust grows between these two lengths.
DOUBTFUL, SURE = 0.35, 0.5
CLEAR_CONTEXT, FITTING_COSINE = 0.5, 0.25
# The ISCO groups of nursing, medicine, law and schools.
LICENSED = (("222", "322", "532"), ("221", "226", "321", "325"), ("261",), ("233", "234", "531"))
# These say little within a title, as in "chef de projet", so their rows are faint. As a whole title, they name a trade.
ALONE = {
    "chef": "chef cook",
    "commercial": "attache commercial",
    "controller": "financial controller",
    "principal": "school principal",
    "administrator": "office administrator",
    "labourer": "construction labourer",
    "laborer": "construction laborer",
}
# Numbers alone, and short ones, are a portal's own codes and grades. A "911 operator" keeps its number.
_CODES = re.compile(r"^[\d ]+$|\b\d\d?\b")
_NOTHING = np.zeros(DIMENSIONS + 2, np.float32)


class Readings(NamedTuple):
    meanings: Floats  # (texts, DIMENSIONS), each as long as it is trusted, from 0 to 1
    clarity: Floats  # how surely each names one trade: about 0.9 for "accountant" and 0.2 for "associate"
    training: Floats  # what the trade takes, from a labourer's 1 to a doctor's 5.5
    is_title: Floats  # from 0 for a tool or a task to 1 for the name of a post


class OccupationModel:
    def __init__(self, file: Path = FILE) -> None:
        # It weakens what "assistant" or "manager" adds, since training tells those apart.
        self.damping = (damping := np.load(ROLES_FILE)).astype(float)
        with np.load(file) as arrays:
            self._keys, self._rows, self._scales = arrays["keys"].data, arrays["rows"], arrays["scales"]
            self._traits = arrays["traits"]
            self.occupations, self.codes = (
                directions(arrays["occupations"] @ damping),
                arrays["codes"],
            )
            spellings, short_forms = (arrays[name].tobytes().decode().split() for name in ("spellings", "short_forms"))
        self._short_forms = frozenset(short_forms)
        self._respell = lru_cache(2**15)(Speller(spellings, self._knows).respell)
        self._unit = lru_cache(2**15)(self._read_unit)
        self._work = lru_cache(2**14)(self._read_work)
        self.understands = lru_cache(2**15)(self._understands)

    @cached_property
    def licensed(self) -> Floats:
        """(fields, DIMENSIONS): the meanings of the fields in which each post needs its own licence."""
        return directions(
            np.array([np.isin(self.codes.astype("U3"), groups) for groups in LICENSED]) @ self.occupations
        )

    def read(self, work: str) -> Floats:
        """The meaning of a title's words."""
        return self._work(work)[:DIMENSIONS].copy()

    def read_all(self, works: Sequence[str]) -> Readings:
        rows = np.array([self._work(work) for work in works], np.float32).reshape(-1, DIMENSIONS + 3)
        return Readings(rows[:, :DIMENSIONS], rows[:, DIMENSIONS], rows[:, DIMENSIONS + 1], rows[:, DIMENSIONS + 2])

    def _read_work(self, work: str) -> Floats:
        """Its `Readings`, as one row."""
        total, count, translated = self._read_sum(work)
        sums, (training, is_title) = total[:DIMENSIONS].astype(float), total[DIMENSIONS:].tolist()
        squares, damped, spread = sums.dot(sums), sums.dot(self.damping), math.sqrt(max(count, 1))
        clarity = math.sqrt(squares / (squares + 1))
        trust = min(max((clarity - DOUBTFUL) / (SURE - DOUBTFUL), 0), 1) * translated
        row = np.empty(DIMENSIONS + 3, np.float32)
        row[:DIMENSIONS] = damped * (trust / max(math.sqrt(damped.dot(damped)), 1e-9))
        row[DIMENSIONS:] = clarity * translated, USUAL_TRAINING + training / spread, min(max(is_title / spread, 0), 1)
        return row

    def _read_sum(self, work: str) -> tuple[Floats, int, float]:
        """The sum of the rows of a title's units, their number, and the share of it that could be translated."""
        english, translated = translate(_alone().get(work, _CODES.sub("", work)).split())
        words = [known for word in english for known in self._respell(word)]
        if not self._short_forms.isdisjoint(words):
            words = self._without_stray_short_forms(words)
        parts = units(words)
        known = (part for part in parts if " " not in part or self._knows(part))  # most pairs of words are not
        return sum(map(self._unit, known), _NOTHING), len(parts), translated

    def _without_stray_short_forms(self, words: list[str]) -> list[str]:
        """A short form has many meanings, and only one is known. Beside "scheduler", a "CPM" is no midwife."""
        others = [word for word in words if word not in self._short_forms]
        context = sum(map(self._unit, units(others)), _NOTHING)[:DIMENSIONS]

        def fits(word: str) -> bool:
            meaning = self._unit(word)[:DIMENSIONS]
            return bool(meaning @ context >= FITTING_COSINE * np.linalg.norm(meaning) * np.linalg.norm(context))

        return words if np.linalg.norm(context) < CLEAR_CONTEXT else [w for w in words if w in others or fits(w)]

    def _understands(self, word: str) -> bool:
        """Whether it knows the whole word, as it is written or by its glossary."""
        return any(map(self._knows, translate([word])[0]))

    def _knows(self, word: str) -> bool:
        return row_of(whole_key(word), self._keys) is not None

    def _read_unit(self, unit: str) -> Floats:
        """Its part of the meaning, and then of the training and of being a title."""
        rows, shares = weighted_rows(feature_keys(unit), self._keys)
        if not rows:
            return _NOTHING
        weights = np.array(shares, np.float32)
        meaning = (self._scales.take(rows) * weights) @ self._rows.take(rows, axis=0)
        return np.append(meaning, weights @ self._traits.take(rows, axis=0))


def directions(vectors: Floats) -> Floats:
    """Rows of length 1, or 0."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


@cache
def _alone() -> dict[str, str]:
    return {read_title(word).work: read_title(trade).work for word, trade in ALONE.items()}


occupation_model = cache(OccupationModel)


def occupation_groups(titles: pl.Series) -> pl.Series:
    """The four-digit ISCO-08 code of the occupation nearest to each title; null where none is near."""
    model, groups = occupation_model(), {}
    for title in titles.drop_nulls().unique():
        nearness = model.occupations @ model.read(read_title(title).work)
        groups[title] = str(model.codes[nearness.argmax()]) if nearness.max() > 0.5 else None
    return pl.Series(titles.name, [groups.get(title) for title in titles], pl.String)
