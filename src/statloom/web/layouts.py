"""How the app presents each job. A job with no layout of its own still gets a whole form."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from statloom.jobs.registry import Entry

SECTIONS = {
    "Start": "/",
    "Data": "/data",
    "Study": "/study",
    "Tables": "/tables",
    "Advice": "/advice",
    "Forecast": "/forecast",
    "Catalogues": "/catalogues",
    "Results": "/results",
}
# These only read, and quickly, so the server calls them itself.
AT_ONCE = (
    "list",
    "show",
    "areas list",
    "match",
    "catalog list",
    "catalog search",
    "catalog concept",
)
LABELS = {
    "target": "Column to predict",
    "ignore": "Columns to leave out",
    "out": "File name",
    "jobs": "Cores",
    "cube": "Dataset",
    "where": "Members",
    "level": "Kind of area",
    "within": "Only within",
    "model_dir": "Model",
    "id": "Id",
    "crs": "Coordinates",
    "broken": "Rows with gaps",
    "verify": "How many to try",
    "apply": "Try only",
    "for_": "For predicting",
    "cubes": "Datasets",
    "only": "Predict only",
    "exclude": "Datasets to leave out",
    "include": "Use anyway",
    "per": "Divide by",
    "with_history": "Use its own past",
    "log": "Log scale",
    "metric": "Measure",
    "fill": "Fill the gaps",
    "use_current": "Use today's data",
    "decimal": "Decimal mark",
    "force": "Fetch everything",
    "names": "Add names",
    "miss_cost": "Cost of a miss",
    "max_clusters": "Most segments",
    "save_cube": "Save as a dataset",
    "reduce": "Merge tags by",
    "by": "Match by",
    "min_support": "Fewest datasets in a concept",
    "max_concepts": "Most concepts",
    "min_datasets": "Smallest category",
}


@dataclass(frozen=True)
class Layout:
    section: str
    title: str
    action: str = "Run"
    # The options that name a run in lists.
    subject: tuple[str, ...] = ()
    # The options shown at once, after those that are required.
    main: tuple[str, ...] = ()
    # The file's name, for a job that writes one.
    output: str = "result.csv"
    labels: Mapping[str, str] = field(default_factory=dict)
    # Whether starting it again carries on from where an unfinished run stopped.
    resumes: bool = False


LAYOUTS = {
    "demo": Layout("Start", "Demo", "Run the demo"),
    "add": Layout("Data", "Add data", "Add", ("sources",), ("sources",)),
    "list": Layout("Data", "List the datasets"),
    "show": Layout("Data", "Show a dataset", subject=("cube",)),
    "correct": Layout(
        "Data",
        "Correct a dataset",
        "Save the corrections",
        ("cube",),
        ("title", "publisher", "licence", "unit", "area_column", "period_column", "period"),
    ),
    "remove": Layout("Data", "Remove a dataset", "Remove", ("cube",)),
    "export": Layout("Data", "Export a dataset", "Export", ("cube",), ("out",), "data.csv"),
    "refresh": Layout("Data", "Refresh", "Fetch what has changed"),
    "portal search": Layout(
        "Data", "Search a portal", "Search", ("portal", "words"), ("portal", "words")
    ),
    "areas add": Layout("Data", "Add a lookup or boundaries", "Add", ("paths",)),
    "areas list": Layout("Data", "List the lookups and boundaries"),
    "areas remove": Layout("Data", "Remove a lookup or boundaries", "Remove", ("id",)),
    "match": Layout("Study", "Match", subject=("cube", "period"), main=("period", "where")),
    "features": Layout(
        "Study",
        "Features",
        "Build the features",
        ("cube", "period"),
        ("period", "where", "out"),
        "features.csv",
    ),
    "study": Layout(
        "Study", "Study", "Run the study", ("cube", "period"), ("cube", "period", "where", "level")
    ),
    "sweep": Layout(
        "Study", "Sweep", "Run the sweep", ("period",), ("period", "level"), resumes=True
    ),
    "clean": Layout(
        "Tables",
        "Cleaning",
        "Clean the table",
        ("table",),
        ("broken", "outliers"),
        "cleaned.csv",
        labels={"ignore": "Columns to leave as they are"},
    ),
    "fit": Layout("Tables", "Prediction", "Build the model", ("target", "table"), ("ignore",)),
    "predict": Layout(
        "Tables",
        "New predictions",
        "Predict",
        ("table", "period"),
        ("table", "period"),
        "predictions.csv",
    ),
    "cluster": Layout(
        "Tables",
        "Segments",
        "Find segments",
        ("table",),
        ("ignore", "clusters"),
        labels={"clusters": "Number of segments"},
    ),
    "forecast": Layout(
        "Forecast",
        "Forecast",
        "Make the forecast",
        ("source",),
        ("time", "value", "series", "horizon"),
        labels={"time": "Time column", "value": "Column to forecast", "series": "Series column"},
    ),
    "advise": Layout(
        "Advice",
        "Advice",
        "Rank the transformations",
        ("apply", "target", "table"),
        ("model", "metric"),
        labels={"model": "Classifier"},
    ),
    "train-adviser": Layout("Advice", "Train an adviser", "Train", ("tables",), resumes=True),
    "catalog add": Layout("Catalogues", "Add a catalogue", "Add", ("source",), ("name",)),
    "catalog list": Layout("Catalogues", "List the catalogues"),
    "catalog remove": Layout("Catalogues", "Remove a catalogue", "Remove", ("name",)),
    "catalog search": Layout("Catalogues", "Search catalogues", "Search", ("query",), ("query",)),
    "catalog concept": Layout("Catalogues", "Show a concept", subject=("name",)),
    "catalog tags": Layout("Catalogues", "Tag merges", "Suggest merges", ("name",), ("reduce",)),
    "catalog lattice": Layout(
        "Catalogues",
        "Concept lattice",
        "Build the lattice",
        ("source", "category"),
        ("category", "reduce"),
    ),
    "catalog categorise": Layout("Catalogues", "Categories", "Suggest categories", ("name",)),
    "catalog review": Layout("Catalogues", "Export decisions", "Export", ("name",)),
    "catalog evaluate": Layout("Catalogues", "Evaluation", "Evaluate", ("name",)),
}


def layout(entry: Entry) -> Layout:
    return LAYOUTS.get(entry.command) or Layout("Results", entry.command.capitalize())


def label_of(option: str) -> str:
    return LABELS.get(option) or option.strip("_").replace("_", " ").capitalize()
