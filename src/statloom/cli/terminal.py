"""Show results on standard output, and progress and notes on standard error."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from statloom.progress import Progress, silent

if TYPE_CHECKING:
    import polars as pl

    from statloom.jobs.result import Result

CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Publishers' text must not drive the terminal."""
    return CONTROL_CHARACTERS.sub(" ", text)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress as bars
    from rich.console import Console

    label = bars.TextColumn("{task.description}", markup=False)
    columns = (label, bars.BarColumn(), bars.TaskProgressColumn(), bars.TimeElapsedColumn())
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        stages: dict[str, bars.TaskID] = {}

        def report(stage: str, done: int, total: int | None) -> None:
            if stage not in stages:
                for finished in stages.values():
                    bar.remove_task(finished)
                stages.clear()
                stages[stage] = bar.add_task(printable(stage), total=total)
            bar.update(stages[stage], completed=done, total=total)

        yield report


def show(result: Result, as_json: bool, outputs: Sequence[Path]) -> None:
    if as_json:
        click.echo(result.to_json().encode())
        return
    for remark in result.remarks():
        click.echo(f"Note: {printable(remark)}", err=True)
    click.echo(printable(result.summary()))
    overview = result.overview()
    if overview is not None and overview.height:
        _show_table(overview)
    for path in outputs:
        if path.exists():
            click.echo(f"Wrote {path / 'report.html' if path.is_dir() else path}", err=True)


def _show_table(frame: pl.DataFrame) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD)
    for name, dtype in frame.schema.items():
        side = "right" if dtype.is_numeric() else "left"
        table.add_column(Text(printable(name)), justify=side, overflow="fold")  # type: ignore[arg-type]
    for row in frame.iter_rows():
        table.add_row(*(Text(printable(_cell(value))) for value in row))
    Console(width=None if sys.stdout.isatty() else 160).print(table)


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 1000 else f"{value:.4g}"
    return "" if value is None else str(value)
