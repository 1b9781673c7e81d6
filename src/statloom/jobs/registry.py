"""Every job, by name. Nothing is imported until a job is asked for, so start-up stays quick."""

from importlib import import_module
from typing import Any, NamedTuple


class Entry(NamedTuple):
    command: str
    function: str
    module: str
    summary: str

    def load(self) -> Any:
        """The `Job` itself."""
        return getattr(import_module(f"statloom.jobs.{self.module}"), self.function)


JOBS = (
    Entry("demo", "demo", "demo.run", "Run a whole study on data that ships with Statloom."),
    Entry("add", "add_cubes", "cubes.add", "Add statistics from files, folders or portals."),
    Entry("list", "list_cubes", "cubes.listing", "List the cubes in the workspace."),
    Entry("show", "show_cube", "cubes.show", "Show what a cube holds."),
    Entry("correct", "correct_cube", "cubes.correct", "Correct what was understood of a cube."),
    Entry("remove", "remove_cube", "cubes.remove", "Remove a cube from the workspace."),
    Entry("export", "export_cube", "cubes.export", "Write a cube to a file."),
    Entry("refresh", "refresh", "portal.refresh", "Fetch again the cubes that have changed."),
    Entry("portal search", "portal_search", "portal.search", "List or search a portal's data."),
    Entry("areas add", "add_areas", "areas.add", "Add a lookup or boundaries."),
    Entry("areas list", "list_areas", "areas.listing", "List the lookups and boundaries."),
    Entry("areas remove", "remove_areas", "areas.remove", "Remove a lookup or boundaries."),
    Entry("match", "match", "match", "Say which cubes can predict a response, and why."),
    Entry("features", "features", "features", "Write the features for a response."),
    Entry("study", "study", "study.run", "Predict a response and explain the prediction."),
    Entry("sweep", "sweep", "sweep.run", "Find which datasets predict which."),
    Entry("clean", "clean", "clean.run", "Clean a table and log each change."),
    Entry("fit", "fit", "fit.run", "Learn to predict a column of a table."),
    Entry("predict", "predict", "predict.run", "Apply a saved model to new data."),
    Entry("cluster", "cluster", "cluster.run", "Find segments in a table."),
    Entry("forecast", "forecast", "forecast.run", "Forecast one series or every area."),
    Entry("advise", "advise", "advise.run", "Rank the pre-processing most likely to help."),
    Entry("train-adviser", "train_adviser", "advise.train", "Train an adviser on your tables."),
    Entry("catalog add", "catalog_add", "catalog.add", "Add a portal's catalogue."),
    Entry("catalog list", "catalog_list", "catalog.listing", "List the workspace's catalogues."),
    Entry("catalog remove", "catalog_remove", "catalog.remove", "Remove a catalogue."),
    Entry("catalog search", "catalog_search", "catalog.search", "Find datasets by meaning."),
    Entry("catalog tags", "catalog_tags", "catalog.tags", "Merge tags that mean the same."),
    Entry("catalog lattice", "catalog_lattice", "catalog.lattice", "Build concept lattices."),
    Entry("catalog concept", "catalog_concept", "catalog.concept", "Show a concept's neighbours."),
    Entry("catalog categorise", "catalog_categorise", "catalog.categorise", "Suggest categories."),
    Entry("catalog review", "catalog_review", "catalog.review", "Accept or reject suggestions."),
    Entry("catalog evaluate", "catalog_evaluate", "catalog.evaluate", "Score the suggestions."),
)
