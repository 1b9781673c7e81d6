"""Run jobs in worker processes, so that pages stay responsive and any job can be stopped.

Workers are kept between runs, because importing the learning libraries takes seconds. Cancelling
ends the worker outright, which is safe because every write in Statloom is atomic.
"""

import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from statloom.web.arguments import find_job
from statloom.web.layouts import layout
from statloom.web.worker import describe_failure, end_with_children
from statloom.workspace.runs import Run, Runs, State

MOST_AT_ONCE = 2
# After this long unused, a worker ends and gives back its memory.
IDLE_SECONDS = 600
DIED = {
    "code": "system",
    "message": "The job's process ended without an answer, most likely for lack of memory. "
    "Close other programs, or try a smaller input.",
}


class Worker:
    def __init__(self, root: Path) -> None:
        self.process = subprocess.Popen(
            # -P: nothing in the workspace may be imported as code.
            [sys.executable, "-P", "-m", "statloom.web.worker"],
            cwd=root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            # In a group of its own, it is not sent the terminal's Ctrl-C.
            process_group=0 if os.name == "posix" else None,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.idle_since = time.monotonic()

    def converse(self, request: dict[str, Any], progress: dict[str, Any]) -> dict[str, Any] | None:
        """The job's outcome, or None if the process ended first."""
        assert self.process.stdin and self.process.stdout
        with suppress(OSError, ValueError):
            self.process.stdin.write(json.dumps(request).encode() + b"\n")
            self.process.stdin.flush()
            for line in self.process.stdout:
                news: dict[str, Any] = json.loads(line)
                if "progress" not in news:
                    return news
                progress.update(news["progress"])
        return None

    def kill(self) -> None:
        if self.process.returncode is None:
            end_with_children(self.process.pid)
        self.process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self.process:
            pass


@dataclass
class Task:
    run: Run
    arguments: dict[str, Any]
    progress: dict[str, Any] = field(default_factory=dict)
    finished: threading.Event = field(default_factory=threading.Event)
    worker: Worker | None = None
    stopped_as: State | None = None


class Runner:
    def __init__(self, root: Path, runs: Runs) -> None:
        self.root, self.runs = root, runs
        self.tasks: dict[str, Task] = {}
        self._idle: list[Worker] = []
        self._changing = threading.Lock()
        self._slots = ThreadPoolExecutor(MOST_AT_ONCE)

    def warm_up(self) -> None:
        self._idle.append(Worker(self.root))

    def submit(self, run: Run, arguments: dict[str, Any]) -> None:
        self.tasks[run.id] = task = Task(run, arguments)
        self._slots.submit(self._carry_out, task)

    def progress(self, run_id: str) -> dict[str, Any] | None:
        task = self.tasks.get(run_id)
        return dict(task.progress) if task and task.progress else None

    def wait(self, run_id: str, seconds: float) -> None:
        if task := self.tasks.get(run_id):
            task.finished.wait(seconds)

    def cancel(self, run_id: str, state: State = "cancelled") -> None:
        with self._changing:
            task = self.tasks.get(run_id)
            if task is None or task.stopped_as:
                return
            task.stopped_as = state
            if task.worker:
                task.worker.kill()
            else:
                self._finish(task, state=state)
        task.finished.wait(5)

    def close(self) -> None:
        # Newest first, so that no waiting run starts in the place of a stopped one.
        for run_id in reversed(list(self.tasks)):
            self.cancel(run_id, "interrupted")
        self._slots.shutdown()
        self._retire(idle_for=0)

    def _carry_out(self, task: Task) -> None:
        start, outcome = time.monotonic(), None
        try:
            with self._changing:
                if task.stopped_as:
                    return
                task.worker = self._free_worker()
            self.runs.update(task.run, state="running")
            outputs = str(self.runs.outputs(task.run.id))
            request = {"command": task.run.command, "arguments": task.arguments}
            outcome = task.worker.converse(request | {"outputs": outputs}, task.progress)
        except OSError as error:
            outcome = {"state": "failed", "error": describe_failure(error)}
        with self._changing:
            if task.worker and outcome and not task.stopped_as:
                self._rest(task.worker)
            elif task.worker:
                task.worker.close()
            stopped = {"state": task.stopped_as} if task.stopped_as else None
            outcome = outcome or stopped or {"state": "failed", "error": DIED}
            self._finish(task, **outcome, seconds=round(time.monotonic() - start, 1))

    def _finish(self, task: Task, **outcome: Any) -> None:
        try:
            resumes = layout(find_job(task.run.command)).resumes
            self.runs.finish(task.run, **outcome, keep_outputs=resumes)
        finally:
            del self.tasks[task.run.id]
            task.finished.set()

    def _free_worker(self) -> Worker:
        while self._idle:
            worker = self._idle.pop()
            if worker.process.poll() is None:
                return worker
            worker.close()
        return Worker(self.root)

    def _rest(self, worker: Worker) -> None:
        worker.idle_since = time.monotonic()
        self._idle.append(worker)
        timer = threading.Timer(IDLE_SECONDS + 1, self._retire, [IDLE_SECONDS])
        timer.daemon = True
        timer.start()

    def _retire(self, idle_for: float) -> None:
        with self._changing:
            for worker in list(self._idle):
                if time.monotonic() - worker.idle_since >= idle_for:
                    self._idle.remove(worker)
                    worker.close()
