"""Test the whole of training on rows that it never saw, and train once more on all rows."""

from dataclasses import dataclass, replace
from functools import partial
from threading import Lock
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from statloom.modelling.splits import Split
from statloom.modelling.table.sample import Sample
from statloom.modelling.table.target import Target
from statloom.modelling.table.training import Plan, Trained, train
from statloom.parallel import run_all
from statloom.progress import Progress, silent


@dataclass(frozen=True)
class Assessment:
    """Raw predictions for the tested `rows`: by the model that each fold chose, by each
    candidate, and by the naive guess."""

    rows: np.ndarray
    n_folds: int
    raw: np.ndarray
    naive: np.ndarray
    candidates: dict[str, np.ndarray]

    def losses(self, sample: Sample, target: Target) -> np.ndarray:
        learned = target.learned(sample.values, sample.exposure)[self.rows]
        weights = 1 if sample.exposure is None else sample.exposure[self.rows]
        return target.objective.row_losses(learned, self.raw) * weights


def outer_folds(sample: Sample, seed: int) -> list[Split]:
    """Every row is tested in a small table. In a large one, a fifth is plenty."""
    return sample.folds(seed, 5 if len(sample) < 10_000 else 3 if len(sample) < 20_000 else 1)


def assess_and_train(
    sample: Sample, plan: Plan, jobs: int | None = None, progress: Progress = silent
) -> tuple[Assessment, Trained]:
    splits = outer_folds(sample, plan.seed)
    lock = Lock()
    finished: list[Split | None] = []

    def tick() -> None:
        with lock:
            progress("Fitting and testing models", len(finished), len(splits) + 1)

    def run(split: Split | None) -> Any:
        tick()
        ticking = replace(plan, tick=tick)
        outcome = train(sample, ticking) if split is None else assess_fold(sample, split, ticking)
        finished.append(split)
        return outcome

    with threadpool_limits(1):
        trained, *folds = run_all([partial(run, split) for split in [None, *splits]], jobs)
    tick()
    rows = np.concatenate([fold.rows for fold in folds])
    order = np.argsort(rows)
    raw, naive = (np.concatenate([getattr(f, name) for f in folds]) for name in ("raw", "naive"))
    candidates = {
        name: np.concatenate([fold.candidates[name] for fold in folds])[order]
        for name in trained.candidates
    }
    return Assessment(rows[order], len(folds), raw[order], naive[order], candidates), trained


def assess_fold(sample: Sample, split: Split, plan: Plan) -> Assessment:
    seen, unseen = sample.take(split[0]), sample.frame[split[1]]
    trained = train(seen, plan)
    candidates = {name: learner.raw(unseen) for name, learner in trained.candidates.items()}
    raw = candidates[trained.name] if trained.name in candidates else trained.learner.raw(unseen)
    learned = plan.target.learned(seen.values, seen.exposure)
    naive = np.broadcast_to(plan.target.objective.constant(learned, seen.exposure), raw.shape)
    return Assessment(split[1], 1, raw, naive, candidates)
