"""Copies: jobs that are one ad, posted several times."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from uncrowd.arrays import Floats, Ints, Keys, Mask
from uncrowd.market.columns import listed
from uncrowd.market.keys import UNNAMED, id_keys, plain_letters
from uncrowd.market.ragged import Ragged

PAY_RATIO = 1.1  # ads whose pay differs by more are different posts under one title


def ad_keys(records: pl.DataFrame, contract_types: Keys) -> Keys:
    """Equal for jobs with the same employer, title, place and contract types; UNNAMED if one of the first three lacks.

    The place is all that the ad says of it, since two branches in one town are two jobs.
    """

    def folded(text: pl.Expr) -> pl.Expr:
        return text.str.to_uppercase().str.replace_all(r"\s+", " ").str.strip_chars().fill_null("")

    names = pl.lit(listed(records, "locations")).list.eval(folded(pl.element()))
    parts = records.select(
        *(folded(pl.lit(_plainly(records[name]))).alias(name) for name in ("employer", "title")),
        pl.when(pl.col("latitude").is_null()).then("country"),
        degrees=pl.concat_list("latitude", "longitude", pl.col("further_degrees").fill_null([])).list.sort(),
        places=names.list.filter(pl.element() != "").list.unique().list.sort(),
    )
    placed = (pl.col("places").list.len() > 0) | (pl.col("degrees").list.drop_nulls().list.len() > 1)
    named = parts.select(placed & (pl.col("employer") != "") & (pl.col("title") != "")).to_series()
    keys = np.full(len(records), UNNAMED, np.uint64)
    texts = parts.filter(named).select(pl.struct(pl.all()).struct.json_encode()).to_series()
    keys[named.to_numpy()] = id_keys(texts) ^ contract_types[named.to_numpy()]
    return keys


def _plainly(texts: pl.Series) -> pl.Series:
    unusual = texts.filter(texts.str.contains(r"[^ -~]|['`&]")).unique()
    return texts.replace(unusual, list(map(plain_letters, unusual))) if len(unusual) else texts


def pay_is_alike(ranges: Floats, others: Floats) -> Mask:
    """Each has the least and the most pay on its last axis. A bound that one does not state is not compared."""
    unlike = np.maximum(ranges, others) > PAY_RATIO * (1 + 1e-6) * np.minimum(ranges, others)  # pay may be float32
    return ~(unlike[..., 0] | unlike[..., 1])


def _parted_by_pay(ads: Keys, pay_ranges: Floats) -> Keys:
    """The same keys, but an ad with unlike pay has one for each band of pay. Bands are filled from the lowest pay."""
    table = pl.DataFrame({"ad": ads, "least": pay_ranges[:, 0], "most": pay_ranges[:, 1]}, nan_to_null=True)
    unlike = (pl.col(bound).max() > PAY_RATIO * pl.col(bound).min() for bound in ("least", "most"))
    mixed = table.with_row_index().filter(pl.col("ad") != UNNAMED, pl.any_horizontal(unlike).over("ad"))
    keys, band, band_range = ads.copy(), np.uint64(0), np.empty((0, 2))
    rows = mixed.sort("ad", pl.coalesce("most", "least"), "least", nulls_last=True)["index"].to_list()
    for previous, row in pairwise([None, *rows]):
        pay = pay_ranges[row]
        if previous is None or ads[previous] != ads[row] or not pay_is_alike(band_range, pay).all():
            band, band_range = band + np.uint64(1), np.array([pay, pay])
        band_range = np.array([np.fmin(band_range[0], pay), np.fmax(band_range[1], pay)])
        keys[row] ^= band
    return keys


class AdIndex:
    """Finds a copy among some jobs for an ad that is not one of them."""

    def __init__(self, ads: Keys, pay_ranges: Floats) -> None:
        self._rows = np.flatnonzero(ads != UNNAMED)
        self._rows = self._rows[np.argsort(ads[self._rows], kind="stable")]
        self._ads, self._pay_ranges = ads[self._rows], pay_ranges[self._rows]

    def copies_of(self, ads: Keys, pay_ranges: Floats) -> Ints:
        """A row for each ad, or -1."""
        places, ends = (np.searchsorted(self._ads, ads, side) for side in ("left", "right"))
        rows = np.full(len(ads), -1)
        while len(sought := np.flatnonzero((places < ends) & (rows < 0))):
            alike = sought[pay_is_alike(self._pay_ranges[places[sought]], pay_ranges[sought])]
            rows[alike] = self._rows[places[alike]]
            places += 1
        return rows


@dataclass(frozen=True)
class Copies:
    groups: Ints  # by job: a number from 1 that its copies share, or 0 if it has none
    members: Ragged  # of job rows, by group

    @classmethod
    def among(cls, ads: Keys, pay_ranges: Floats) -> Self:
        ads = ads if np.isnan(pay_ranges).all() else _parted_by_pay(ads, pay_ranges)
        ordered = np.sort(ads)
        repeated = np.unique(ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] != UNNAMED)])
        rows, groups = np.flatnonzero(np.isin(ads, repeated)), np.zeros(len(ads), np.int32)
        groups[rows] = 1 + np.searchsorted(repeated, ads[rows])
        return cls(groups, Ragged.group(groups[rows], rows, len(repeated) + 1))

    def regrouped(self, rows: Ints, ads: Keys, pay_ranges: Floats) -> Self:
        """For a table in which only these rows have new copies. Their old groups are no longer used."""
        groups, theirs = np.pad(self.groups, (0, len(ads) - len(self.groups))), self.among(ads[rows], pay_ranges[rows])
        groups[rows] = (theirs.groups + len(self.members)) * (theirs.groups > 0)
        members = Ragged(theirs.members.starts, rows[theirs.members.values])
        return type(self)(groups, self.members.extend(members) if len(members.values) else self.members)

    def with_copies(self, rows: Ints) -> Ints:
        """`added_to` for one list, without its set-up, since every request calls it."""
        return np.concatenate([rows, *(self.members[group] for group in set(self.groups[rows].tolist()) if group)])

    def added_to(self, lists: Ragged) -> Ragged:
        """Lists of job rows, each with its jobs' copies."""
        groups = self.groups[lists.values]
        if not groups.any():
            return lists
        owners, groups = np.divmod(np.unique(lists.owners * len(self.members) + groups), len(self.members))
        copies = self.members.take(groups)
        owners = np.concatenate([lists.owners, owners[copies.owners]])
        return Ragged.group(owners, np.concatenate([lists.values, copies.values]), len(lists))
