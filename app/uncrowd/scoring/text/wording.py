"""The texts of some records, cleared of what says nothing of the work: markup, names, gender and what is refused."""

import re
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Self

import numpy as np

from uncrowd.arrays import Floats
from uncrowd.market.markup import plain_text
from uncrowd.market.occupations.gender import neutral, neutral_texts
from uncrowd.market.occupations.model import Readings, occupation_model
from uncrowd.market.occupations.titles import read_title
from uncrowd.market.occupations.words import split_words
from uncrowd.market.one_seeker import Records, texts_under
from uncrowd.scoring.scorer import JOB_TEXTS, Evidence
from uncrowd.scoring.text.clauses import is_negated
from uncrowd.scoring.text.prose import Prose, Refusals

Texts = dict[Evidence, list[str]]

TITLE_WORDS = 25  # a seeker's title with more is a pasted text
AD_CHARACTERS = 2500  # benefits and legal notices come later
VAGUE, CLEAR, CLEAR_POST = 0.4, 0.6, 0.8  # a title's clarity
LEAST_KNOWN_SHARE = 0.05  # of a description's words


@dataclass(frozen=True)
class Wording:
    """One item for each record. The descriptions are neutral text."""

    titles: list[str]
    skills: list[list[str]]
    occupations: list[str]
    descriptions: list[str]

    @classmethod
    def of(cls, records: Records) -> Self:
        cells = partial(texts_under, records)
        names = map(cells, ("title", "location", "employer"))
        return cls(
            [_without_names(*row) if row[0] else "" for row in zip(*names, strict=True)],
            [row or [] for row in cells("skills")],
            [text or "" for text in cells("occupation")],
            neutral_texts(plain_text(text) if text else "" for text in cells("description")),
        )

    def texts(self) -> Texts:
        return {
            "title": [read_title(title).work for title in self.titles],
            "skills": neutral_texts(map(", ".join, self.skills)),
            "occupation": [read_title(text).work for text in self.occupations],
            "description": self.descriptions,
        }

    def headlines(self) -> Readings:
        """Of each title, or else of the occupation."""
        named = zip(self.titles, self.occupations, strict=True)
        return occupation_model().read_all([_post(title) or _post(other) for title, other in named])

    def read_ads(self) -> dict[int, Prose]:
        """The descriptions of the ads whose titles say little, by row."""
        rows = np.flatnonzero(vagueness(self.headlines())).tolist() if any(self.descriptions) else []
        # A portal that files ads by skills or occupation alone has said what the work is, if only in its own codes.
        rows = [row for row in rows if self.titles[row] or not (self.skills[row] or self.occupations[row])]
        texts = {row: self.descriptions[row][:AD_CHARACTERS] for row in rows}
        return {row: Prose.of(text) for row, text in texts.items() if _has_known_words(text)}

    def read_profiles(self) -> dict[int, Prose]:
        """Each seeker's own sentences, by row. What these refuse is taken out of all of that seeker's texts."""
        found = {}
        for row, (title, description) in enumerate(zip(self.titles, self.descriptions, strict=True)):
            if _is_prose(title):
                description = f"{neutral(title)}\n{description}"
                self.titles[row] = "" if title.count(" ") >= TITLE_WORDS else Prose.of(neutral(title)).words
            if description:
                prose = found[row] = Prose.of(description)
                self.descriptions[row] = prose.words if self.descriptions[row] or not self.titles[row] else ""
                if prose.refusals.works:
                    self._forget(row, prose.refusals)
        return found

    def _forget(self, row: int, refusals: Refusals) -> None:
        phrases = [self.titles[row], self.occupations[row], *self.skills[row]]
        works = [read_title(phrase).work for phrase in phrases]
        refused = refusals.rule_out(works, occupation_model().read_all(works).meanings)
        self.titles[row], self.occupations[row], *self.skills[row] = np.where(refused, "", phrases).tolist()


def as_written(records: Records) -> Texts:
    def cells(field: Evidence) -> list[str]:
        return [" ".join(cell) if isinstance(cell, list) else cell or "" for cell in texts_under(records, field)]

    return {field: cells(field) for field in JOB_TEXTS}


def vagueness(titles: Readings) -> Floats:
    """From 0 for a title that names a trade to 1 for one that says nothing."""
    return np.minimum(np.maximum((CLEAR - titles.clarity) / (CLEAR - VAGUE), 0), 1)


def _has_known_words(neutral_text: str) -> bool:
    """With next to none, reading it would take long and find only chance likenesses to some trade."""
    return sum(map(_known_beyond_share, neutral_text.split())) > 0


@lru_cache(2**16)
def _known_beyond_share(chunk: str) -> float:
    words = split_words(chunk)
    return sum(map(occupation_model().understands, words)) - LEAST_KNOWN_SHARE * len(words)


@lru_cache(2**14)
def _post(title: str) -> str:
    """The title's work, without a department that would blur the training of a clear post before it."""
    work, _, post = read_title(title)
    return post if post != work and occupation_model().read_all([post]).clarity[0] > CLEAR_POST else work


@lru_cache(2**14)
def _is_prose(title: str) -> bool:
    return title.count(" ") >= TITLE_WORDS or is_negated(neutral(title))


@lru_cache(2**14)
def _without_names(title: str, *names: str | None) -> str:
    """Without the record's own town and employer, unless that is all there is, or is a word for work: "Warehouse"."""
    title = plain_text(title)
    for name in filter(None, names):
        name = name.partition(",")[0].strip()
        if name and name.lower() in title.lower() and (" " in name or not _names_work(name)):
            rest = re.sub(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", " ", title)
            title = rest if read_title(rest).work else title
    return title


def _names_work(word: str) -> bool:
    return bool(np.linalg.norm(occupation_model().read(read_title(word).work)) >= 0.5)
