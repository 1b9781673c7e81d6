"""The `predict` job, which hands each kind of saved model to the code that applies it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from statloom.errors import BadOption
from statloom.jobs.job import job
from statloom.jobs.options import argument, jobs_option, option, workspace_option
from statloom.jobs.reading import ReadingOptions
from statloom.jobs.result import Result, refuse_overwriting


@dataclass(frozen=True)
class PredictOptions(ReadingOptions):
    model_dir: Path = argument("The folder that fit, cluster or study wrote.", role="input")
    table: Any = argument(
        "The new rows: a CSV, xlsx, Parquet or ARFF file, or a data frame.",
        default=None,
        role="input",
    )
    out: Path | None = option(None, help="A CSV, xlsx or Parquet file to write.", role="file")
    confidence: float | None = option(
        None,
        help="The share of rows that an interval should hold; as when fitted if not given.",
        minimum=0.5,
        maximum=0.999,
    )
    period: str | None = option(None, help="For a study's model, the period to predict.")
    workspace: Path | None = workspace_option()
    jobs: int | None = jobs_option()


@job(PredictOptions)
def predict(options: PredictOptions) -> Result:
    """Apply a saved model to new rows, or a study's model to another period.

    Every row comes back, in order, with its prediction, an interval or probabilities, and its
    main reasons.
    """
    from statloom.formats.writers import check_writable, write_frame
    from statloom.modelling.saved import find_model, read_model, restoring

    document = read_model(options.model_dir)
    if options.out:
        refuse_overwriting([find_model(options.model_dir)], [options.out])
    if document["kind"] == "study":
        from statloom.jobs.study.apply import predict_period

        return predict_period(options, document)
    if options.table is None:
        raise BadOption("TABLE is missing. Give the file of new rows after the model's folder.")
    if options.period:
        raise BadOption("--period is for a study's model. Leave it out for a table's model.")
    if options.confidence and not document.get("intervals"):
        raise BadOption("--confidence is for a model that predicts a number. Leave it out.")
    if options.out:
        check_writable(options.out)
    table = options.read_table(options.table, keep_empty=True)
    if document["kind"] == "cluster":
        from statloom.jobs.predict.segments import assign_segments

        result = assign_segments(table, document)
    else:
        from statloom.jobs.predict.table import predict_table
        from statloom.modelling.table.model import TableModel

        with restoring():
            model = TableModel.from_dict(document)
            model.check()
        result = predict_table(
            model, table, options.confidence, options.workspace, options.jobs, options.progress
        )
    if options.out:
        write_frame(result.predictions, options.out)
    return result
