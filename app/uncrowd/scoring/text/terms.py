"""Text in any script as weighted terms, with no dictionary or download."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from itertools import accumulate
from typing import Self

import numpy as np
import polars as pl
from xxhash import xxh3_64_digest

from uncrowd.arrays import Floats, Ints, Keys
from uncrowd.compiled import kernel, plain, rising_order
from uncrowd.market.occupations.words import WORD, fold
from uncrowd.market.ragged import Ragged
from uncrowd.scoring.column_sums import Rows, filled, new_rows
from uncrowd.scoring.scorer import State
from uncrowd.scoring.sparse import Sparse, as_sparse

STEM_LETTERS = 6
SPARE_COLUMNS = 2**16
SHORT_CHARACTERS = 1000


def split_terms(text: str, stems: bool = True) -> Iterator[str]:
    """Each word and its stem; pairs of characters in scripts that do not space their words or that glue on endings."""
    for run, word in WORD.findall(fold(text)):
        if run:
            yield from (run[start : start + 2] for start in range(max(len(run) - 1, 1)))
            continue
        # Cutting words short joins "infirmier" and "infirmière" in any language; the whole word still counts more.
        singular = word.removesuffix("s") if len(word) > 4 else word
        yield singular
        if stems:
            yield singular[:STEM_LETTERS] if word.isalpha() else singular


def term_keys(texts: pl.Series | list[str], stems: bool = True) -> Ragged:
    """The keys of each text's terms, with repeats. A list of texts counts as one."""
    if isinstance(texts, pl.Series):
        texts = (texts.list.join(" ") if texts.dtype == pl.List else texts).to_list()
    packed = _packed_with_stems if stems else _packed_without
    if sum(map(len, filter(None, texts))) > SHORT_CHARACTERS:  # so many would push out what is remembered
        packed = cache(packed.__wrapped__)
    rows = [b"".join(map(packed, text.split())) if text else b"" for text in texts]
    starts = np.array([0, *accumulate(len(row) // 8 for row in rows)])
    return Ragged(starts, np.frombuffer(bytearray().join(rows), "<u8"))


def _packed(chunk: str, stems: bool) -> bytes:
    return b"".join(xxh3_64_digest(term.encode()) for term in split_terms(chunk, stems))


_packed_with_stems, _packed_without = (lru_cache(2**14)(partial(_packed, stems=stems)) for stems in (True, False))


@dataclass(frozen=True)
class Vocabulary:
    """A column for each term of the job ads. Other terms are hashed into spare ones, so a new trade matches at once."""

    keys: Keys  # sorted
    rarity: Floats  # inverse document frequency: one for each key, then one for the spare columns

    @classmethod
    def fit(cls, fields: list[Ragged]) -> Self:
        keys = np.unique(np.concatenate([field.values for field in fields]))
        unweighted = cls(keys, np.ones(len(keys) + 1, np.float32))
        first, *others = map(unweighted.weigh, fields)
        ads = np.bincount(sum(others, first).indices, minlength=len(keys) + 1)
        # An unseen term is as rare as the rarest seen; the added 1 keeps a term that every ad has from vanishing.
        return cls(keys, np.log1p((len(fields[0]) + 1) / np.maximum(ads, 1)).astype(np.float32))

    @property
    def width(self) -> int:
        return len(self.keys) + SPARE_COLUMNS

    def weigh(self, terms: Ragged) -> Sparse:
        """The square root of TF-IDF, so that a product of two rows counts a rarity once, as BM25 does."""
        return as_sparse(_weigh(terms.starts, terms.values, *self._arrays), self.width)

    @cached_property
    def _arrays(self) -> tuple[Keys, Floats]:
        return plain(self.keys), plain(self.rarity)

    def state(self) -> State:
        return {"keys": self.keys, "rarity": self.rarity}


@kernel
def _weigh(starts: Ints, terms: Keys, keys: Keys, rarity: Floats) -> Rows:
    """Each row's columns are rising."""
    weighed, columns = new_rows(len(starts) - 1, len(terms)), np.empty(len(terms))
    for at, term in enumerate(terms):
        place = np.searchsorted(keys, term)
        is_known = place < len(keys) and keys[place] == term
        columns[at] = place if is_known else len(keys) + np.int64(term % np.uint64(SPARE_COLUMNS))
    for row in range(len(starts) - 1):
        own, end = columns[starts[row] : starts[row + 1]], weighed.starts[row]
        for at in rising_order(own):
            if end == weighed.starts[row] or weighed.columns[end - 1] != own[at]:
                weighed.columns[end], weighed.values[end], end = own[at], 0, end + 1
            weighed.values[end - 1] += 1
        weighed.starts[row + 1] = end
        for at in range(weighed.starts[row], end):
            weighed.values[at] = np.sqrt(weighed.values[at] * rarity[min(weighed.columns[at], len(keys))])
    return filled(weighed)
