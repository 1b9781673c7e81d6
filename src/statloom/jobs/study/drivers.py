"""What matters, according to the Lasso: by group of near-identical features, and by dataset."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from statloom.combine.feature import Feature
from statloom.cubes.kinds import Kind, words
from statloom.jobs.study.larger_areas import may_fit_by_chance
from statloom.jobs.study.problem import Problem
from statloom.modelling.areas.model import AreaModel, new_lasso, outcomes, prepared
from statloom.modelling.explain import group_contributions, importance, similar_groups
from statloom.modelling.linear import LinearModel
from statloom.progress import Progress

USUAL_REPEATS = 100
# Repeats are lowered to keep their work, in rough multiplications, below these.
WORK_BUDGET = 2e11
LOGISTIC_WORK_BUDGET = 2e7
STABLE = 0.8
MOST_KEPT = 30
SURROUNDINGS = "The surrounding areas"


@dataclass(frozen=True)
class Driver:
    """One indicator, with its other years and its near-twins in the same dataset."""

    lead: Feature
    n_features: int
    # The change in the raw score when the lead is one standard deviation higher, or a yes.
    effect: float
    correlation: float
    share: float
    # The share of all fold fits that chose any of its features.
    stability: float
    # The class that the effect is on.
    of_class: str | None

    @property
    def label(self) -> str:
        title, what = self.lead.summary.title, self.lead.what
        if words(what) == words(title):
            return title + self._ending
        continues = what.startswith(("per ", "is ", "divided "))
        return f"{title}{' ' if continues else ': ' if what else ''}{what}{self._ending}"

    @property
    def _ending(self) -> str:
        """A parent's value must not be quoted as the area's own."""
        way = self.lead.handed_down
        return self.lead.suffix + (f", by {way.source.level}" if way else "")

    @property
    def short_label(self) -> str:
        """Its own words where they can stand without the dataset's title."""
        what = self.lead.what
        stands_alone = len(what.split(",")[0].split()) > 6 and what[0].isupper()
        return what + self._ending if stands_alone else self.label

    @property
    def condition(self) -> str:
        """Where the response is higher, or its class likelier: "“Crime (rank)” is higher"."""
        lead, rises = self.lead, self.effect > 0
        if lead.meaning.kind is Kind.CATEGORY:
            subject, _, category = self.label.rpartition(" is ")
            return f"“{subject.rstrip(',')}” is {'' if rises else 'not '}{category}"
        reading = f" ({lead.rank_reading})" if lead.rank_reading else ""
        return f"“{self.short_label}” is {'higher' if rises else 'lower'}{reading}"

    @property
    def reversed(self) -> bool:
        """Whether it works against its plain correlation."""
        return self.effect * self.correlation < 0 and abs(self.correlation) >= 0.05


@dataclass(frozen=True)
class Explanation:
    lasso: Any
    drivers: list[Driver]
    # The larger areas' features that the Lasso uses, though they may fit by chance.
    stand_ins: list[Feature]
    # Each feature's group, and the label of each group. The last is the surroundings.
    group_of: np.ndarray
    group_labels: list[str]
    dataset_shares: np.ndarray
    coefficients: pl.DataFrame


def affordable_repeats(problem: Problem) -> int:
    n, p = len(problem.known), problem.areas.n_usable
    n_classes = problem.areas.objective.n_classes
    share = (
        LOGISTIC_WORK_BUDGET / (n * p * (n_classes - 1))
        if n_classes
        else WORK_BUDGET / (n * p * min(n, p))
    )
    return int(np.clip(share, 1, USUAL_REPEATS))


def explaining_rule(least_error: AreaModel) -> str:
    """With many areas the least error keeps nearly all, and look-alikes offset each other."""
    assert isinstance(least_error.model, LinearModel)
    n_kept = np.atleast_2d(least_error.model.coef).any(axis=0).sum()
    return "1se" if n_kept > max(len(least_error.features) / 2, MOST_KEPT) else "min"


def explain(
    problem: Problem, rule: str, repeats: int, seed: int, jobs: int, progress: Progress
) -> Explanation:
    areas, classes = problem.areas, problem.response.classes
    columns, preparation, Z = prepared(areas)
    features = [problem.built.features[column] for column in columns]
    settings = {"repeats": repeats, "random_state": seed, "n_jobs": jobs, "progress": progress}
    lasso = new_lasso(areas.objective, rule=rule, **settings).fit(Z, areas.y)
    lasso.progress = None
    parts = LinearModel.of(lasso, Z).contributions(Z).reshape(len(Z), -1, Z.shape[1])
    spread = Z.std(axis=0)
    standard = (Z - Z.mean(axis=0)) / np.where(spread > 0, spread, 1)
    targets = outcomes(areas.y, areas.objective)[:, -parts.shape[1] :]
    correlations = ((targets - targets.mean(axis=0)) / targets.std(axis=0)).T @ standard / len(Z)
    coefficients = np.atleast_2d(lasso.coef_) * spread

    by_chance = may_fit_by_chance(features, problem.known, Z, targets, parts)
    stand_ins = [features[at] for at in np.flatnonzero(by_chance & coefficients.any(axis=0))]
    parts = parts * ~by_chance

    group_of, leads = _groups(features, standard, importance(parts))
    grouped = group_contributions(parts, group_of, len(leads))
    shares = _shares(importance(grouped))
    chosen_in = lasso.fold_selected_.reshape(-1, Z.shape[1])
    drivers = []
    for group, lead in enumerate(leads):
        members = group_of == group
        alike = [
            at for at in np.flatnonzero(members) if features[at].series == features[lead].series
        ]
        # The average of its years stands for the indicator, as one year alone may be noisy.
        level = standard[:, alike].mean(axis=1)
        level = level / (level.std() or 1)
        effects = level @ grouped[:, :, group] / len(Z)
        row = int(np.abs(effects).argmax())
        is_category = features[lead].meaning.kind is Kind.CATEGORY
        drivers.append(
            Driver(
                lead=features[lead],
                n_features=int(members.sum()),
                effect=float(effects[row] / ((is_category and spread[lead]) or 1)),
                correlation=float(level @ targets[:, row] / len(Z) / targets[:, row].std()),
                share=float(shares[group]),
                stability=float(chosen_in[:, members].any(axis=1).mean()),
                of_class=classes[row - len(effects)] if classes else None,
            )
        )
    by_dataset = group_contributions(
        parts, problem.dataset_of[columns], len(problem.built.cubes_used)
    )
    strongest = np.abs(coefficients).argmax(axis=0), np.arange(Z.shape[1])
    # A huge study's unpromising features form a group, for the folds that did use them.
    every_group = np.full(len(problem.built.features), len(leads))
    every_group[columns] = np.where(by_chance, len(leads) + 1, group_of)
    table = {
        "feature": [feature.name for feature in features],
        "cube": [feature.summary.id for feature in features],
        "coefficient": coefficients[strongest],
        "correlation": correlations[strongest],
        "frequency": lasso.selection_frequency_,
        "logged": preparation.logged,
    }
    return Explanation(
        lasso=lasso,
        drivers=sorted((each for each in drivers if each.share > 0), key=lambda each: -each.share),
        stand_ins=stand_ins,
        group_of=every_group,
        group_labels=[*(each.label for each in drivers), "Other features", SURROUNDINGS],
        dataset_shares=_shares(importance(by_dataset)),
        coefficients=pl.DataFrame(table).sort(
            pl.col("coefficient").abs(), descending=True, maintain_order=True
        ),
    )


def _groups(
    features: list[Feature], standard: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, list[int]]:
    """A group number for each feature, and each group's weightiest feature."""
    by_cube: dict[str, dict[str, list[int]]] = {}
    for at in np.argsort(-weight, kind="stable").tolist():
        by_cube.setdefault(features[at].summary.id, {}).setdefault(features[at].series, []).append(
            at
        )
    group_of, leads = np.zeros(len(features), int), list[int]()
    for series in by_cube.values():
        columns = list(series.values())
        means = np.column_stack([standard[:, each].mean(axis=1) for each in columns])
        first = len(leads)
        for each, group in zip(columns, similar_groups(means), strict=True):
            group_of[each] = first + group
            if first + group == len(leads):
                leads.append(each[0])
    return group_of, leads


def _shares(sizes: np.ndarray) -> np.ndarray:
    return sizes / (sizes.sum() or 1)
