"""What the shell offers when Tab is pressed."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import click

from statloom.errors import StatloomError
from statloom.jobs.options import OptionSpec

# The options and arguments that take a cube's id.
CUBE_OPTIONS = ("cube", "exclude", "include", "only", "per", "for_")

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def completer(spec: OptionSpec) -> Completer | None:
    def complete(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
        return [each for each in spec.choices or _cube_ids(context) if each.startswith(typed)]

    return complete if spec.choices or spec.name in CUBE_OPTIONS else None


def _cube_ids(context: click.Context) -> Iterable[str]:
    from statloom.workspace.store import Workspace

    with suppress(StatloomError):
        return Workspace.open(context.params.get("workspace")).cube_ids()
    return ()
