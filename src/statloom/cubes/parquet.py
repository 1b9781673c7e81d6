"""Parquet files of observations, laid out so that one slice is cheap to read."""

import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import polars as pl

from statloom.files import system_errors

ROW_GROUP = 65_536


def write_observations(observations: pl.LazyFrame, path: Path) -> None:
    with system_errors(path):
        observations.sink_parquet(path, row_group_size=ROW_GROUP, compression_level=1)


def scan_observations(paths: Sequence[Path]) -> pl.LazyFrame:
    """A workspace's path may hold brackets or an equals sign, which mean nothing special."""
    return pl.scan_parquet(list(paths), glob=False, hive_partitioning=False)


def checksum(path: Path) -> int:
    status = path.stat()
    return _checksum(path, (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=4096)
def _checksum(path: Path, edition: tuple[int, ...]) -> int:
    total = 0
    with path.open("rb") as file:
        while piece := file.read(2**20):
            total = zlib.crc32(piece, total)
    return total
