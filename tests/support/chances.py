"""Markets with probabilities, from dense arrays. Seeker i is row i and job j is row j."""

import numpy as np
import polars as pl

from uncrowd.market.market import Market


def market_of(p_apply, p_accept, capacity=1, *, job_fields=None, **options):
    p_apply, p_accept = np.broadcast_arrays(np.asarray(p_apply, float), np.asarray(p_accept, float))
    seekers, jobs = np.indices(p_apply.shape).reshape(2, -1)
    return Market.from_tables(
        pl.DataFrame(
            {"id": np.arange(p_apply.shape[1]), "capacity": np.resize(capacity, p_apply.shape[1]), **(job_fields or {})}
        ),
        scores=pl.DataFrame(
            {"seeker_id": seekers, "job_id": jobs, "p_apply": p_apply.ravel(), "p_accept": p_accept.ravel()}
        ),
        **options,
    )


def shared_tastes(seekers, jobs, seed=0):
    """p_apply and p_accept where everyone likes the first jobs best."""
    random = np.random.default_rng(seed)
    return 0.4 * random.random((seekers, jobs)) + np.linspace(0.6, 0.01, jobs), random.uniform(
        0.3, 0.8, (seekers, jobs)
    )
