"""The features that all of a sweep's responses share, and which of them each may use."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from statloom.combine import provenance, selection
from statloom.combine.areas import Target
from statloom.combine.feature import Feature
from statloom.combine.features import FeatureSet
from statloom.combine.leaks import value_leaks
from statloom.combine.library import Library
from statloom.combine.parents import parent_levels
from statloom.combine.response import Response
from statloom.cubes.area_codes import Place
from statloom.cubes.kinds import Kind
from statloom.cubes.period import Period
from statloom.errors import StatloomError, Unsuitable
from statloom.modelling.areas.relations import SharedFold, relate
from statloom.modelling.objective import wants_log
from statloom.modelling.splits import make_folds
from statloom.prepare.area_features import AreaPreparation

FOLDS = 5
# For each response, a fold's training areas pick this many features by their correlation.
MOST_SCREENED = 200
FEWEST_AREAS = 20
# With fewer larger areas than this, too little is left to learn from when some are held out.
FEWEST_REGIONS = 10


def choose_areas(library: Library, period: Period, level: str | None, within: str | None) -> Target:
    """The areas of the level that has most values in the period's year, over all cubes."""
    values: dict[str, int] = {}
    widest: dict[str, list[str]] = {}
    for summary in library.summaries:
        labels = [
            p for p in summary.period_labels if p and summary.periods[p].end.year == period.end.year
        ]
        slices = [each for label in labels for each in summary.slices(label)]
        index = library.index(summary)
        with suppress(StatloomError):
            name, positions = selection.at_level(summary, index, slices, level)
            present = index.bits(selection.present_in(slices))
            keys = sorted({index.places[at].key for at in positions if present[at]})
            values[name] = values.get(name, 0) + len(keys)
            widest[name] = max(widest.get(name, []), keys, key=len)
    if not values:
        wanted = f"at the level {level!r}" if level else "by area"
        raise Unsuitable(
            f"No cube has values {wanted} for {period.label}. `statloom list` shows the periods "
            "that there are."
        )
    name = max(values, key=values.__getitem__)
    keys = widest[name]
    if within:
        places = [Place(key, name) for key in keys]
        keys = sorted(selection.inside(library.geography, places, within, "--within")[1])
    return Target(name, keys, library.geography)


class Pool:
    def __init__(self, built: FeatureSet, only: Sequence[str], seed: int) -> None:
        self.built, self.seed = built, seed
        self.responses = _responses(built, only)
        levels = parent_levels(built.response.target)
        self.regions = next((each for each in levels if len(each.keys) >= FEWEST_REGIONS), None)
        every = np.arange(len(built.response.areas))
        self._region_of = self.regions.of_area if self.regions else every
        # A still larger area's figures would name it on both sides of every fold.
        fewest = len(self.regions.keys) if self.regions else FEWEST_REGIONS
        self._fine_enough = np.array(
            [not f.handed_down or len(f.handed_down.source.keys) >= fewest for f in built.features]
        )
        self._ids = np.array([feature.summary.id for feature in built.features], object)
        self._ends = np.array([_end(feature) for feature in built.features])
        self._summaries = list(dict.fromkeys(feature.summary for feature in built.features))

    def task(self, at: int) -> partial[dict[str, Any]]:
        """The work for one response, with its data."""
        feature, features = self.responses[at], self.built.features
        response = self._as_response(feature)
        left_out = {s.id for s in self._summaries if provenance.leak_of_cube(s, response)}
        allowed = ~np.isin(self._ids, list(left_out)) & (self._ends <= _end(feature))
        allowed &= self._fine_enough
        picked = []
        for _, _, strengths in self._folds:
            ranked = np.argsort(-strengths[at], kind="stable")
            picked.append(ranked[allowed[ranked]][:MOST_SCREENED])
        union = np.unique(np.concatenate(picked))
        suspects = [features[column] for column in union]
        leaks = {*value_leaks(suspects, response)}
        leaks |= {f for f in suspects if provenance.derivation(response, *f.meaning.texts)}
        leaking = {(f.summary, f.meaning.indicator) for f in leaks}
        union = union[
            np.array([(f.summary, f.meaning.indicator) not in leaking for f in suspects], bool)
        ]
        folds = []
        for (is_test, preparation, _), columns in zip(self._folds, picked, strict=True):
            kept = np.intersect1d(columns, union)
            folds.append(
                SharedFold(is_test, np.searchsorted(union, kept), preparation.select(kept))
            )
        left_out = (left_out | {f.summary.id for f in leaks}) - {feature.summary.id}
        study = partial(
            relate,
            X=self._X[:, union],
            values=feature.values,
            log=wants_log(feature.values),
            dataset_of=self._ids[union],
            regions=self._region_of,
            folds=folds,
            seed=self.seed,
        )
        return partial(_on_one_thread, study, sorted(left_out))

    @cached_property
    def _X(self) -> np.ndarray:
        return self.built.matrix()

    @cached_property
    def _folds(self) -> list[tuple[np.ndarray, AreaPreparation, np.ndarray]]:
        """Each fold's test areas, preparation, and strength of every feature for every response."""
        Y = np.array(
            [np.log(f.values) if wants_log(f.values) else f.values for f in self.responses]
        )
        folds = []
        for train, test in make_folds(len(self._X), FOLDS, self.seed, self._region_of):
            centred = np.nan_to_num(Y[:, train] - np.nanmean(Y[:, train], axis=1, keepdims=True))
            seen = self._X[train]
            preparation = AreaPreparation.of(seen)
            seen = preparation.apply(seen)
            seen -= seen.mean(axis=0)
            spread = np.sqrt(np.einsum("ij,ij->j", seen, seen))
            strengths = np.abs(centred.astype(seen.dtype) @ seen) / np.maximum(spread, 1e-30)
            folds.append((np.isin(np.arange(len(self._X)), test), preparation, strengths))
        return folds

    def _as_response(self, feature: Feature) -> Response:
        summary, shared = feature.summary, self.built.response
        period = summary.period_of(feature.slice)
        return Response(
            feature.name,
            shared.target,
            shared.areas,
            period,
            period,
            feature.values,
            kind=Kind.RATE if feature.divided_by else feature.meaning.kind,
            topic=(summary.id, summary.title, *feature.meaning.texts),
            summary=summary,
            slice=feature.slice,
            per=feature.denominator,
        )


def _on_one_thread(study: Callable[[], dict[str, Any]], left_out: list[str]) -> dict[str, Any]:
    # One thread gives the same last digits here and on a cluster's workers.
    with threadpool_limits(1):
        return study() | {"left_out": left_out}


def _end(feature: Feature) -> int:
    period = feature.summary.period_of(feature.slice)
    return period.end.toordinal() if period else 0


def _responses(built: FeatureSet, only: Sequence[str]) -> list[Feature]:
    """The latest edition of each numeric indicator that is published for the period's year."""
    assert built.response.period is not None
    year, latest = built.response.period.end.year, dict[str, Feature]()
    for feature in sorted(built.features, key=_end):
        period = feature.summary.period_of(feature.slice)
        known = feature.values[~np.isnan(feature.values)]
        if (
            period
            and period.end.year == year
            and (not only or feature.summary.id in only)
            and not feature.handed_down
            and len(known) >= FEWEST_AREAS
            and len(np.unique(known)) > 2
        ):
            latest[feature.series] = feature
    return sorted(latest.values(), key=lambda feature: feature.name)
