"""Work on columns or batches side by side: Polars and NumPy let go of the interpreter."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import polars as pl

_ROWS_IN_A_BATCH = 500_000


def each[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """The results in order. Only a few items are drawn ahead, so they need not all fit."""
    threads = pl.thread_pool_size()
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, items, buffersize=2 * threads)


def each_batch[R](work: Callable[[pl.DataFrame], R], rows: pl.LazyFrame) -> Iterator[R]:
    return each(work, filter(len, rows.collect_batches(chunk_size=_ROWS_IN_A_BATCH)))
