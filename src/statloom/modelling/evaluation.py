"""Held-out predictions, and everything that a report says about their quality."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

import numpy as np

from statloom.modelling import scores
from statloom.modelling.decisions import cost_threshold
from statloom.modelling.objective import Objective
from statloom.modelling.residuals import Finding, read_residuals


@dataclass(frozen=True)
class RegressionEvaluation:
    """Predictions of a number, in the user's units, for rows that played no part in them.

    `log` says that the model works on logs, so errors are read as percentages. `deviance`
    names the loss of a model of the mean.
    """

    actual: np.ndarray
    predicted: np.ndarray
    baseline: np.ndarray
    _: KW_ONLY
    target: str
    unit: str | None = None
    noun: str = "areas"
    log: bool = False
    labels: Sequence[str] | None = None
    lower: np.ndarray | None = None
    upper: np.ndarray | None = None
    confidence: float = 0.9
    deviance: str | None = None

    def on_model_scale(self, values: np.ndarray) -> np.ndarray:
        return np.log(values) if self.log else values

    @cached_property
    def scores(self) -> scores.Scores:
        return scores.regression_scores(self.actual, self.predicted, self.baseline)

    def _losses(self, predicted: np.ndarray) -> np.ndarray:
        if self.deviance:
            return Objective(self.deviance).row_losses(self.actual, np.log(predicted))
        return (self.on_model_scale(self.actual) - self.on_model_scale(predicted)) ** 2

    @cached_property
    def explained(self) -> float:
        """The share of the naive guess's loss that the model removes, on its own scale."""
        naive = self._losses(self.baseline).mean()
        return float(1 - self._losses(self.predicted).mean() / naive) if naive else 0.0

    @cached_property
    def informative(self) -> bool:
        return scores.beats_baseline(self._losses(self.predicted), self._losses(self.baseline))

    @cached_property
    def findings(self) -> list[Finding]:
        actual, predicted = map(self.on_model_scale, (self.actual, self.predicted))
        return read_residuals(actual, predicted, self.log, self.noun)

    @property
    def median_error(self) -> float:
        return float(np.median(np.abs(self.actual - self.predicted)))

    @property
    def total_ratio(self) -> float | None:
        """The predictions' total over the actual total, where values cannot be negative."""
        if self.actual.min() < 0 or not self.actual.any():
            return None
        return float(self.predicted.sum() / self.actual.sum())

    @property
    def coverage(self) -> float | None:
        if self.lower is None or self.upper is None or np.isnan(self.lower).all():
            return None
        inside = (self.lower <= self.actual) & (self.actual <= self.upper)
        return float(inside[~np.isnan(self.lower)].mean())


@dataclass(frozen=True)
class ClassEvaluation:
    """Class probabilities for rows that played no part in them.

    With two classes, `miss_cost` is the cost of missing the `positive` one, in false alarms.
    """

    codes: np.ndarray
    probabilities: np.ndarray
    baseline: np.ndarray
    classes: Sequence[str]
    _: KW_ONLY
    target: str
    noun: str = "areas"
    positive: int = 1
    miss_cost: float = 1.0

    @cached_property
    def predicted(self) -> np.ndarray:
        return decide(self.probabilities, self.positive, self.miss_cost)

    @cached_property
    def scores(self) -> scores.Scores:
        return scores.classification_scores(
            self.codes, self.probabilities, self.baseline, self.positive, self.predicted
        )

    @cached_property
    def informative(self) -> bool:
        # With very few cases, a model can have the lower loss by luck and still rank nothing.
        common = int(np.bincount(self.codes).max())
        by_chance = np.sqrt((len(self.codes) + 1) / 12 / common / max(len(self.codes) - common, 1))
        if (self.scores["auc"]["model"] or 0) <= 0.5 + scores.CLEAR_MARGIN * by_chance:
            return False
        guess = np.broadcast_to(self.baseline, self.probabilities.shape)
        truth = np.eye(len(self.classes), dtype=bool)[self.codes]
        # Rule learners give chances of 0 and 1, which log loss punishes without limit.
        return any(
            scores.beats_baseline(loss(self.probabilities), loss(guess))
            for loss in (
                lambda chances: scores.class_losses(self.codes, chances),
                lambda chances: ((chances - truth) ** 2).sum(axis=1),
            )
        )

    @cached_property
    def confusion(self) -> np.ndarray:
        return scores.confusion_matrix(self.codes, self.predicted, len(self.classes))

    @property
    def forecasts(self) -> tuple[np.ndarray, np.ndarray]:
        """What happened and its probability: the positive class, or else the predicted one."""
        if len(self.classes) == 2:
            return self.codes == self.positive, self.probabilities[:, self.positive]
        return self.codes == self.predicted, self.probabilities.max(axis=1)


def decide(probabilities: np.ndarray, positive: int = 1, miss_cost: float = 1.0) -> np.ndarray:
    """The class with the least expected cost."""
    if probabilities.shape[1] != 2:
        return probabilities.argmax(axis=1)
    return np.where(probabilities[:, positive] > cost_threshold(miss_cost), positive, 1 - positive)
