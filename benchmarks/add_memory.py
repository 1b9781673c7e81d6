"""Peak memory of `add` on one long CSV as it grows. Give the millions of rows to try."""

import sys
import tempfile
from pathlib import Path

from benchmarks.add_speed import long_table
from benchmarks.harness import STATLOOM, print_table, run_measured

ROWS_AT_A_TIME = 2_000_000
BARE = "import sys, polars as pl; pl.scan_csv(sys.argv[1]).sink_parquet(sys.argv[2])"


def measure(millions):
    with tempfile.TemporaryDirectory() as name:
        source = Path(name, "long.csv")
        with source.open("wb") as file:
            for first in range(0, millions * 10**6, ROWS_AT_A_TIME):
                long_table(ROWS_AT_A_TIME, first).write_csv(file, include_header=not first)
        seconds, memory = run_measured(*STATLOOM, "add", source, "--workspace", Path(name, "w"))
        _, bare = run_measured(sys.executable, "-c", BARE, source, Path(name, "bare.parquet"))
        return millions, source.stat().st_size / 1e6, seconds, memory, bare, memory / bare


if __name__ == "__main__":
    sizes = [int(each) for each in sys.argv[1:]] or [6, 24, 100]
    header = ["Million rows", "File, MB", "Seconds", "Peak MB", "Polars, MB", "Ratio"]
    print_table(header, map(measure, sizes))
