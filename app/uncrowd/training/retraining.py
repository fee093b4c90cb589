"""Training again on a service's stored events, and deciding whether the new model should serve."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from uncrowd.errors import BadInput
from uncrowd.market.holdout import INTEREST, Holdout, hold_out
from uncrowd.market.market import Market
from uncrowd.market.seekers import of_type
from uncrowd.scoring.registry import TRAINED, load_model
from uncrowd.scoring.scorer import Scorer
from uncrowd.training.recipe import RECIPE_FILE, load_recipe
from uncrowd.training.trainer import FEWEST_HELD_OUT, train


@dataclass(frozen=True)
class Retraining:
    scorer: Scorer
    promoted: bool
    recall: float
    incumbent_recall: float


def retrain(market: Market, name: str | None, folder: Path | None, incumbent: Scorer | None) -> Retraining:
    """Train by the recipe of the model in `folder`, or by the default one for `name`.

    The model to beat is the incumbent, else the one in the folder, else the untrained default.
    """
    if name is not None and name not in TRAINED:
        raise BadInput(f"the scorer {name} is not trained: retraining needs one of {', '.join(TRAINED)}")
    if incumbent is None and folder is not None:
        incumbent = load_model(folder)
    recipe = load_recipe(folder and folder / RECIPE_FILE, scorer=name or (incumbent.name if incumbent else "boosted"))
    unseen = _unseen_by(incumbent, market) if incumbent else None
    trained = train(market, recipe, unseen)
    recall = trained.metrics.recall
    if incumbent is None:
        to_beat = trained.metrics.default_recall
    else:
        to_beat = trained.validation.recall(incumbent.adapt(trained.validation.market)).value
    return Retraining(trained.scorer, recall >= to_beat, recall, to_beat)


def _unseen_by(incumbent: Scorer, market: Market) -> Holdout | None:
    """The later half of the events since the incumbent was fitted: on earlier ones it would win from memory.

    None where the usual split is as fair, or where too few events are dated to do better.
    """
    events = market.seekers.events
    events = events.where(of_type(events, INTEREST) & ~np.isnan(events.values["time"]))
    times = events.values["time"]
    fresh = times[times > incumbent.events_until]
    if len(fresh) < 2 * FEWEST_HELD_OUT or 2 * len(fresh) > len(times):
        return None
    events = events.where(times >= np.median(fresh))
    held = {
        "seeker_id": market.seekers.ids[events.owners],
        "job_id": market.jobs.ids[np.ascontiguousarray(events.values["job"])],
        "timestamp": (events.values["time"] * 1e6).astype(np.int64),
    }
    return hold_out(market, pl.DataFrame(held).with_columns(type=pl.lit("apply")))
