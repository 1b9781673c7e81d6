"""A study's response and features as arrays, and the way back to the user's units."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from statloom.combine.features import FeatureSet
from statloom.combine.parents import ParentLevel, parent_levels
from statloom.combine.pinning import display_names
from statloom.combine.response import Response
from statloom.cubes.kinds import Kind, says
from statloom.errors import BadOption, Unsuitable, listing
from statloom.modelling.areas.model import Areas
from statloom.modelling.objective import SQUARED, Objective, wants_log

FEWEST_AREAS = 10
FEWEST_IN_A_CLASS = 3
MOST_CLASSES = 30


@dataclass(frozen=True)
class Scale:
    """How a raw score becomes a value that the response could really take."""

    log: bool = False
    lowest: float | None = None
    highest: float | None = None

    def to_model(self, values: np.ndarray) -> np.ndarray:
        return np.log(values) if self.log else values

    def to_units(self, raw: np.ndarray) -> np.ndarray:
        values = np.exp(raw) if self.log else raw
        low, high = self.lowest, self.highest
        return np.clip(values, -np.inf if low is None else low, np.inf if high is None else high)


@dataclass(frozen=True)
class Problem:
    """`X` and `parent_codes` have a row for every area, with or without a published value."""

    built: FeatureSet
    response: Response
    X: np.ndarray
    parents: list[ParentLevel]
    scale: Scale
    notes: list[str]

    @cached_property
    def known(self) -> np.ndarray:
        return np.flatnonzero(self.response.published)

    @cached_property
    def names(self) -> list[str]:
        return display_names(self.response.target, self.response.areas)

    @cached_property
    def parent_codes(self) -> np.ndarray:
        return np.array([level.of_area for level in self.parents], int).reshape(-1, len(self.X)).T

    @cached_property
    def main_parents(self) -> np.ndarray | None:
        """The name of each area's main parent, empty where unknown."""
        if not self.parents:
            return None
        return np.array([*self.parents[0].names, ""], object)[self.parents[0].of_area]

    @cached_property
    def dataset_of(self) -> np.ndarray:
        """For each feature, its cube's position in `built.cubes_used`."""
        position = {id: at for at, id in enumerate(self.built.cubes_used)}
        return np.array([position[feature.summary.id] for feature in self.built.features])

    @cached_property
    def areas(self) -> Areas:
        """The areas that have a published value."""
        response, n_classes = self.response, len(self.response.classes)
        objective = Objective("classes", n_classes) if n_classes else SQUARED
        every = np.arange(len(self.X))
        published = Areas(
            self.X, every, response.values, self.parent_codes, objective, response.cases
        ).rows(self.known)
        y = published.y.astype(int) if n_classes else self.scale.to_model(published.y)
        return replace(published, y=y)


def set_up(built: FeatureSet, task: str, log: str, is_change: bool) -> Problem:
    response, notes = _with_task(built.response, task)
    values = response.values[response.published]
    if len(values) < FEWEST_AREAS:
        raise Unsuitable(
            f"{response.title} has a value for only {len(values)} {response.target.level}, and a "
            f"study needs {FEWEST_AREAS}. Choose a finer --level, or a wider area."
        )
    if np.ptp(values) == 0:
        raise Unsuitable(
            f"{response.title} is the same in every area, so there is nothing to predict."
        )
    if not built.features:
        reasons = listing(f"{v.id} ({v.reasons[0].criterion})" for v in built.verdicts if v.reasons)
        raise Unsuitable(
            f"No cube in the workspace can help to predict {response.title}: {reasons}. "
            "`statloom match` with the same options says why, and what to add."
        )
    scale = Scale() if response.classes else _scale(response, values, log, is_change)
    return Problem(built, response, built.matrix(), parent_levels(response.target), scale, notes)


def _scale(response: Response, values: np.ndarray, log: str, is_change: bool) -> Scale:
    if log == "yes" and values.min() <= 0:
        raise BadOption("--log yes needs a response above zero in every area. Use --log auto.")
    takes_log = log == "yes" or (log == "auto" and not is_change and wants_log(values))
    grows = is_change or says("change", *response.topic)
    if grows or values.min() < 0:
        return Scale(takes_log)
    if response.kind in (Kind.RANK, Kind.BAND):
        return Scale(takes_log, min(1.0, values.min()))
    is_rate = response.kind is Kind.RATE and not response.per
    # A "ratio" that stops at exactly 100 in several areas is a percentage too.
    in_percent = says("percentage", *response.topic) or (values == 100).sum() > 1
    is_share = is_rate and in_percent and values.max() <= 100
    return Scale(takes_log, 0.0, 100.0 if is_share else None)


def _with_task(response: Response, task: str) -> tuple[Response, list[str]]:
    """The response as the classes that can be learned, if it is one of classes."""
    if response.classes and task == "regression":
        raise BadOption(f"{response.title} holds categories, so --task cannot be regression.")
    found, counts = np.unique(response.values[response.published], return_counts=True)
    if not response.classes and task != "classification" and (task != "auto" or len(found) != 2):
        return response, []
    if len(found) > MOST_CLASSES:
        raise Unsuitable(
            f"{response.title} has {len(found):,} different values, and a study of classes takes "
            f"at most {MOST_CLASSES}. Choose another measure."
        )
    names = [response.class_name(value) for value in found]
    common = counts >= FEWEST_IN_A_CLASS
    if common.sum() < 2:
        raise Unsuitable(
            f"{response.title} needs two classes of at least {FEWEST_IN_A_CLASS} areas each. "
            "Choose a finer --level, or a wider area."
        )
    codes = np.full(len(response.values), np.nan)
    for code, value in enumerate(found[common]):
        codes[response.values == value] = code
    notes = []
    if rare := [name for name, kept in zip(names, common, strict=True) if not kept]:
        notes.append(
            f"These classes have under {FEWEST_IN_A_CLASS} areas, too few to learn, so those "
            f"areas are treated as unpublished: {listing(rare)}."
        )
    classes = tuple(name for name, kept in zip(names, common, strict=True) if kept)
    return replace(response, values=codes, classes=classes), notes
