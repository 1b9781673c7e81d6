"""A job declares its options once; flags, forms, the API and study files derive from them."""

import types
from collections.abc import Iterable, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any, Literal, cast, get_args, get_origin, get_type_hints

from statloom.errors import BadOption, choices_hint
from statloom.progress import Progress, silent

# input: a path, a URL or a data frame. folder, file: where the result is written.
Role = Literal["input", "folder", "file", "secret"]


def argument(help: str, *, default: Any = MISSING, role: Role | None = None) -> Any:
    """Declare a positional option."""
    return field(default=default, metadata={"help": help, "role": role, "positional": True})


def option(
    default: Any = MISSING,
    *,
    help: str,
    role: Role | None = None,
    choices: tuple[str, ...] = (),
    minimum: float | None = None,
    maximum: float | None = None,
) -> Any:
    """Declare a named option.

    Annotate it as str, int, float, bool or Path (each perhaps `| None`), as `tuple[str, ...]`
    to repeat it, or as `Mapping[str, str]` for repeated NAME=VALUE pairs. An input that may be
    a data frame is `Any`, and several are `tuple[Any, ...]`.
    """
    limits = {"choices": choices, "minimum": minimum, "maximum": maximum}
    return field(default=default, kw_only=True, metadata={"help": help, "role": role, **limits})


def workspace_option() -> Any:
    return option(
        None, help="The workspace folder; else STATLOOM_WORKSPACE, else ./statloom-workspace."
    )


def seed_option() -> Any:
    return option(0, help="Seed of every random choice.", minimum=0, maximum=2**31 - 1)


def jobs_option() -> Any:
    return option(None, help="How many cores to use; all of them if not given.", minimum=1)


def scheduler_option() -> Any:
    return option(None, help="Run on the Dask cluster at this address, such as tcp://host:8786.")


def out_folder_option() -> Any:
    return option(None, help="Folder for report.html, result.json and the data.", role="folder")


@dataclass(frozen=True)
class OptionSpec:
    """One option, as an interface needs to know it."""

    name: str
    scalar: type
    shape: Literal["one", "many", "pairs"]
    default: Any
    help: str
    role: Role | None = None
    positional: bool = False
    choices: tuple[str, ...] = ()
    minimum: float | None = None
    maximum: float | None = None

    @property
    def required(self) -> bool:
        return self.default is MISSING

    @property
    def flag(self) -> str:
        if self.positional:
            return self.name.upper()
        return "--" + self.name.rstrip("_").replace("_", "-")

    def coerce(self, value: Any) -> Any:
        """The value in its declared type, whether Python, a form or a file gave it."""
        if self.shape == "pairs":
            pairs = value.items() if isinstance(value, Mapping) else map(self._pair, _many(value))
            return self._distinct((str(name), str(member)) for name, member in pairs)
        if self.shape == "many":
            return tuple(self._scalar(item) for item in _many(value))
        if value is None and self.required:
            raise BadOption(f"{self.flag} is missing. {self.help}")
        return self.default if value is None else self._scalar(value)

    def _pair(self, text: object) -> tuple[str, str]:
        name, equals, member = str(text).partition("=")
        if not equals or not name.strip():
            raise BadOption(f"{self.flag} takes NAME=VALUE, but got {text!r}.")
        return name.strip(), member.strip()

    def _distinct(self, pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
        chosen: dict[str, str] = {}
        for name, member in pairs:
            if chosen.setdefault(name, member) != member:
                raise BadOption(f"{self.flag} gives {name!r} two values. Keep one of them.")
        return chosen

    def _scalar(self, value: Any) -> Any:
        if self.scalar is object:
            return value
        if self.scalar is bool and not isinstance(value, bool):
            raise BadOption(f"{self.flag} is true or false, but got {value!r}.")
        try:
            if self.scalar is int and float(value) != int(value):
                raise ValueError
            value = self.scalar(value)
        except TypeError, ValueError, OverflowError:
            kind = {int: "a whole number", float: "a number"}.get(self.scalar, "a path")
            raise BadOption(f"{self.flag} takes {kind}, but got {value!r}.") from None
        if self.choices and value not in self.choices:
            hint = choices_hint(value, self.choices)
            raise BadOption(f"{self.flag} cannot be {value!r}. {hint}")
        if self.minimum is not None and not value >= self.minimum:
            raise BadOption(f"{self.flag} must be at least {self.minimum:,}, but is {value}.")
        if self.maximum is not None and not value <= self.maximum:
            raise BadOption(f"{self.flag} must be at most {self.maximum:,}, but is {value}.")
        return value


def _many(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple | set) else [value]


@dataclass(frozen=True)
class Options:
    """The base of each job's options, which are checked and converted on creation."""

    progress: Progress = field(default=silent, kw_only=True, repr=False, compare=False)
    # The options that the caller named, even if only to give them their defaults.
    named: frozenset[str] = field(default=frozenset(), init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        for spec in describe(cast(type, type(self))):
            object.__setattr__(self, spec.name, spec.coerce(getattr(self, spec.name)))


@cache
def describe(options_type: type) -> tuple[OptionSpec, ...]:
    """The options that a job declares, in order."""
    hints = get_type_hints(options_type)
    return tuple(_spec(each, hints[each.name]) for each in fields(options_type) if each.metadata)


def _spec(declared: Field[Any], hint: Any) -> OptionSpec:
    if isinstance(hint, types.UnionType):
        hint = get_args(hint)[0]
    shapes: dict[Any, Any] = {tuple: "many", Mapping: "pairs"}
    shape = shapes.get(get_origin(hint), "one")
    scalar = hint if shape == "one" else get_args(hint)[0]
    scalar = scalar if scalar in (str, int, float, bool, Path) else object
    return OptionSpec(declared.name, scalar, shape, declared.default, **declared.metadata)
