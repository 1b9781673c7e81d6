"""How a job tells its caller where it is, and how the caller stops it."""

from collections.abc import Callable, Collection, Iterator

Progress = Callable[[str, int, int | None], None]
"""Called with the stage's name, the steps done and their total (None when unknown).

It cancels the job by raising `statloom.errors.Cancelled`.
"""


def silent(stage: str, done: int, total: int | None) -> None:
    """The callback of a caller who wants no progress."""


def tracked[T](items: Collection[T], stage: str, progress: Progress) -> Iterator[T]:
    """Yield the items, reporting each as a step of the stage."""
    for done, item in enumerate(items):
        progress(stage, done, len(items))
        yield item
    progress(stage, len(items), len(items))
