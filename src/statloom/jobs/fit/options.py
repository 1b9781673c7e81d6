"""The options of `fit`."""

from dataclasses import dataclass
from pathlib import Path

from statloom.errors import BadOption
from statloom.jobs.options import (
    jobs_option,
    option,
    out_folder_option,
    seed_option,
    workspace_option,
)
from statloom.jobs.reading import TableOptions

CLASSIFIERS = ("logistic", "naive-bayes", "ibk", "j48", "part")
METRICS = {"classification": ("log_loss", "auc", "f1"), "regression": ("rmse", "mae")}


@dataclass(frozen=True)
class FitOptions(TableOptions):
    target: str = option(help="The column to predict.")
    out: Path | None = out_folder_option()
    ignore: tuple[str, ...] = option((), help="A column to leave out.")
    include: tuple[str, ...] = option(
        (), help="A column to learn from, although it looks like an id or gives the target away."
    )
    task: str = option(
        "auto",
        help="Whether the target is a number, or a set of classes written as numbers.",
        choices=("auto", "regression", "classification"),
    )
    model: str = option(
        "auto",
        help="The kind of model; auto compares linear, lasso, trees and their blend.",
        choices=("auto", "linear", "lasso", "trees", "blend", *CLASSIFIERS),
    )
    predict: str | None = option(
        None,
        help="Predict a typical value, or a mean that adds up to the right total. If not given: "
        "typical, unless the two differ widely.",
        choices=("typical", "mean"),
    )
    exposure: str | None = option(
        None, help="A column that the target grows in step with, such as years insured."
    )
    metric: str | None = option(
        None,
        help="The measure that chooses the model, in place of its own loss.",
        choices=(*METRICS["classification"], *METRICS["regression"]),
    )
    positive: str | None = option(None, help="Of two classes, the one that you are looking for.")
    miss_cost: float = option(
        1.0,
        help="How many false alarms one missed case is worth; it sets the threshold.",
        minimum=1e-6,
        maximum=1e6,
    )
    group: str | None = option(
        None, help="Test on whole groups that the model has not seen, such as customers."
    )
    time: str | None = option(None, help="Test on later rows only, by this date or number column.")
    one_row_per: str | None = option(
        None, help="First turn a log of events into one row for each value of this column."
    )
    pipeline: Path | None = option(
        None, help="Pre-processing to apply, as the advise command wrote it.", role="input"
    )
    area: str | None = option(
        None, help="A column of area codes or names, by which to add the workspace's statistics."
    )
    period: str | None = option(None, help="The period that the rows are from, for --area.")
    exclude: tuple[str, ...] = option((), help="A cube that --area must not use.")
    confidence: float = option(
        0.9, help="The share of rows that an interval should hold.", minimum=0.5, maximum=0.999
    )
    workspace: Path | None = workspace_option()
    seed: int = seed_option()
    jobs: int | None = jobs_option()

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.area) != bool(self.period):
            raise BadOption("--area and --period go together: give both, or neither.")
        if self.exclude and not self.area:
            raise BadOption(
                "--exclude names cubes for --area. To leave out a column, use --ignore."
            )
        if self.exposure and self.predict == "typical":
            raise BadOption("--exposure is for predicting a mean. Leave out --predict typical.")

    def needs(self, task: str) -> list[str]:
        """The given options that make sense only for this task."""
        given = {
            "classification": {
                f"--model {self.model}": self.model in CLASSIFIERS,
                "--positive": self.positive is not None,
                "--miss-cost": self.miss_cost != 1,
                "--pipeline": self.pipeline is not None,
            },
            "regression": {"--predict": bool(self.predict), "--exposure": bool(self.exposure)},
        }[task] | {f"--metric {self.metric}": self.metric in METRICS[task]}
        return [flag for flag, is_given in given.items() if is_given]
