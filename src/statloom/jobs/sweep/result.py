"""The links that a sweep found, once chance findings are set aside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from statloom.combine.feature import Feature
from statloom.combine.features import FeatureSet
from statloom.combine.parents import ParentLevel
from statloom.jobs.result import Result
from statloom.modelling.areas.relations import adjusted
from statloom.report import wording

# Neighbouring areas resemble each other, which flatters p-values, so a link must also be sizeable.
LEAST_ALONE = 0.05
LEAST_ADDED = 0.01
MOST_CHARTED = 25
LINK_SCHEMA = {
    "response": pl.String,
    "response_cube": pl.String,
    "predictor_cube": pl.String,
    "explains_alone": pl.Float64,
    "adds": pl.Float64,
    "p": pl.Float64,
    "p_adds": pl.Float64,
}


@dataclass(frozen=True, repr=False)
class SweepResult(Result):
    template = "jobs/sweep/report.html"

    built: FeatureSet
    indicators: Sequence[Feature]
    # The larger areas that were held out whole, if any are known.
    regions: ParentLevel | None
    outcomes: Sequence[Mapping[str, Any]]
    false_discoveries: float
    n_resumed: int

    @property
    def n_pairs(self) -> int:
        return len(self.indicators) * (len(self.built.cubes_used) - 1)

    @cached_property
    def responses(self) -> pl.DataFrame:
        """Each indicator, and the share of its variation that the other datasets explain."""
        explained = [outcome["explained"] for outcome in self.outcomes]
        frame = pl.DataFrame(
            {
                "response": [each.name for each in self.indicators],
                "cube": [each.summary.id for each in self.indicators],
                "n_areas": [outcome["n_areas"] for outcome in self.outcomes],
                "explained": [each["share"] for each in explained],
                "q": adjusted([each["p"] for each in explained], len(explained)),
                "left_out_as_leaks": ["; ".join(outcome["left_out"]) for outcome in self.outcomes],
            }
        )
        predictable = (pl.col("q") <= self.false_discoveries) & (pl.col("explained") >= LEAST_ALONE)
        return frame.with_columns(predictable=predictable)

    @cached_property
    def links(self) -> pl.DataFrame:
        """Each dataset that predicts an indicator by more than chance, the most telling first."""
        rows = [
            (
                each.name,
                each.summary.id,
                id,
                found["alone"]["share"],
                found["added"]["share"],
                found["alone"]["p"],
                found["added"]["p"],
            )
            for each, outcome in zip(self.indicators, self.outcomes, strict=True)
            for id, found in outcome["datasets"].items()
        ]
        frame = pl.DataFrame(rows, LINK_SCHEMA, orient="row")
        q, q_adds = (pl.Series(adjusted(frame[p].to_list(), self.n_pairs)) for p in ("p", "p_adds"))
        level = self.false_discoveries
        return (
            frame.drop("p", "p_adds")
            .with_columns(q=q, irreplaceable=(q_adds <= level) & (frame["adds"] >= LEAST_ADDED))
            .filter(pl.col("q") <= level, pl.col("explains_alone") >= LEAST_ALONE)
            .sort("irreplaceable", "adds", descending=True, maintain_order=True)
        )

    def summary(self) -> str:
        shared, n_links = self.built.response, self.links.height
        predictable = self.responses["predictable"].sum()
        first = (
            f"Of {wording.count(len(self.indicators), 'indicator')} for {len(shared.areas):,} "
            f"{shared.target.level}, other datasets clearly predict {predictable or 'none'}."
        )
        if not n_links:
            return f"{first}\nNo single dataset is linked to any of them beyond doubt."
        return (
            f"{first}\nOf {wording.count(self.n_pairs, 'pair')} of an indicator and a dataset, "
            f"{n_links:,} {'is' if n_links == 1 else 'are'} linked by more than chance. In "
            f"{self.links['irreplaceable'].sum() or 'none'} of them the dataset clearly tells "
            "something that no other does. These are associations, not causes."
        )

    def remarks(self) -> Sequence[str]:
        notes = list(self.built.notes)
        if self.n_resumed:
            carried = wording.count(self.n_resumed, "indicator")
            notes.append(f"{carried} carried over from an interrupted run.")
        return notes

    def overview(self) -> pl.DataFrame:
        return self.links_for_people().head(10)

    def links_for_people(self) -> pl.DataFrame:
        return self.links.select(
            pl.col("response").alias("Indicator"),
            pl.col("predictor_cube").alias("Predicted by"),
            pl.col("explains_alone").round(3).alias("Explains alone"),
            pl.col("adds").round(3).alias("Adds to the others"),
            pl.col("irreplaceable")
            .replace_strict({True: "yes", False: "no"})
            .alias("Irreplaceable"),
        )

    def responses_for_people(self) -> pl.DataFrame:
        return self.responses.sort("explained", descending=True).select(
            pl.col("response").alias("Indicator"),
            pl.when("predictable").then("explained").alias("Explained"),
            pl.col("n_areas").alias("Areas"),
            pl.col("left_out_as_leaks").alias("Left out as leaks"),
        )

    def pairs_chart(self) -> dict[str, Any]:
        """The strongest link between each two of the best-connected datasets."""
        from statloom.report import charts

        ends = pl.concat([self.links["response_cube"], self.links["predictor_cube"]]).rename("id")
        busiest = ends.value_counts().sort("count", "id", descending=True)["id"].head(MOST_CHARTED)
        shown = pl.col("response_cube", "predictor_cube").is_in(busiest.to_list())
        pairs = (
            self.links.filter(pl.all_horizontal(shown))
            .group_by(Predicts="response_cube", Dataset="predictor_cube")
            .agg(Explains=pl.col("explains_alone").max())
            .sort("Dataset", "Predicts")
        )
        chart = charts.heat_map(pairs, "Predicts", "Dataset", "Explains", unit="share")
        for layer in chart["layer"]:
            layer["encoding"]["x"]["sort"] = "ascending"
        return chart

    def files(self) -> Mapping[str, pl.DataFrame]:
        return {"links.csv": self.links, "responses.csv": self.responses}

    def to_dict(self) -> dict[str, Any]:
        shared = self.built.response
        return {
            "level": shared.target.level,
            "period": shared.period and shared.period.label,
            "n_areas": len(shared.areas),
            "held_out_by": self.regions and self.regions.level,
            "n_features": len(self.built.features),
            "n_responses": len(self.indicators),
            "cubes_used": self.built.cubes_used,
            "responses": [
                row
                | {
                    "where": each.to_dict()["where"],
                    "log": outcome["log"],
                    "scores": outcome["scores"],
                }
                for row, each, outcome in zip(
                    self.responses.to_dicts(), self.indicators, self.outcomes, strict=True
                )
            ],
            "links": self.links.to_dicts(),
        }
