"""What a portal answered, and the ways in which an answer is no answer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from statloom.errors import Unavailable
from statloom.formats.documents import parse_json

_WEB_PAGE = re.compile(
    rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*"
    rb"<(!doctype\s+html|html|head|body|h1|title|script|meta|div)\b",
    re.IGNORECASE,
)
_ADVICE = {
    401: "It needs a valid --token.",
    403: "It may need a --token, or allow only smaller requests.",
    404: "Check the address, or find the dataset with `statloom portal search`.",
    413: "Ask for a part with --where.",
    429: "Run the same command later: it carries on from here.",
}


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    content: bytes
    # Where the answer came from after redirects, without secrets.
    url: str

    @property
    def has_known_length(self) -> bool:
        """Whether a dropped connection would have been noticed."""
        marks = ("Content-Length", "Transfer-Encoding", "Content-Encoding")
        return any(mark in self.headers for mark in marks)

    @property
    def has_timed_out(self) -> bool:
        """Whether Virtuoso says that it stopped early, whatever the status."""
        return "X-SPARQL-Anytime" in self.headers or "S1TAT" in self.headers.get("X-SQL-State", "")

    @property
    def is_capped(self) -> bool:
        """Whether Virtuoso says that it sent as many rows as it ever will."""
        return "X-SPARQL-MaxRows" in self.headers

    def json(self) -> Any:
        refuse_web_page(self.content, self.url)
        return parse_json(self.content, f"The answer from {self.url}")


class Refused(Unavailable):
    """The server answered with an error status."""

    def __init__(self, reply: Reply, hide: str | None = None) -> None:
        self.reply = reply
        said = gist(reply.content.replace(hide.encode(), b"...") if hide else reply.content)
        advice = _ADVICE.get(reply.status, "Try again later, or ask the portal's keepers.")
        quoted = f" ({said})" if said else ""
        super().__init__(f"{reply.url[:300]} answered with status {reply.status}{quoted}. {advice}")


class Incomplete(Unavailable):
    """The server sent part of a dataset as though it were the whole."""

    code = "incomplete"


class Miscounted(Incomplete):
    """The parts do not add up to the server's own count, so none of them can be trusted."""


def is_passing(reply: Reply) -> bool:
    """Whether an error is of a kind that another attempt may not meet."""
    return reply.status in (408, 425, 429, 500, 502, 503, 504)


def check_count(received: int, promised: int, what: str) -> None:
    if received != promised:
        raise Miscounted(
            f"The portal counts {promised:,} {what}, but sent {received:,}, so none were kept. "
            "They may have changed meanwhile: run the same command again."
        )


def is_web_page(start: bytes) -> bool:
    return bool(_WEB_PAGE.match(start[:4096]))


def refuse_web_page(start: bytes, url: str) -> None:
    if is_web_page(start):
        raise Unavailable(
            f"{url} answered with a web page ({gist(start)}), not with data. Paste the link "
            "behind its download or API button, or find the dataset with `statloom portal "
            "search`. If this is that link, try again later."
        )


def gist(content: bytes) -> str:
    """The first words of a body, without markup or control characters.

    >>> gist(b"<html><style>p {}</style><h1>Too  busy</h1></html>")
    'Too busy'
    """
    text = content[:4096].decode(errors="replace")
    text = re.sub(r"(?is)<(style|script)\b.*?(</\1>|$)|<[^>]*>?", " ", text)
    return "".join(filter(str.isprintable, " ".join(text.split())))[:200]
