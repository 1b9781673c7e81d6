"""Small made-up cubes and lookups, added to the test's own workspace."""

import numpy as np
import polars as pl

import statloom
from statloom.cubes.assembly import assemble
from statloom.cubes.cube import Metadata
from statloom.workspace.records import Origin
from statloom.workspace.store import Workspace

ZONES = [f"Z{number:04}" for number in range(1, 121)]
DISTRICTS = [f"D{number:02}" for number in range(1, 13)]


def rows(values, areas=ZONES, period="2020", **members):
    kind = "category" if isinstance(values[0], str) else "value"
    column = (
        pl.Series(kind, values)
        if kind == "category"
        else pl.Series(kind, np.asarray(values, float))
    )
    frame = pl.DataFrame([pl.Series("area", areas[: len(values)]), column])
    fixed = {name: pl.lit(text, pl.String) for name, text in {"period": period, **members}.items()}
    return frame.with_columns(**fixed).fill_nan(None)


def put(id, *parts, labels=None, **metadata):
    cube = assemble(
        pl.concat(parts, how="diagonal"), id=id, metadata=Metadata(**metadata), labels=labels or {}
    )
    Workspace.open(create=True).put(cube, Origin("frame", id))


def put_districts(folder, name="districts"):
    """Ten zones to a district, in order."""
    path = folder / f"{name}.csv"
    lines = [
        f"{zone},{DISTRICTS[n // 10]},District {'ABCDEFGHIJKL'[n // 10]}"
        for n, zone in enumerate(ZONES)
    ]
    path.write_text("\n".join(["zone_code,district_code,district_name", *lines]))
    statloom.add_areas(path)


def noise(seed, n=120):
    return np.random.default_rng(seed).normal(size=n)


def built(cube="outcome", **options):
    """The features as a frame, with their gaps."""
    return statloom.features(cube, fill=False, **options).frame


def verdicts(cube="outcome", **options):
    return {each["id"]: each for each in statloom.match(cube, **options).to_dict()["cubes"]}


def refusals(verdict):
    return {reason["criterion"] for reason in verdict["reasons"] if not reason["passed"]}
