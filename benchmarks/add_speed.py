"""Adding a long CSV against a bare Polars read and Parquet write, and the light commands."""

import sys
import tempfile
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl

import statloom
from benchmarks.harness import SHARED_DATA, STATLOOM, best_seconds, print_table, run_measured

AREAS, YEARS = 5000, 20
BARE = "import sys, polars as pl; pl.read_csv(sys.argv[1]).write_parquet(sys.argv[2])"


def long_table(rows, first=0):
    """A portal's long download, in no order. Rows from `first` on are other observations."""
    random = np.random.default_rng(first)
    cell = first + random.permutation(rows)
    group = pl.Series(cell // (AREAS * YEARS * 2)).cast(pl.String)
    return pl.DataFrame(
        {
            "FeatureCode": "S0100" + pl.Series(cell % AREAS).cast(pl.String).str.zfill(4),
            "DateCode": 2000 + cell // AREAS % YEARS,
            "Measurement": pl.Series(["Count", "Ratio"]).gather(cell // (AREAS * YEARS) % 2),
            "Value": random.normal(100, 30, rows).round(2),
            "Group": "Population group " + group,
        }
    )


def compare(folder, rows):
    source, fresh = folder / "long.csv", count()
    long_table(rows).write_csv(source)

    def workspace():
        return folder / f"workspace-{rows}-{next(fresh)}"

    bare = best_seconds(lambda: pl.read_csv(source).write_parquet(folder / "bare.parquet"))
    ours = best_seconds(lambda: statloom.add_cubes(source, workspace=workspace()))
    script = (sys.executable, "-c", BARE, source, folder / "b.parquet")
    bare_run, bare_memory = min(run_measured(*script) for _ in range(3))
    command = (*STATLOOM, "add", source, "--json", "--workspace")
    run, memory = min(run_measured(*command, workspace()) for _ in range(3))
    return f"{rows:,}", bare, ours, ours / bare, bare_run, run, run / bare_run, bare_memory, memory


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        header = ["Rows", "Polars, s", "`add_cubes`, s", "Ratio"]
        header += ["Polars script, s", "`statloom add`, s", "Ratio", "Polars, MB", "Statloom, MB"]
        print_table(header, [compare(folder, rows) for rows in (400_000, 1_000_000, 4_000_000)])
        where = ("--workspace", folder / "real", "--json")
        commands = {
            f"add {name}": ("add", SHARED_DATA / "cubes" / name)
            for name in ("edinburgh-dz2001", "scotland-dz2011", "eurostat-nuts2")
        }
        commands["add edinburgh-dz2001, again"] = commands["add edinburgh-dz2001"]
        commands |= {"list": ("list",), "show house-prices": ("show", "house-prices")}
        rows = [(f"`{k}`", *run_measured(*STATLOOM, *v, *where)) for k, v in commands.items()]
        print_table(["Command", "Seconds", "Peak MB"], rows)


if __name__ == "__main__":
    main()
