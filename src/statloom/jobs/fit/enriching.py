"""Join the workspace's statistics to each row by its area, and judge whether they helped."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from statloom.errors import Unsuitable, listing
from statloom.formats.tables.table import free_name
from statloom.jobs.fit.options import FitOptions
from statloom.jobs.fit.preparing import Prepared, left_out_leaks
from statloom.modelling.scores import Scores, beats_baseline
from statloom.modelling.table.leaks import find_leaks
from statloom.modelling.table.model import AreaStatistics
from statloom.modelling.table.target import class_labels


@dataclass(frozen=True)
class Enrichment:
    statistics: AreaStatistics
    features: Any
    matched: float


@dataclass(frozen=True)
class Comparison:
    """The same held-out rows, predicted with the statistics and without them."""

    enrichment: Enrichment
    scores_without: Scores
    outcome: str

    @classmethod
    def of(
        cls, enrichment: Enrichment, scores: Scores, losses: np.ndarray, without: np.ndarray
    ) -> Comparison:
        helped, harmed = beats_baseline(losses, without), beats_baseline(without, losses)
        outcome = "helped" if helped else "did harm" if harmed else "made no clear difference"
        return cls(enrichment, scores, outcome)

    def to_dict(self) -> dict[str, Any]:
        features = self.enrichment.features
        return {
            "helped": self.outcome == "helped",
            "n_features": len(features.features),
            "rows_matched": self.enrichment.matched,
            "cubes_used": features.cubes_used,
            "cubes": [verdict.to_dict() for verdict in features.verdicts],
            "scores_without": self.scores_without,
        }


def enrich(prepared: Prepared, options: FitOptions) -> tuple[Prepared, Enrichment]:
    from statloom.combine.enrich import features_for_areas, typed_period
    from statloom.combine.library import Library
    from statloom.jobs.fit.own_rows import without_own_rows
    from statloom.workspace.store import Workspace

    options.progress("Finding statistics for the areas", 0, None)
    column, period = prepared.roles["area"], str(options.period)
    areas = class_labels(prepared.typed[column])
    library = Library(Workspace.open(options.workspace))
    found = features_for_areas(
        library, sorted(areas.drop_nulls().unique()), period, prepared.target.name, options.exclude
    )
    published = found.frame()
    taken = set(prepared.typed.columns)
    names = {name: free_name(name, taken) for name in published.columns[1:]}
    added = AreaStatistics(column, period, published.rename(names)).for_rows(areas)
    leaks = find_leaks(replace(prepared.sample, frame=added), prepared.target)
    places = areas.replace_strict(published["area"], range(published.height), default=-1)
    found, own = without_own_rows(found, prepared, places.to_numpy(), typed_period(period))
    given_away = left_out_leaks(leaks)
    safe = [names[each.name] for each in found.features if names[each.name] not in given_away]
    if not safe:
        reasons = [f"{name}: {reason}." for name, reason in given_away.items()]
        reasons += [
            f"{each.id}: {each.explanation}" for each in found.verdicts if not each.compatible
        ]
        raise Unsuitable(
            f"No cube in the workspace fits the areas in {column!r} for {period}. "
            f"Add one with 'statloom add', or leave out --area. {listing(reasons, 3)}"
        )
    statistics = AreaStatistics(column, period, published.rename(names).select("area", *safe))
    added, leaks = added.select(safe), [k for k in leaks if k.certain or k.column in safe]
    notes = [f"{name} was left out: {reason}." for name, reason in own.items()]
    matched = added.select(pl.any_horizontal(pl.all().is_not_null()).mean()).item()
    sample = replace(prepared.sample, frame=prepared.sample.frame.hstack(added))
    enriched = replace(
        prepared,
        sample=sample,
        leaks=prepared.leaks + leaks,
        left_out=prepared.left_out | given_away | own,
        notes=[*prepared.notes, *notes, *found.notes],
    )
    return enriched, Enrichment(statistics, found, matched)
