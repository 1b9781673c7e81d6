"""From a user's table to the rows and columns that a model may learn from."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from statloom.errors import BadOption, TooLarge, Unsuitable, listing
from statloom.formats.tables import Table
from statloom.jobs.fit.grouping import find_entities, held_together
from statloom.jobs.fit.options import FitOptions
from statloom.modelling.table.leaks import Leak, find_leaks
from statloom.modelling.table.learners import without_dates
from statloom.modelling.table.sample import Sample, duplicate_groups
from statloom.modelling.table.target import Target, class_target, guess_task, number_target
from statloom.prepare.events import Rollup
from statloom.prepare.inference import names_individuals
from statloom.prepare.kinds import Schema, infer_schema
from statloom.prepare.labels import as_text
from statloom.report.wording import count

FEWEST_ROWS = 10
MOST_COLUMNS = 20_000
USELESS = {"id": "it is an id, different in nearly every row", "constant": "it never varies"}


@dataclass(frozen=True)
class Prepared:
    """`typed` holds every column that was read, and `rows` each row's number in the source."""

    name: str
    sample: Sample
    target: Target
    schema: Schema
    roles: dict[str, str]
    typed: pl.DataFrame
    rows: np.ndarray
    left_out: dict[str, str]
    leaks: list[Leak]
    notes: list[str]
    rollup: Rollup | None


def prepare(options: FitOptions) -> Prepared:
    table = options.read()
    target_name = table.column(options.target)
    ignored = [table.column(name) for name in options.ignore]
    if target_name in ignored:
        raise BadOption(f"{target_name!r} is the target, so it cannot be ignored.")
    left_out, rollup = dict.fromkeys(ignored, "you asked to ignore it"), None
    if options.one_row_per:
        rollup = Rollup.learn(table, options.one_row_per, target=target_name, ignore=ignored)
        table = rollup.apply(table)
        left_out[rollup.key] = "it names the rows"
    if table.frame.width > MOST_COLUMNS:
        raise TooLarge(
            f"{table.name} has {table.frame.width:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "If each column is a case, turn the table round so that each row is one."
        )
    roles = _roles(table, options, target_name)
    included = [table.column(name) for name in options.include]
    kept = [*roles.values(), *included]
    wanted = [name for name in table.frame.columns if name not in left_out or name in kept]
    schema = infer_schema(table, columns=wanted, keep=kept)
    read = schema.apply(table)
    notes = [*table.notes, *read.notes]
    usable = _usable_rows(read.frame, roles, table.rows, notes)
    typed = read.frame.filter(usable)
    target, values = _target(typed[target_name], schema[target_name].unit, roles, options, notes)

    left_out |= {c.name: c.reason or USELESS[c.kind] for c in schema.columns if c.kind in USELESS}
    for role, purpose in (("group", "keeps groups apart"), ("exposure", "scales the prediction")):
        if role in roles and roles[role] not in included:
            left_out[roles[role]] = f"it {purpose}"
    inputs = typed.drop(target_name, *left_out, strict=False)
    left_out |= {c.name: USELESS["constant"] for c in inputs if c.n_unique() == 1}
    inputs = inputs.drop(left_out, strict=False)
    if not inputs.width:
        reasons = listing(f"{name} ({reason})" for name, reason in left_out.items())
        raise Unsuitable(
            f"No column is left to predict {target_name!r} from. "
            + (f"Left out: {reasons}. Keep one with --include." if left_out else "Add some.")
        )
    times, exposure = (_numbers(typed, roles, role) for role in ("time", "exposure"))
    sample = Sample(inputs, values, np.arange(len(values)), times, exposure)
    options.progress("Checking for columns that give the target away", 0, None)
    leaks = [leak for leak in find_leaks(sample, target) if leak.column not in included]
    left_out |= left_out_leaks(leaks)
    inputs = inputs.drop(left_out, strict=False)
    copies = duplicate_groups(inputs, values)
    owners = typed[roles["group"]] if "group" in roles else None
    if owners is None and not (rollup or options.time):
        unused = [as_text(table.frame[n]).filter(usable) for n in left_out if n not in kept]
        owners = find_entities([c for c in inputs if c.name not in kept], unused, values, copies)
    if owners is not None and "group" not in roles:
        roles["group"] = owners.name
        notes.append(
            f"Rows with the same {owners.name} seem to be about one person or thing, so they were "
            "held out together, and the scores are for new ones. If you will predict for the "
            f"same ones again, give --include {owners.name}."
        )
        # A name or id teaches nothing about anyone new, whereas a height might.
        is_label = owners.dtype == pl.String or names_individuals(owners)
        if is_label and owners.name in inputs.schema and inputs.width > 1:
            left_out[owners.name] = "it keeps groups apart"
            inputs = inputs.drop(owners.name)
            leaks = [leak for leak in leaks if leak.column != owners.name]
            copies = duplicate_groups(inputs, values)
    sample = replace(sample, frame=inputs, groups=held_together(len(values), copies, owners, notes))
    rows = table.rows.filter(usable).to_numpy()
    return Prepared(
        table.name, sample, target, schema, roles, typed, rows, left_out, leaks, notes, rollup
    )


def left_out_leaks(leaks: list[Leak]) -> dict[str, str]:
    return {
        each.column: f"it gives the target away: {each.reason}" for each in leaks if each.certain
    }


def _roles(table: Table, options: FitOptions, target: str) -> dict[str, str]:
    named = {role: getattr(options, role) for role in ("group", "time", "exposure", "area")}
    roles = {role: table.column(name) for role, name in named.items() if name}
    for role, name in roles.items():
        if name == target:
            raise BadOption(f"{name!r} is the target, so it cannot also be --{role}.")
    return {"target": target, **roles}


def _usable_rows(
    frame: pl.DataFrame, roles: dict[str, str], rows: pl.Series, notes: list[str]
) -> pl.Series:
    """Rows with a target, and with a time and an exposure where those are needed."""
    usable = pl.repeat(True, frame.height, eager=True)
    for role in ("target", "time", "exposure"):
        if role not in roles:
            continue
        column = frame[roles[role]]
        if role != "target" and column.dtype == pl.String:
            holds = "dates or numbers" if role == "time" else "numbers"
            raise Unsuitable(f"--{role} needs a column of {holds}, and {column.name!r} holds text.")
        fine = column.to_physical().fill_null(0) > 0 if role == "exposure" else column.is_not_null()
        if len(lost := rows.filter(usable & ~fine)):
            what = "positive" if role == "exposure" else "usable"
            notes.append(
                f"Left out {count(len(lost), 'row')} with no {what} {column.name} "
                f"(row {listing(lost, 6)})."
            )
        usable &= fine
    if usable.sum() < FEWEST_ROWS:
        raise Unsuitable(
            f"Only {count(int(usable.sum()), 'row')} can be used to learn {roles['target']!r}, and "
            f"testing a model takes at least {FEWEST_ROWS}. Add rows in which it is filled in."
        )
    return usable


def _target(
    column: pl.Series,
    unit: str | None,
    roles: dict[str, str],
    options: FitOptions,
    notes: list[str],
) -> tuple[Target, np.ndarray]:
    if column.dtype.is_temporal():
        raise Unsuitable(
            f"{column.name!r} holds dates. Predict a number instead, such as the days until then."
        )
    if column.n_unique() == 1:
        raise Unsuitable(
            f"{column.name!r} is {column[0]} in every row: there is nothing to predict."
        )
    asked = "regression" if options.needs("regression") and column.dtype.is_numeric() else None
    task = (asked or guess_task(column)) if options.task == "auto" else options.task
    if task == "regression" and not column.dtype.is_numeric():
        raise Unsuitable(
            f"Regression needs numbers, and {column.name!r} holds text such as {column[0]!r}. "
            "Leave out --task, or choose another target."
        )
    other = "classification" if task == "regression" else "regression"
    if misplaced := options.needs(other):
        raise BadOption(
            f"{misplaced[0]} is for {other}, and {column.name!r} calls for {task}. "
            f"Leave it out, or give --task {other}."
        )
    few = 2 < column.n_unique() <= min(10, len(column) / 2)
    if options.task == "auto" and column.dtype.is_numeric() and few:
        reading = "amounts" if task == "regression" else "classes"
        notes.append(
            f"{column.name} has {column.n_unique()} different values, taken as {reading}. "
            f"If that is wrong, give --task {other}."
        )
    if task == "regression":
        target = number_target(column, unit, options.predict, roles.get("exposure"))
        return target, column.to_numpy()
    target, codes = class_target(column, options.positive, options.miss_cost)
    sizes = zip(target.classes, np.bincount(codes), strict=True)
    if rare := [f"“{name}”" for name, size in sizes if size < 5]:
        notes.append(f"With under five rows, these classes can hardly be learned: {listing(rare)}.")
    return target, codes


def _numbers(typed: pl.DataFrame, roles: dict[str, str], role: str) -> np.ndarray | None:
    if role not in roles:
        return None
    return without_dates(typed.select(roles[role])).to_series().to_numpy()
