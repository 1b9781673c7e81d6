"""What the pages and the API share: one workspace, its runs, and the way to call a job."""

import gc
import json
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Request
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from statloom.errors import StatloomError
from statloom.jobs.registry import Entry
from statloom.portals.addresses import is_url, without_secrets
from statloom.report.page import render_page
from statloom.web import uploads
from statloom.web.arguments import arguments, find_job, offered, slug
from statloom.web.layouts import AT_ONCE, SECTIONS, layout
from statloom.web.messages import on_page
from statloom.web.runner import Runner
from statloom.workspace.runs import Run, Runs
from statloom.workspace.store import Workspace


class Site:
    def __init__(self, workspace: Workspace, upload_limit_mb: int) -> None:
        self.workspace = workspace
        self.root = workspace.root.resolve()
        self.upload_limit_mb = upload_limit_mb
        self.runs = Runs(self.root)
        self.runner = Runner(self.root, self.runs)

    def warm_up(self) -> None:
        """Get ready what the first visitor would otherwise wait for."""
        self.runner.warm_up()
        gc.freeze()  # A full collection would walk every library's objects, and stall a page.

    def start(self, entry: Entry, given: Mapping[str, Any]) -> Run:
        """Check a job's options, record the run and queue it."""
        entry.load().options_type(**arguments(entry, given, self.root, Path()))
        secret = {spec.name for spec in offered(entry) if spec.role == "secret"}
        kept = {name: _public(value) for name, value in given.items() if name not in secret}
        run = self.runs.create(entry.command, kept, self._resumable(entry, kept))
        self.runner.submit(run, arguments(entry, given, self.root, self.runs.outputs(run.id)))
        return run

    def _resumable(self, entry: Entry, options: Mapping[str, Any]) -> Run | None:
        """The last run of this job on the same subject, if it stopped short."""
        how = layout(entry)
        for run in self.runs.all() if how.resumes else ():
            alike = all(run.options.get(name) == options.get(name) for name in how.subject)
            if run.command == entry.command and alike:
                return None if run.is_active or run.state == "done" else run
        return None

    def ask(self, command: str, /, **given: Any) -> Any:
        """The result of a job that only reads, and answers at once."""
        assert command in AT_ONCE
        entry = find_job(command)
        return entry.load()(**arguments(entry, given, self.root, None))

    def result(self, run: Run) -> dict[str, Any]:
        document: dict[str, Any] = json.loads(
            (self.runs.outputs(run.id) / "result.json").read_bytes()
        )
        return document

    def output(self, run: Run, name: str) -> str:
        """The workspace path by which one run's output becomes another's input."""
        return (self.runs.outputs(run.id) / name).relative_to(self.root).as_posix()

    def maker(self, path: str) -> Run | None:
        """The run whose whole output a workspace path is."""
        with suppress(StatloomError):
            run = self.runs.get(PurePosixPath(path).parent.name)
            return run if path == self.output(run, "") else None
        return None

    def file_label(self, path: str) -> str:
        """What the user knows an input by."""
        return self.title(run) if (run := self.maker(path)) else self.plain(path)

    def plain(self, text: object) -> str:
        return uploads.plain_name(str(text), self.root)

    def words(self, text: object) -> Markup:
        return on_page(self.plain(text))

    def title(self, run: Run) -> str:
        """What a run was, and on what."""
        how = layout(find_job(run.command))
        values = [run.options.get(name) for name in how.subject]
        flat = [
            each for value in values for each in (value if isinstance(value, list) else [value])
        ]
        names = [self.plain(name) for name in flat if name]
        subject = ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if names[3:] else "")
        return f"{how.title}: {subject}" if subject else how.title

    def show(self, template: str, /, status: int = 200, **context: Any) -> HTMLResponse:
        shared = {"site": self, "sections": SECTIONS, "url": url, "slug": slug, "when": _when}
        return HTMLResponse(
            render_page(f"web/templates/{template}.html", **shared, **context), status
        )


def _site(request: Request) -> Site:
    site: Site = request.app.state.site
    return site


TheSite = Annotated[Site, Depends(_site)]


def url(path: str, /, **query: Any) -> str:
    """An address in the app, whose query a form would also give.

    >>> url("/study", cube="a b", period=None, where={"sex": "F"}, exclude=["x", "y"])
    '/study?cube=a+b&where=sex%3DF&exclude=x&exclude=y'
    """
    pairs: list[tuple[str, Any]] = []
    for name, value in query.items():
        if isinstance(value, Mapping):
            pairs += [(name, f"{key}={member}") for key, member in value.items()]
        elif isinstance(value, bool):
            pairs.append((name, str(value).lower()))
        elif value not in (None, ""):
            pairs.append((name, value))
    encoded = urlencode(pairs, doseq=True)
    return f"{path}?{encoded}" if encoded else path


def _public(value: Any) -> Any:
    if isinstance(value, list):
        return [_public(each) for each in value]
    return without_secrets(value) if isinstance(value, str) and is_url(value) else value


def _when(moment: str) -> str:
    local = datetime.fromisoformat(moment).astimezone()
    return f"{local.day} {local:%b %Y, %H:%M}"
