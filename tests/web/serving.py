"""A real `statloom serve` on loopback, and the steps that a visitor takes on its pages."""

import json
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2
from playwright.sync_api import expect

from tests.browsing import serious_findings, sideways_overflow
from tests.portals.servers import Answer, serve

PATIENCE = 300
expect.set_options(timeout=60_000)


@dataclass
class Server:
    url: str
    workspace: Path
    process: subprocess.Popen
    client: httpx2.Client

    def run(self, job, wait=PATIENCE, **options):
        reply = self.client.post(f"/api/jobs/{job}", params={"wait": wait}, json=options)
        assert reply.is_success, reply.text
        return reply.json()

    def upload(self, name, content):
        return self.client.post("/api/uploads", files={"files": (name, content)}).json()["paths"][0]


@contextmanager
def serving(workspace, **settings):
    command = [sys.executable, "-m", "statloom", "serve", "--port", "0", "--json"]
    command += ["--workspace", workspace]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **settings) as process:
        try:
            url = json.loads(process.stdout.readline())["url"].rstrip("/")
            with httpx2.Client(base_url=url, timeout=PATIENCE + 10, trust_env=False) as client:
                yield Server(url, workspace, process, client)
        finally:
            process.terminate()


@contextmanager
def slow_portal():
    """A portal on loopback that never answers, so that a job stays running."""
    asked, over = threading.Semaphore(0), threading.Event()

    def stall(request):
        asked.release()
        over.wait(PATIENCE)
        return Answer(status=404)

    with serve(stall) as portal:
        try:
            yield f"{portal.url}/data.csv", asked
        finally:
            over.set()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.wait_for_load_state()
    with page.expect_event("load"):
        page.get_by_role("main").get_by_role("link", name=name, exact=True).first.click()


@contextmanager
def run_ending(page, state="Done"):
    """Wait for the run that the block starts."""
    before = page.url
    yield
    page.wait_for_url(lambda url: "/results/" in url and url != before)
    ended = page.locator(".page-head .badge", has_not_text=re.compile("Waiting|Running"))
    ended.wait_for(timeout=PATIENCE * 1000)
    assert ended.inner_text() == state, page.get_by_role("main").inner_text()
    page.wait_for_load_state()


def report_of(page):
    return page.frame_locator("iframe.report")


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name, exact=True).click()
    return download.value.path()


def check_usable(page):
    """No serious accessibility finding, and nothing off the side of a telephone's screen."""
    page.wait_for_load_state()
    assert serious_findings(page) == []
    wide = page.viewport_size
    page.set_viewport_size({"width": 375, "height": 800})
    assert sideways_overflow(page) <= 0
    page.set_viewport_size(wide)
