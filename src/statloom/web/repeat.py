"""The command and the Python that repeat a run."""

import shlex
from pathlib import Path
from typing import Any

from statloom.jobs.options import OptionSpec
from statloom.jobs.registry import Entry
from statloom.web.arguments import arguments, slug


def repeatable(entry: Entry, options: dict[str, Any], root: Path) -> dict[str, str]:
    """Both write to a new folder, so that the stored run stays as it is."""
    chosen = arguments(entry, options, root, Path(f"{slug(entry.command)}-result"))
    specs = sorted(entry.load().specs, key=lambda spec: spec.name == "workspace")
    # An option at its default stays: naming it overrules a study file. A lone flag has no "off".
    given = [
        (spec, value)
        for spec in specs
        if (value := chosen.get(spec.name)) not in (None, [], {})
        and not (value is False and spec.default is False)
    ]
    keywords = "".join(f"    {spec.name}={value!r},\n" for spec, value in given)
    return {
        "shell": _command(entry, given),
        "python": f"import statloom\n\nresult = statloom.{entry.function}(\n{keywords})",
    }


def _command(entry: Entry, given: list[tuple[OptionSpec, Any]]) -> str:
    positional = [word for spec, value in given if spec.positional for word in _texts(spec, value)]
    flags = []
    for spec, value in given:
        if spec.scalar is bool:
            flags.append(spec.flag if value else f"--no-{spec.flag[2:]}")
        elif not spec.positional:
            flags += [word for text in _texts(spec, value) for word in (spec.flag, text)]
    looks_like_a_flag = any(word.startswith("-") for word in positional)
    words = [*flags, "--", *positional] if looks_like_a_flag else [*positional, *flags]
    return shlex.join(["statloom", *entry.command.split(), *words])


def _texts(spec: OptionSpec, value: Any) -> list[str]:
    if spec.shape == "pairs":
        return [f"{name}={member}" for name, member in value.items()]
    return [str(each) for each in value] if spec.shape == "many" else [str(value)]
