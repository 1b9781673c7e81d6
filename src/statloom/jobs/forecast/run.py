"""The steps of `statloom forecast`."""

from pathlib import Path
from typing import TYPE_CHECKING

from statloom.errors import NotFound, choices_hint
from statloom.jobs.forecast.options import ForecastOptions
from statloom.jobs.job import job
from statloom.workspace.store import Workspace

if TYPE_CHECKING:
    from statloom.jobs.forecast.history import History
    from statloom.jobs.forecast.result import ForecastResult

# The inner bands of the fan charts.
FAN_LEVELS = (0.5, 0.8)


@job(ForecastOptions)
def forecast(options: ForecastOptions) -> ForecastResult:
    """Forecast one series, a table of many, or every area of a cube.

    Errors are measured by forecasting the past from rolling origins, and the intervals are set
    from those errors.
    """
    from statloom.jobs.forecast import saving
    from statloom.jobs.forecast.history import lay_out
    from statloom.jobs.forecast.observations import from_cube
    from statloom.jobs.forecast.result import ForecastResult
    from statloom.jobs.forecast.settings import choose_method
    from statloom.jobs.forecast.table import from_table
    from statloom.modelling.forecasting.panel import forecast_panel

    workspace = _existing_workspace(options)
    if workspace and _is_cube(options.source, workspace):
        history = lay_out(from_cube(workspace, options), options)
    else:
        history = lay_out(from_table(options), options)
    method, shown = choose_method(history, options), _rows_to_show(history, options)
    cube_id = None
    if options.save_cube is not None:
        workspace = workspace or Workspace.open(options.workspace, create=True)
        cube_id = saving.check_id(workspace, options.save_cube, history)
    levels = (*(level for level in FAN_LEVELS if level < options.confidence), options.confidence)
    made = forecast_panel(
        history.panel,
        history.timeline.horizon,
        method,
        levels,
        jobs=options.jobs,
        progress=options.progress,
    )
    result = ForecastResult(history, method, made, options.confidence, shown, workspace, cube_id)
    if workspace and cube_id:
        saving.save_cube(workspace, cube_id, history, result.forecasts, options.confidence)
    return result


def _existing_workspace(options: ForecastOptions) -> Workspace | None:
    """A table needs no workspace, but takes its boundaries from one if there is one."""
    try:
        return Workspace.open(options.workspace)
    except NotFound:
        if _looks_like_id(options.source):
            raise
        return None


def _is_cube(source: object, workspace: Workspace) -> bool:
    return _looks_like_id(source) or (isinstance(source, str) and source in workspace.cube_ids())


def _looks_like_id(source: object) -> bool:
    plain = isinstance(source, str) and source == Path(source).stem
    return plain and not Path(str(source)).is_file()


def _rows_to_show(history: History, options: ForecastOptions) -> tuple[int, ...]:
    names = [history.subject.names.get(series, series) for series in history.series]
    rows = {
        text.casefold(): row for texts in (names, history.series) for row, text in enumerate(texts)
    }
    for typed in options.show:
        if typed.casefold() not in rows:
            raise NotFound(f"There is no series {typed!r} to show. {choices_hint(typed, names)}")
    return tuple(dict.fromkeys(rows[typed.casefold()] for typed in options.show))
