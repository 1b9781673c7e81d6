"""Turn a job's steps into the function that the library, command line and web app all call."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

from statloom.errors import BadOption
from statloom.jobs.options import Options, describe
from statloom.jobs.result import Result, refuse_overwriting
from statloom.parallel import on_cluster


class Job[**P, R: Result]:
    """A function with the signature of its options.

    An option with the role `folder` is where the result is saved. One with the role `file` the
    steps write themselves. Neither may land on an input.
    """

    def __init__(self, options_type: Callable[P, Options], steps: Callable[[Any], R]) -> None:
        self.options_type = options_type
        self.specs = describe(cast(type, options_type))
        self.steps = steps
        self.__name__ = steps.__name__
        self.__signature__ = inspect.signature(options_type)
        self.description = inspect.getdoc(steps) or ""
        arguments = "".join(f"\n    {spec.name}: {spec.help}" for spec in self.specs)
        self.__doc__ = f"{self.description}\n\nArgs:{arguments}"

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        options = self.options_type(*args, **kwargs)
        object.__setattr__(options, "named", frozenset(k for k in kwargs if kwargs[k] is not None))
        inputs = [path for path in self._paths(options, "input") if path.is_file()]
        files, folders = self._paths(options, "file"), self._paths(options, "folder")
        refuse_overwriting(inputs, files)
        for path in files:
            if path.is_dir():
                raise BadOption(f"{path} is a folder. Give --out the name of a file.")
        for path in folders:
            if path.is_file():
                raise BadOption(f"{path} is a file. Give --out the name of a folder.")
        with on_cluster(getattr(options, "scheduler", None)):
            result = self.steps(options)
        for folder in folders:
            options.progress("Writing the report", 0, None)
            result.save(folder, inputs=inputs)
        return result

    def _paths(self, options: Options, role: str) -> list[Path]:
        values = [getattr(options, spec.name) for spec in self.specs if spec.role == role]
        flat = [v for value in values for v in (value if isinstance(value, tuple) else [value])]
        return [Path(value) for value in flat if isinstance(value, str | Path)]


def job[**P, R: Result](
    options_type: Callable[P, Options],
) -> Callable[[Callable[[Any], R]], Job[P, R]]:
    """Decorate a function that takes a job's options and returns its result."""
    return lambda steps: Job(options_type, steps)
