"""Test a model that leans on a date on rows later than any that it learned from.

Shuffled folds ask it only to fill gaps between known days, which can be far easier.
"""

from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from statloom.errors import Unsuitable
from statloom.jobs.fit.explaining import Driver
from statloom.jobs.fit.preparing import Prepared
from statloom.modelling.scores import beats_baseline
from statloom.modelling.splits import forward_folds
from statloom.modelling.table.assessment import Assessment, assess_fold
from statloom.modelling.table.learners import without_dates
from statloom.modelling.table.model import Horizon
from statloom.modelling.table.training import Plan
from statloom.prepare.inference import is_clock

LEAST_SHARE = 0.1
FEWEST_ROWS = 10
# The ratio of losses from which later rows count as harder: about 15% in the size of errors.
HARDER = 1.3


@dataclass(frozen=True)
class Later:
    """The last quarter of the rows, predicted from the rest."""

    horizon: Horizon
    assessment: Assessment
    harder: bool


def assess_later(
    prepared: Prepared,
    plan: Plan,
    weights: dict[str, float],
    shuffled: Assessment,
    drivers: list[Driver],
) -> Later | None:
    sample = prepared.sample
    leading = [each.column for each in drivers if each.share >= LEAST_SHARE]
    name = next((name for name in leading if is_clock(sample.frame[name])), None)
    if name is None or sample.times is not None:
        return None
    times = without_dates(sample.frame.select(name)).to_series().to_numpy()
    dated = np.flatnonzero(~np.isnan(times))
    try:
        past, future = (dated[rows] for rows in forward_folds(times[dated], 2)[-1])
    except Unsuitable:
        return None
    _, ours, theirs = np.intersect1d(future, shuffled.rows, return_indices=True)
    if min(len(past), len(ours)) < FEWEST_ROWS:
        return None
    with threadpool_limits(1):
        forward = assess_fold(sample, (past, future), plan)
    # The earlier rows may choose a line where all rows chose trees, which follow no trend. The
    # saved mix was chosen with these rows in view, so it counts only if it does worse.
    mix = np.sum([share * forward.candidates[name] for name, share in weights.items()], axis=0)
    forward = max(
        forward, replace(forward, raw=mix), key=lambda each: each.losses(sample, plan.target).sum()
    )
    hard, easy = (each.losses(sample, prepared.target) for each in (forward, shuffled))
    hard, easy = hard[ours], easy[theirs]
    harder = bool(hard.mean() >= HARDER * easy.mean()) and beats_baseline(easy, hard)
    # Errors that grow with time were typical only of the middle of the tested stretch.
    reach = (times[future].mean() if harder else times[future].max()) - times[past].max()
    return Later(Horizon(name, float(times[dated].max()), float(reach)), forward, harder)
