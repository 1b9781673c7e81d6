"""Give new rows their segments, from a saved model."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from statloom.formats.tables import Table
from statloom.jobs.predict.result import PredictResult
from statloom.modelling.saved import restoring
from statloom.modelling.segments.model import SegmentModel, numbered
from statloom.report.wording import count


def assign_segments(table: Table, document: Mapping[str, Any]) -> PredictResult:
    with restoring():
        model = SegmentModel.from_dict(document)
    cases = model.rollup.apply(table) if model.rollup else table
    typed = model.schema.apply(cases)
    with restoring():
        labels, unusual = model.assign(typed.frame)
        clusters = numbered(labels)
        names = pl.Series(model.names, dtype=pl.String).gather(clusters - 1)
    added = pl.DataFrame({"cluster": clusters, "cluster_name": names, "unusual": unusual})
    if model.rollup:
        added = added.select(pl.all().gather(model.rollup.owners(table, cases)))
    notes = [*cases.notes, *typed.notes]
    if blank := added["cluster"].null_count():
        notes.append(f"No segment was given to {count(blank, 'row')} with no usable value.")
    if far := int(added["unusual"].sum()):
        notes.append(f"Marked as unusual, being far from every segment: {count(far, 'row')}.")
    if document.get("structure") == "none":
        notes.append("These segments are a convenient division: no real structure was found.")
    line = f"Gave {count(added['cluster'].count(), 'row')} a segment."
    return PredictResult(table, added, "segments", [line], notes, details={"kind": "cluster"})
