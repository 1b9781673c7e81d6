"""Run independent tasks on this machine's cores or, with the same code, on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from statloom.errors import Unavailable

CONNECT_SECONDS = 10


def run_all[T](
    tasks: Iterable[Callable[[], T]],
    jobs: int | None,
    prefer: Literal["threads", "processes"] = "threads",
) -> Iterator[T]:
    """Each task's result, in order. Tasks are made only as workers come free.

    A task carries its own data. Data that Dask holds apart from a task is lost with the worker
    that held it, whereas a whole task is simply run again.
    """
    from joblib import Parallel, delayed

    parallel = Parallel(jobs or -1, prefer=prefer, return_as="generator", batch_size=1)
    results = parallel(delayed(task)() for task in tasks)
    try:
        for result in results:  # noqa: UP028 (`yield from` would close it before the filter is set)
            yield result
    finally:
        # Joblib warns of tasks left undone, which is just what cancelling asks for.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            results.close()


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Inside this block, `run_all` uses the Dask scheduler at the address, if one is given."""
    if not address:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise Unavailable("--scheduler needs Dask. Install Statloom's `cluster` extra.") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise Unavailable(
            f"No Dask scheduler answers at {address} ({error}). Check the address, such as "
            "tcp://host:8786."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise Unavailable(f"The scheduler at {address} has no workers. Start one.") from None
        with parallel_config(backend="dask"):
            yield
