"""Segments, how real they are, and the files that keep them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from statloom.jobs.result import Result
from statloom.report.wording import count, share

if TYPE_CHECKING:
    import polars as pl

    from statloom.modelling.segments.agreement import Agreement
    from statloom.modelling.segments.finding import Segmentation
    from statloom.modelling.segments.profiles import Trait
    from statloom.modelling.segments.search import Candidate

METHOD_NAMES = {
    "kmeans": "k-means",
    "mixture": "Gaussian mixture",
    "hierarchical": "hierarchical clustering",
}
_HEADLINES = {
    "clear": "The {rows} fall into {k} clear segments.",
    "moderate": "The {rows} fall into {k} real, fairly distinct segments.",
    "weak": "The {rows} can be divided into {k} segments, but these are weak: most rows lie "
    "not far from another segment.",
    "none": "No real structure was found in the {rows}. The {k} segments given are only a "
    "convenient way to divide them, and should not be reported as natural groups.",
}
_FORCED = (
    "No real structure was found in the {rows} at {k} segments. These are only a convenient way "
    "to divide them; another number of segments may fit better."
)
_AGREES = {
    "strong": "agree strongly with",
    "moderate": "agree in part with",
    "weak": "agree only slightly with",
    "none": "show no agreement with",
}


@dataclass(frozen=True, repr=False)
class ClusterResult(Result):
    template = "jobs/cluster/report.html"

    source: str
    clusters: pl.DataFrame
    segments: pl.DataFrame
    found: Segmentation
    traits: Sequence[Trait]
    agreement: Agreement | None
    left_out: Mapping[str, str]
    notes: tuple[str, ...]
    seed: int
    summed: pl.DataFrame | None
    areas: Mapping[str, tuple[Any, int]]

    @property
    def best(self) -> Candidate:
        return self.found.candidates[0]

    @property
    def n_clusters(self) -> int:
        return self.segments.height

    @property
    def silhouette(self) -> float:
        return self.found.silhouette

    @property
    def structure(self) -> str:
        """One of clear, moderate, weak and none."""
        return self.best.structure

    @property
    def candidates(self) -> pl.DataFrame:
        import polars as pl

        rows = [
            (each.method, each.k, each.silhouette, each.chance, each.stability, each.beats_chance)
            for each in self.found.candidates
        ]
        names = ["model", "n_clusters", "silhouette", "chance", "stability", "beats_chance"]
        return pl.DataFrame(rows, schema=names, orient="row", infer_schema_length=None)

    def summary(self) -> str:
        best, rollup = self.best, self.found.model.rollup
        n = int(self.segments["n_rows"].sum())
        rows = f"{n:,} values of {rollup.key}" if rollup else count(n, "row")
        forced = len({each.k for each in self.found.candidates}) == 1
        headline = _FORCED if forced and self.structure == "none" else _HEADLINES[self.structure]
        lines = [
            headline.format(rows=rows, k=self.n_clusters),
            f"Their silhouette is {self.silhouette:.2f}, where similar data without any groups "
            f"scores {best.chance:.2f}. When the rows are sampled again, the segments come back "
            f"{share(best.stability, 0)} the same.",
        ]
        if self.agreement:
            lines.append(self.agreement_sentence())
        return "\n".join(lines)

    def agreement_sentence(self) -> str:
        if (found := self.agreement) is None:
            return ""
        opening = f"The segments {_AGREES[found.verdict]} {found.column}, which played no part"
        if found.purity is None:
            return f"{opening}: they explain {share(found.strength**2, 0)} of its ranking."
        return (
            f"{opening}: {share(found.purity, 0)} of rows have their segment's commonest "
            f"{found.column}, against {share(found.baseline_purity, 0)} without segments."
        )

    def remarks(self) -> Sequence[str]:
        shaky = self.segments.filter(self.segments["stability"] < 0.6)["cluster"]
        if self.structure == "none":
            return self.notes
        doubts = [f"Segment {n} often dissolves when the rows are sampled again." for n in shaky]
        return (*self.notes, *doubts)

    def overview(self) -> pl.DataFrame:
        return self.segments.select("cluster", "n_rows", "name")

    def to_dict(self) -> dict[str, Any]:
        compared = self.agreement and {
            **{key: value for key, value in vars(self.agreement).items() if key != "table"},
            "verdict": self.agreement.verdict,
        }
        return {
            "n_clusters": self.n_clusters,
            "silhouette": self.silhouette,
            "chance_silhouette": self.best.chance,
            "stability": self.best.stability,
            "structure": self.structure,
            "model": self.best.method,
            "n_rows": self.clusters.height,
            "columns": self.found.model.schema.names(),
            "left_out": dict(self.left_out),
            "segments": self.segments.to_dicts(),
            "candidates": self.candidates.to_dicts(),
            "comparison": compared,
        }

    def files(self) -> Mapping[str, pl.DataFrame | str]:
        from statloom.modelling.saved import MODEL_FILE, model_json

        body = {**self.found.model.to_dict(), "structure": self.structure}
        files: dict[str, pl.DataFrame | str] = {
            "clusters.csv": self.clusters,
            "segments.csv": self.segments.drop("traits"),
            MODEL_FILE: model_json("cluster", body),
        }
        return files if self.summed is None else files | {"one-row-per.csv": self.summed}

    def html(self) -> str:
        from statloom.jobs.cluster.view import ClusterView
        from statloom.report.page import render_page

        return render_page(self.template, result=self, view=ClusterView(self))
