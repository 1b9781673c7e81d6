"""Try plans on a user's table, and confirm the winner on folds that did not choose it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import NormalDist

import numpy as np

from statloom.advice.trials import Problem, held_out
from statloom.parallel import run_all
from statloom.prepare.transformations.steps import Step
from statloom.progress import Progress, silent

Plan = tuple[Step, ...]
"""Steps that are applied together. The empty plan leaves the table as it is."""

FIRST_FRESH_REPEAT = 100
JACKKNIFE_GROUPS = 40
# The chance allowed of recommending a step that does nothing.
RISK = 0.025
# Each row also trains the models that predict the others, which can double the variance of a
# cross-validated score. On tables of pure noise, the plain standard error was too small.
DEPENDENCE = 2**0.5


@dataclass(frozen=True)
class Confirmation:
    """Every measure before and after a plan, on fresh folds."""

    before: dict[str, float]
    after: dict[str, float]
    measure: str
    # Of the gain, from which rows happen to be in the table.
    standard_error: float
    # The same for the AUC after the plan.
    auc_error: float
    # How many plans the winner was chosen among, by ranking or by trying.
    n_rivals: int

    @property
    def gain(self) -> float:
        return self.after[self.measure] - self.before[self.measure]

    @property
    def margin(self) -> float:
        """Half the width of the gain's 95% interval."""
        return NormalDist().inv_cdf(1 - RISK) * self.standard_error

    @property
    def gains(self) -> bool:
        return self.gain > max(self.margin, 1e-9)

    @property
    def beats_chance(self) -> bool:
        """A model that has learnt nothing still gains, by luck or by favouring one class."""
        return self.after["auc"] - 0.5 > NormalDist().inv_cdf(1 - RISK) * self.auc_error

    @property
    def holds(self) -> bool:
        return self.gains and self.beats_chance

    @property
    def beyond_luck(self) -> bool:
        """Fresh folds reuse the rows, so the best of many plans must clear a higher bar."""
        bar = NormalDist().inv_cdf(1 - RISK / self.n_rivals) * self.standard_error
        return self.holds and self.gain > bar


@dataclass
class Bench:
    """Scores plans by repeated 10-fold cross-validation. All plans meet the same folds."""

    problem: Problem
    classifier: str
    measure: str = "accuracy"
    repeats: int = 3
    seed: int = 0
    jobs: int = 1
    progress: Progress = silent
    # Numbers that rows share with their copies. Folds keep those together, as `fit` does.
    copies: np.ndarray | None = None
    _scores: dict[tuple[Plan, int], float] = field(default_factory=dict)

    @property
    def n_tried(self) -> int:
        return len({plan for plan, _ in self._scores if plan})

    def scores(self, plans: Sequence[Plan], stage: str = "", repeats: int = 0) -> list[float]:
        """Each plan's mean score over the first `repeats`, or over all."""
        chosen = range(repeats or self.repeats)
        wanted = dict.fromkeys((plan, repeat) for plan in plans for repeat in chosen)
        new = [run for run in wanted if run not in self._scores]
        for run, chances in zip(new, self._run(new, stage), strict=True):
            self._scores[run] = self.problem.scores(chances)[self.measure]
        return [float(np.mean([self._scores[plan, r] for r in chosen])) for plan in plans]

    def confirm(self, plan: Plan, n_rivals: int) -> Confirmation:
        n_fresh = 2 * self.repeats - 1
        fresh = range(FIRST_FRESH_REPEAT, FIRST_FRESH_REPEAT + n_fresh)
        runs = [(each, repeat) for each in ((), plan) for repeat in fresh]
        chances = list(self._run(runs, "Confirming on fresh folds"))
        before, after = chances[:n_fresh], chances[n_fresh:]

        def mean_scores(repeats: list[np.ndarray], rows: np.ndarray) -> dict[str, float]:
            found = [self.problem.scores(each, rows) for each in repeats]
            return {name: float(np.mean([each[name] for each in found])) for name in found[0]}

        cases = np.arange(self.problem.table.n_rows) if self.copies is None else self.copies
        n_groups = min(JACKKNIFE_GROUPS, cases.max() + 1)
        group = np.random.default_rng(self.seed).permutation(cases.max() + 1)[cases] % n_groups
        figures = []
        for rest in group != np.arange(n_groups)[:, None]:
            old, new = mean_scores(before, rest), mean_scores(after, rest)
            figures.append((new[self.measure] - old[self.measure], new["auc"]))
        errors = DEPENDENCE * np.std(figures, axis=0) * np.sqrt(n_groups - 1)
        old, new = mean_scores(before, group >= 0), mean_scores(after, group >= 0)
        error, auc_error = errors.tolist()
        return Confirmation(old, new, self.measure, error, auc_error, max(n_rivals, 1))

    def _run(self, runs: Sequence[tuple[Plan, int]], stage: str) -> Iterator[np.ndarray]:
        def one(plan: Plan, repeat: int) -> np.ndarray:
            splits = self.problem.splits(self.seed, repeat, groups=self.copies)
            return held_out(self.problem, plan, [self.classifier], splits)[0]

        n_threads = max(min(self.jobs, len(runs)), 1)
        for done, chances in enumerate(run_all((partial(one, *run) for run in runs), n_threads), 1):
            if stage:
                self.progress(stage, done, len(runs))
            yield chances
