"""The `cluster` job and its options."""

from dataclasses import dataclass
from pathlib import Path

from statloom.jobs.cluster.result import ClusterResult
from statloom.jobs.job import job
from statloom.jobs.options import (
    jobs_option,
    option,
    out_folder_option,
    seed_option,
    workspace_option,
)
from statloom.jobs.reading import TableOptions


@dataclass(frozen=True)
class ClusterOptions(TableOptions):
    out: Path | None = out_folder_option()
    ignore: tuple[str, ...] = option((), help="A column that is not to shape the segments.")
    clusters: int | None = option(
        None,
        help="How many segments to make; the best number if not given.",
        minimum=2,
        maximum=100,
    )
    max_clusters: int = option(10, help="The most segments to try.", minimum=2, maximum=30)
    model: str = option(
        "auto",
        help="The method: k-means, a Gaussian mixture (also gmm) or hierarchical. auto tries all.",
        choices=("auto", "kmeans", "mixture", "gmm", "hierarchical"),
    )
    compare: str | None = option(
        None, help="A column to leave out, and then to check the segments against."
    )
    one_row_per: str | None = option(
        None, help="For a log of events, the column that names the customer to be segmented."
    )
    seed: int = seed_option()
    jobs: int | None = jobs_option()
    workspace: Path | None = workspace_option()


@job(ClusterOptions)
def cluster(options: ClusterOptions) -> ClusterResult:
    """Find segments in a table, say whether they are real, and describe each in words.

    K-means, Gaussian mixtures and hierarchical clustering are compared by how distinct their
    segments are, and by how reliably those come back when the rows are sampled again.
    """
    from statloom.jobs.cluster.steps import segment

    return segment(options)
