"""Derive a form from a job's options, and read it back.

A control is named after its option. `NAME:lines` holds several values, one to a line, and
`NAME:upload` holds files.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from statloom.errors import BadOption, choices_hint
from statloom.jobs.options import OptionSpec
from statloom.jobs.registry import Entry
from statloom.web.arguments import is_input, offered
from statloom.web.layouts import Layout, label_of, layout

# For each option that the workspace or a table limits: its values, and how each is shown.
Choices = Mapping[str, Mapping[str, str]]
# What an option's help says only for Python or a terminal.
TERMINAL_WORDS = re.compile(
    r",? or (a )?data frames?|, as `[^`]+` \w+ it| Repeat it for more\.|; --no-[^.]+"
)
YES_OR_NO = {"true": "yes", "false": "no"}


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    help: str
    control: str
    values: list[str]
    choices: Mapping[str, str]
    default: str
    spec: OptionSpec

    @property
    def is_required(self) -> bool:
        return self.spec.required and self.spec.role != "file"


@dataclass(frozen=True)
class Form:
    entry: Entry
    layout: Layout
    fields: dict[str, Field]
    given: tuple[str, ...]

    def main(self, without: Iterable[str] = ()) -> list[Field]:
        """The fields to show at once: those required, usual or already filled in."""
        required = [name for name, field in self.fields.items() if field.is_required]
        # An empty box of lines is for experts, or for a table whose columns are not known.
        usual = [
            name
            for name in self.layout.main
            if name in self.fields and (not self.given or self.fields[name].control != "lines")
        ]
        names = dict.fromkeys([*required, *usual, *self.given])
        return [self.fields[name] for name in names if name in self.fields and name not in without]

    def showing(self, names: Iterable[str]) -> Form:
        """The form with these fields in view too, such as those that an error names."""
        return replace(self, given=(*self.given, *names))

    def more(self, without: Iterable[str] = ()) -> list[Field]:
        shown = {field.name for field in self.main()} | set(without)
        return [field for name, field in self.fields.items() if name not in shown]


def make_form(entry: Entry, values: Mapping[str, Any], choices: Choices | None = None) -> Form:
    how = layout(entry)
    fields = {
        spec.name: _field(spec, how, values.get(spec.name), (choices or {}).get(spec.name))
        for spec in offered(entry)
    }
    return Form(entry, how, fields, tuple(name for name in fields if values.get(name) is not None))


def _field(spec: OptionSpec, how: Layout, value: Any, known: Mapping[str, str] | None) -> Field:
    values = [] if spec.role == "secret" else _texts(value)
    choices = dict(known or {choice: choice for choice in spec.choices})
    if spec.scalar is bool:
        control, choices = ("select" if spec.default is None else "switch"), YES_OR_NO
        values = values or _texts(spec.default)
    elif choices:
        control = "select" if spec.shape == "one" else "ticks"
        choices |= {each: each for each in values if each not in choices}
    elif is_input(spec):
        control = "input"
    elif spec.shape != "one" and spec.name != "words":
        control = "lines"
    else:
        kinds: dict[type, str] = {int: "number", float: "number"}
        control = "password" if spec.role == "secret" else kinds.get(spec.scalar, "text")
    if control == "text":
        values = [" ".join(values)]
    default = "" if spec.required else ", ".join(_texts(spec.default))
    if spec.role == "file" and spec.name == "out":
        default = how.output
    label = how.labels.get(spec.name) or label_of(spec.name)
    help = (
        "The name of the download; its ending chooses the format."
        if spec.role == "file" and spec.name == "out"
        else spec.help
    )
    help = TERMINAL_WORDS.sub("", help)
    help = "" if _gist(help) <= _gist(label) else help
    return Field(spec.name, label, help, control, values, choices, default, spec)


def _gist(text: str) -> set[str]:
    """A text's telling words, by which help that only repeats its label is known."""
    words = {word.rstrip("s") for word in re.findall(r"[a-z]{3,}", text.lower())}
    return words - {"the", "it", "cube"}


def _texts(value: Any) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{name}={member}" for name, member in value.items()]
    values = value if isinstance(value, list | tuple) else [value]
    return [str(v).lower() if isinstance(v, bool) else str(v) for v in values if v is not None]


def read_form(
    specs: Sequence[OptionSpec], items: Iterable[tuple[str, str]], strict: bool = False
) -> dict[str, Any]:
    """The options that a form or query gave. What was left blank is left out."""
    known = {spec.name: spec for spec in specs}
    given: dict[str, Any] = {}
    for key, text in items:
        name, _, kind = key.partition(":")
        if name not in known and strict:
            raise BadOption(f"There is no option {name!r}. {choices_hint(name, known)}")
        if name not in known or not text.strip():
            continue
        spec = known[name]
        if spec.shape == "one":
            given[name] = _typed(spec, text)
        elif kind == "lines":
            given.setdefault(name, []).extend(filter(None, map(str.strip, text.splitlines())))
        else:
            given.setdefault(name, []).append(text)
    return {name: value for name, value in given.items() if value != known[name].default}


def _typed(spec: OptionSpec, text: str) -> Any:
    if spec.scalar is bool:
        return {"true": True, "false": False}.get(text, text)
    return text.strip()
