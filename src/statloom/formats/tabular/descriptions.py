"""Label indicators from a sheet or file that describes them, one to a row."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from statloom.errors import Unreadable
from statloom.formats import roles
from statloom.formats.tables import Grid, Table
from statloom.formats.tabular.plan import Plan
from statloom.knowledge import facts

_FEWEST_DESCRIBED = 2


def describe_measures(plan: Plan, grids: Sequence[Grid]) -> None:
    if not grids:
        return
    measures = {value.fixed["measure"] for value in plan.values if "measure" in value.fixed}
    if "measure" in plan.keys:
        measures = set(plan.sheet.sample.select(plan.keys["measure"]).to_series().drop_nulls())
    for grid in grids if len(measures) >= _FEWEST_DESCRIBED else ():
        with suppress(Unreadable):
            if _apply(plan, grid.table(), measures):
                plan.understood["labels"] = grid.source + (f", {grid.name!r}" * bool(grid.name))
                return


def _apply(plan: Plan, table: Table, measures: set[str]) -> bool:
    columns = {c.name: [" ".join((cell or "").split()) for cell in c] for c in table.frame}
    codes = max(columns, key=lambda name: len(measures & set(columns[name])), default=None)
    title = _column(table, "titles", codes)
    if not codes or not title:
        return False
    # The titles may match more headers than the codes do, where headers mix the two.
    if codes == _column(table, "titles", None):
        title, codes = (
            codes,
            max(
                (name for name in columns if name != codes),
                key=lambda name: len((measures & set(columns[name])) - set(columns[codes])),
            ),
        )
    titles = {code: text for code, text in zip(columns[codes], columns[title], strict=True) if text}
    labels = {m: label for m in measures if (label := _label(m, titles)) and label != m}
    if len(labels) < _FEWEST_DESCRIBED:
        return False
    plan.labels["measure"] = labels
    if unit := _column(table, "units", codes):
        units = dict(zip(columns[codes], columns[unit], strict=True))
        plan.values = [
            replace(value, fixed={"unit": stated, **value.fixed})
            if (stated := units.get(value.fixed.get("measure", "")))
            else value
            for value in plan.values
        ]
    return True


def _label(measure: str, titles: dict[str, str]) -> str | None:
    """The measure's title, or that of the indicator of which it is a variant ("CHN1 Real")."""
    base, _, variant = measure.rpartition(" ")
    return titles.get(measure) or (
        f"{titles[base]} ({variant})" if base and base in titles else None
    )


def _column(table: Table, listed: str, other_than: str | None) -> str | None:
    headers = {
        " ".join(roles.words(name)): name for name in table.frame.columns if name != other_than
    }
    return next((headers[n] for n in facts("roles")["descriptions"][listed] if n in headers), None)
