"""The one HTTP client: polite, patient, and suspicious of what a portal tells it to fetch.

The address that the user typed is trusted, and it alone receives the token. Any other address
came from the portal, and a public portal may not point at a private network.
"""

import io
import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import IO, Any, Self

import httpx2
import stamina

from statloom.errors import BadOption, TooLarge, Unavailable
from statloom.formats.tables.content import MOST_BYTES
from statloom.portals import addresses, hops
from statloom.portals.addresses import without_secrets
from statloom.portals.pace import Pace
from statloom.portals.replies import Refused, Reply, is_passing
from statloom.progress import Progress, silent

ATTEMPTS = 5
MAX_REDIRECTS = 10
MAX_REPLY_BYTES = 512 * 1024**2
PEEK_BYTES = 65_536

# Retries are reported through progress, not the log.
logging.getLogger("stamina").addHandler(logging.NullHandler())


class _Passing(Exception):
    """A failure that another attempt may not meet."""

    def __init__(self, final: Unavailable) -> None:
        self.final = final


@dataclass
class _Sink:
    """Where a body goes, and the validator under which a broken one can be continued."""

    file: IO[bytes]
    limit: int
    validator: str | None = None
    remember: Callable[[str | None], None] = lambda validator: None
    stops_at_limit: bool = False


class Client:
    """A session with one portal."""

    def __init__(
        self,
        url: str,
        *,
        token: str | None = None,
        token_header: str = "Authorization",
        progress: Progress = silent,
        transport: httpx2.BaseTransport | None = None,
    ) -> None:
        if token and not (token.isascii() and token.isprintable()):
            raise BadOption("--token holds characters that a token cannot. Paste it again.")
        self.progress = progress
        self.token_header = token_header
        self._token = token.strip() if token else None
        self._home = hops.parsed(url)
        known = addresses.resolve(self._home.host)
        self._home_is_private = bool(known) and not any(map(addresses.is_public, known))
        self._home_is_mixed = not all(map(addresses.is_public, known))
        self.pace = Pace()
        self._http = httpx2.Client(
            headers={"User-Agent": "Statloom"},
            timeout=httpx2.Timeout(180, connect=20),
            transport=transport,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._http.close()

    def get(
        self,
        url: str,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        patient: Callable[[Reply], bool] = is_passing,
    ) -> Reply:
        sink = _Sink(io.BytesIO(), MAX_REPLY_BYTES)
        return self._fetch("GET", hops.parsed(url, params), headers, {}, sink, patient)

    def peek(
        self,
        url: str,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> bytes:
        """The start of an answer, or nothing if the server has none."""
        sink = _Sink(io.BytesIO(), PEEK_BYTES, stops_at_limit=True)
        try:
            asked = hops.parsed(url, params)
            return self._fetch(
                "GET", asked, headers, {}, sink, lambda r: r.status in (429, 503)
            ).content
        except Refused:
            return b""

    def post(
        self,
        url: str,
        *,
        data: Mapping[str, Any] | None = None,
        json: object = None,
        headers: Mapping[str, str] | None = None,
        patient: Callable[[Reply], bool] = is_passing,
    ) -> Reply:
        """Ask a question by POST. It is repeated on failure, so it must change nothing."""
        sink = _Sink(io.BytesIO(), MAX_REPLY_BYTES)
        return self._fetch(
            "POST", hops.parsed(url), headers, {"data": data, "json": json}, sink, patient
        )

    def download(
        self,
        url: str,
        path: Path,
        params: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> Reply:
        """Save a body at `path`, which exists only once it is whole.

        What has arrived is kept beside it, and a later call continues from there if the server
        vouches that the file has not changed. A 304 reply saves nothing.
        """
        path.parent.mkdir(parents=True, exist_ok=True)
        partial, stamp = (path.with_name(f".{path.name}.{end}") for end in ("partial", "validator"))

        def remember(validator: str | None) -> None:
            stamp.write_text(validator or "", encoding="utf-8")

        known = stamp.read_text(encoding="utf-8") if stamp.exists() else None
        with partial.open("a+b") as file:
            sink = _Sink(file, MOST_BYTES, known, remember)
            reply = self._fetch("GET", hops.parsed(url, params), headers, {}, sink)
        if reply.status != 304:
            partial.replace(path)
        partial.unlink(missing_ok=True)
        stamp.unlink(missing_ok=True)
        return reply

    def _fetch(
        self,
        method: str,
        url: httpx2.URL,
        headers: Mapping[str, str] | None,
        body: Mapping[str, Any],
        sink: _Sink,
        patient: Callable[[Reply], bool] = is_passing,
    ) -> Reply:
        @stamina.retry(on=_Passing, attempts=ATTEMPTS, timeout=None, wait_initial=0.25, wait_max=8)
        def attempt() -> Reply:
            self.pace.take_turn(self.progress)
            try:
                return self._follow(method, url, dict(headers or {}), body, sink)
            except Refused as refusal:
                if refusal.reply.status == 416 and sink.validator:
                    sink.validator = None
                elif not patient(refusal.reply):
                    raise
                self.pace.hold_off(_retry_after(refusal.reply))
                raise _Passing(refusal) from None
            except (httpx2.TransportError, httpx2.DecodingError) as error:
                broken = Unavailable(
                    f"No whole answer came from {without_secrets(str(url))} "
                    f"({str(error) or type(error).__name__}). Check the address and your "
                    "connection, then run the same command again."
                )
                raise _Passing(broken) from None
            finally:
                self.pace.finished()

        try:
            return attempt()
        except _Passing as failure:
            raise failure.final from None

    def _follow(
        self,
        method: str,
        url: httpx2.URL,
        headers: dict[str, str],
        body: Mapping[str, Any],
        sink: _Sink,
    ) -> Reply:
        if sink.validator and (have := sink.file.seek(0, io.SEEK_END)):
            ranged = {"Range": f"bytes={have}-", "If-Range": sink.validator}
            headers |= ranged | {"Accept-Encoding": "identity"}
        public_only = not self._home_is_private
        for _ in range(MAX_REDIRECTS + 1):
            at_home = self._is_home(url)
            if not at_home:
                public_only = hops.check_link(url, public_only)
            secret = {self.token_header: self._token} if self._token and at_home else {}
            watched = public_only and not (at_home and self._home_is_mixed)
            if at_home and self._home.userinfo:
                url = url.copy_with(userinfo=self._home.userinfo)
            with self._http.stream(
                method,
                url,
                headers=headers | secret,
                extensions={"trace": hops.peer_check(url)} if watched else {},
                **body,
            ) as response:
                if not response.has_redirect_location:
                    return self._receive(response, sink)
                url = hops.parsed(response.headers["Location"], base=url)
                if response.status_code == 303:
                    method, body = "GET", {}
        raise Unavailable(f"{without_secrets(str(url))} redirects without end. Check the address.")

    def _is_home(self, url: httpx2.URL) -> bool:
        home = self._home
        upgraded = url.scheme == "https" and url.port is None and home.port is None
        same = (url.scheme, url.port) == (home.scheme, home.port)
        return url.host == home.host and (same or upgraded)

    def _receive(self, response: httpx2.Response, sink: _Sink) -> Reply:
        status, url = response.status_code, without_secrets(str(response.url))
        if status >= 400:
            start = next(response.iter_bytes(65_536), b"")
            raise Refused(Reply(status, response.headers, start, url), hide=self._token)
        size = sink.file.seek(0, io.SEEK_END)
        span = response.headers.get("Content-Range", "") if status == 206 else ""
        if not span.startswith(f"bytes {size}-"):
            size = sink.file.seek(0)
            sink.file.truncate()
            sink.validator = _validator(response.headers)
            sink.remember(sink.validator)
        declared = response.headers.get("Content-Length", "")
        packed = "Content-Encoding" in response.headers
        total = size + int(declared) if declared.isdecimal() and not packed else None
        in_memory = sink.file if isinstance(sink.file, io.BytesIO) else None
        for chunk in response.iter_bytes():
            size += len(chunk)
            if sink.stops_at_limit and size > sink.limit:
                sink.file.write(chunk)
                break
            if max(size, total or 0) > sink.limit and not sink.stops_at_limit:
                sink.file.truncate(0)
                raise TooLarge(f"{url} sends over {sink.limit:,} bytes. Ask for a smaller part.")
            sink.file.write(chunk)
            if in_memory is None:
                self.progress(f"Downloading from {response.url.host}", size, total)
        if (whole := span.rpartition("/")[2]).isdecimal() and size != int(whole):
            raise httpx2.ReadError(f"{size:,} of {int(whole):,} bytes arrived")
        return Reply(status, response.headers, in_memory.getvalue() if in_memory else b"", url)


def _validator(headers: httpx2.Headers) -> str | None:
    """What can vouch for a range of bytes: never a weak tag, nor a re-encoded body."""
    tag = headers.get("ETag", "W/")
    found = headers.get("Last-Modified") if tag.startswith("W/") else tag
    return found if found and found.isascii() and "Content-Encoding" not in headers else None


def _retry_after(reply: Reply) -> float:
    asked = reply.headers.get("Retry-After", "").strip()
    if asked.isdecimal():
        return float(asked[:12])
    try:
        return (parsedate_to_datetime(asked) - datetime.now(UTC)).total_seconds()
    except ValueError, TypeError:
        return 0
