"""Work on columns or batches side by side: Polars and NumPy let go of the interpreter."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import polars as pl

T = TypeVar("T")
R = TypeVar("R")
_ROWS_IN_A_BATCH = 500_000


def each(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """The results in order. Only a few items are drawn ahead, so they need not all fit."""
    threads = pl.thread_pool_size()
    started: deque[Future[R]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            started.append(pool.submit(work, item))
            if len(started) == 2 * threads:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()


def each_batch(work: Callable[[pl.DataFrame], R], rows: pl.LazyFrame) -> Iterator[R]:
    return each(work, filter(len, rows.collect_batches(chunk_size=_ROWS_IN_A_BATCH)))
