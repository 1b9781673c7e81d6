"""Assemble the web app, and listen."""

import os
import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import urlencode

import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from statloom.errors import BadOption, StatloomError, Unavailable
from statloom.web import api, assets
from statloom.web.failures import failure_response
from statloom.web.guard import Guard, is_loopback
from statloom.web.pages import catalogues, data, forecast, jobs, results, start, study, tables
from statloom.web.site import Site
from statloom.workspace.store import Workspace

SHORTEST_TOKEN = 16
SECONDS_TO_STOP = 2


def create_app(workspace: Path | None, token: str | None, upload_limit_mb: int) -> FastAPI:
    app = FastAPI(
        title="Statloom",
        version=version("statloom"),
        # FastAPI's own description pages load scripts from the network.
        openapi_url=None,
    )
    app.state.site = Site(Workspace.open(workspace, create=True), upload_limit_mb)
    app.include_router(api.router)
    for part in (assets, start, data, study, tables, forecast, catalogues, jobs, results):
        app.include_router(part.router, include_in_schema=False)
    for kind in (StatloomError, HTTPException, RequestValidationError, OSError, Exception):
        app.add_exception_handler(kind, failure_response)
    app.add_middleware(Guard, token=token, most_bytes=upload_limit_mb * 10**6)
    return app


class _Server(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        super().__init__(uvicorn.Config(app, log_level="warning", ws="none"))
        self.site: Site = app.state.site

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self.site.warm_up()
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Jobs stop first, which answers the requests that are waiting for them.
        self.site.runner.close()
        # Nothing can stop a request's thread, and none leaves anything half-written.
        deadline = threading.Timer(SECONDS_TO_STOP, os._exit, [0])
        deadline.daemon = True
        deadline.start()
        await super().shutdown(sockets)


def required_token(host: str, token: str | None) -> str | None:
    """Beyond this computer there is always a token: the user's own, or a new one."""
    if token and len(token) < SHORTEST_TOKEN:
        raise BadOption(f"--token is too easy to guess. Give {SHORTEST_TOKEN} characters or more.")
    return token or (None if is_loopback(host) else secrets.token_urlsafe(24))


def run_server(
    workspace: Path | None,
    host: str,
    port: int,
    token: str | None,
    upload_limit_mb: int,
    announce: Callable[[str], None],
) -> None:
    """Serve until interrupted, which may end the process.

    `announce` is given the address once it takes connections.
    """
    token = required_token(host, token)
    is_ipv6 = ":" in host
    try:
        family = socket.AF_INET6 if is_ipv6 else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise Unavailable(
            f"Cannot listen on {host}, port {port}: {cause}. Choose another --port or --host."
        ) from None
    with listener:
        # Without this, each reply on a kept connection waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        app = create_app(workspace, token, upload_limit_mb)
        name = socket.gethostname() if host in ("0.0.0.0", "::", "") else host
        name = f"[{name}]" if ":" in name else name
        query = f"?{urlencode({'token': token})}" if token else ""
        announce(f"http://{name}:{listener.getsockname()[1]}/{query}")
        with suppress(KeyboardInterrupt):
            _Server(app).run([listener])
