"""The `statloom` command: a lazy tree of the jobs in the registry."""

import gc
import json
import os
import sys
from collections.abc import Sequence

import click

from statloom.cli.interrupts import INTERRUPTED, came_from_interrupt, watch_for_interrupt
from statloom.errors import BadOption, StatloomError, system_message
from statloom.jobs.registry import JOBS

GROUPS = {
    "portal": "Look into a portal before fetching from it.",
    "areas": "Teach Statloom about a geography.",
    "catalog": "Tidy, categorise and search catalogues of datasets.",
}
SUMMARIES = {entry.command: entry.summary for entry in JOBS} | GROUPS
SUMMARIES["serve"] = "Open the web app."


class JobGroup(click.Group):
    """Imports a job only when it is run, so that `--help` answers at once."""

    def _full_name(self, name: str) -> str:
        return f"{self.name} {name}" if self.name in GROUPS else name

    def list_commands(self, ctx: click.Context) -> list[str]:
        words = [command.split() for command in SUMMARIES]
        if self.name in GROUPS:
            return [each[1] for each in words if each[0] == self.name and each[1:]]
        return list(dict.fromkeys(each[0] for each in words))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        name = self._full_name(cmd_name)
        if name in GROUPS:
            return JobGroup(name, help=GROUPS[name])
        if name == "serve":
            from statloom.cli.serve import serve

            return serve
        from statloom.cli.commands import command_for

        return next((command_for(entry) for entry in JOBS if entry.command == name), None)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            names = self.list_commands(ctx)
            formatter.write_dl([(name, SUMMARIES[self._full_name(name)]) for name in names])


@click.group("statloom", cls=JobGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="statloom")
def root() -> None:
    """From open statistics to a prediction you can explain and defend.

    New here? Run `statloom demo`.
    """


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and turn each mistake into a message and an exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    as_json = "--json" in arguments
    try:
        root.main(arguments, prog_name="statloom", standalone_mode=False)
    except click.ClickException as error:
        if as_json:
            _complain(BadOption.code, error.format_message(), as_json)
        else:
            error.show()
        return 2
    except StatloomError as error:
        _complain(error.code, str(error), as_json)
        return 2 if isinstance(error, BadOption) else 1
    except OSError as error:
        _complain("system", system_message(error), as_json)
        return 1
    except MemoryError:
        _complain("too_large", "The machine ran out of memory. Try less data at once.", as_json)
        return 1
    except BaseException as error:
        if not came_from_interrupt(error):
            raise
        _complain("cancelled", "Interrupted.", as_json)
        return INTERRUPTED
    return 0


def run() -> None:
    """The program itself."""
    for stream in (sys.stdout, sys.stderr):
        # A Windows pipe cannot take every character of a publisher's title.
        stream.reconfigure(errors="replace")  # type: ignore[union-attr]
    # Importing makes many objects and little garbage, so the usual sweeps only cost time.
    gc.set_threshold(100_000)
    # The server answers Ctrl-C itself, as it has workers to stop.
    if sys.argv[1:2] != ["serve"]:
        watch_for_interrupt()
    status = main()
    if status == INTERRUPTED:
        # Leave at once: threads that are still fitting would hold up an orderly exit.
        os._exit(status)
    # Spares the sweeps that Python makes as it leaves.
    gc.freeze()
    sys.exit(status)


def _complain(code: str, message: str, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps({"error": {"code": code, "message": message}}))
    else:
        from statloom.cli.terminal import printable

        click.echo(f"Error: {printable(message)}", err=True)
