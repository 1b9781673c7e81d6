"""Derive a command from a job's options."""

from pathlib import Path
from typing import Any

import click

from statloom.cli.completion import completer
from statloom.cli.terminal import progress_bar, show
from statloom.jobs.options import OptionSpec
from statloom.jobs.registry import Entry


def command_for(entry: Entry) -> click.Command:
    job = entry.load()

    def run(as_json: bool, **given: Any) -> None:
        source_of = click.get_current_context().get_parameter_source
        chosen = {
            name: value
            for name, value in given.items()
            if source_of(name) is click.core.ParameterSource.COMMANDLINE and value != ()
        }
        with progress_bar() as progress:
            result = job(**chosen, progress=progress)
        written = [spec for spec in job.specs if spec.role in ("folder", "file")]
        outputs = [given[spec.name] or spec.default for spec in written]
        show(result, as_json, [Path(path) for path in outputs if path])

    json_flag = click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object.")
    arguments = [f"{spec.flag}: {spec.help}" for spec in job.specs if spec.positional]
    return click.Command(
        entry.command.split()[-1],
        callback=run,
        params=[*map(_parameter, job.specs), json_flag],
        help="\n\n".join([job.description, *arguments]),
        short_help=entry.summary,
    )


def _parameter(spec: OptionSpec) -> click.Parameter:
    # Values stay text here: the job converts and checks them, in the same words everywhere.
    kind: click.ParamType = click.STRING
    if spec.scalar is Path or spec.role in ("input", "folder", "file"):
        kind = click.Path(readable=False)
    if spec.positional:
        count = 1 if spec.shape == "one" else -1
        return click.Argument(
            [spec.name],
            type=kind,
            required=spec.required,
            nargs=count,
            shell_complete=completer(spec),
        )
    if spec.scalar is bool:
        flag = spec.flag if spec.default is False else f"{spec.flag}/--no-{spec.flag[2:]}"
        return click.Option([flag, spec.name], is_flag=True, default=spec.default, help=spec.help)
    has_default = not spec.required and spec.default not in (None, ())
    return click.Option(
        [spec.flag, spec.name],
        type=kind,
        metavar=_placeholder(spec),
        multiple=spec.shape != "one",
        required=spec.required,
        help=spec.help + (f"  [default: {spec.default}]" if has_default else ""),
        shell_complete=completer(spec),
    )


def _placeholder(spec: OptionSpec) -> str | None:
    if spec.choices:
        return f"[{'|'.join(spec.choices)}]"
    if spec.shape == "pairs":
        return "NAME=VALUE"
    return {int: "N", float: "NUMBER"}.get(spec.scalar)
