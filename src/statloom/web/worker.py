"""A process that runs jobs one after another: requests in and news out, as JSON lines."""

import json
import os
import queue
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from statloom.errors import StatloomError, system_message
from statloom.files import write_atomically
from statloom.jobs.registry import JOBS
from statloom.jobs.result import Result
from statloom.progress import Progress
from statloom.report.vega import vega_script

SECONDS_BETWEEN_NEWS = 0.1
# What most first jobs need is imported at once. The rest is got ready in pauses, since a job that
# came in the middle would have to wait.
FIRST_MODULES = ("statloom.jobs.cubes.add", "statloom.formats.dispatch")
LATER_MODULES = ("statloom.report.page", "numba", "scipy.stats", "sklearn.base")
PAUSE_SECONDS = 1.0
OVERVIEW = "overview.parquet"

Send = Callable[[dict[str, Any]], None]


def main() -> None:
    # The job's libraries get neither end of the conversation.
    requests_in, news_out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb", buffering=0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if hasattr(os, "nice"):
        os.nice(10)  # Pages come first.
    requests: queue.Queue[dict[str, Any]] = queue.Queue()
    sending = threading.Lock()

    def listen() -> None:
        for line in requests_in:
            requests.put(json.loads(line))
        end_with_children(os.getpid())  # The server has gone, so nobody is waiting for the job.
        os._exit(0)

    def send(news: dict[str, Any]) -> None:
        with sending:
            news_out.write(json.dumps(news).encode() + b"\n")

    threading.Thread(target=listen, daemon=True).start()
    for module in FIRST_MODULES:
        import_module(module)
    chores: list[Callable[[], object]] = [partial(import_module, name) for name in LATER_MODULES]
    chores.append(vega_script)
    patience = PAUSE_SECONDS
    while True:
        try:
            request = requests.get(timeout=patience if chores else None)
        except queue.Empty:
            chores.pop(0)()
            patience = 0
        else:
            send(_outcome(**request, progress=_reporter(send)))
            patience = PAUSE_SECONDS


def end_with_children(worker: int) -> None:
    """Kill a worker by its process id, and every process that its job started."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(worker)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(worker, signal.SIGKILL)


def _reporter(send: Send) -> Progress:
    last_stage, last_time = "", 0.0

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal last_stage, last_time
        if stage != last_stage or time.monotonic() - last_time > SECONDS_BETWEEN_NEWS:
            last_stage, last_time = stage, time.monotonic()
            send({"progress": {"stage": stage, "done": int(done), "total": total and int(total)}})

    return report


def _outcome(
    command: str, arguments: dict[str, Any], outputs: str, progress: Progress
) -> dict[str, Any]:
    try:
        job = next(entry for entry in JOBS if entry.command == command).load()
        result = job(**arguments, progress=progress)
        return {"state": "done", **_keep(result, Path(outputs))}
    except Exception as error:  # noqa: BLE001 - whatever the cause, the page must show it
        if not isinstance(error, StatloomError | OSError):
            traceback.print_exc(file=sys.stderr)
        return {"state": "failed", "error": describe_failure(error)}


def describe_failure(error: BaseException) -> dict[str, str]:
    if isinstance(error, StatloomError):
        return {"code": error.code, "message": str(error)}
    if isinstance(error, OSError):
        return {"code": "system", "message": system_message(error)}
    if isinstance(error, MemoryError):
        return {"code": "too_large", "message": "The machine ran out of memory. Try less data."}
    message = (
        f"Statloom met a fault of its own ({type(error).__name__}: {error}). "
        "The details are in the terminal where it was started. Please report them."
    )
    return {"code": "internal", "message": message}


def _keep(result: Result, outputs: Path) -> dict[str, Any]:
    has_report = result.template != Result.template
    if not (outputs / "result.json").exists():
        if has_report:
            result.save(outputs)
        else:
            write_atomically(outputs / "result.json", result.to_json())
    overview = result.overview()
    if overview is not None and overview.height:
        overview.write_parquet(outputs.parent / OVERVIEW)
    return {"summary": result.summary(), "notes": list(result.remarks()), "has_report": has_report}


if __name__ == "__main__":
    main()
