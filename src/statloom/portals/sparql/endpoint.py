"""Get every row of a SELECT from a server that may cut its answer short without saying so.

Each answer is checked against the server's own count. A question that is too large is split, by
the values of a variable or else by a hash, since Virtuoso cannot page sorted results past 10,000.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import polars as pl
import pyoxigraph as ox

from statloom.errors import Unavailable, Unreadable
from statloom.formats.documents import malformed
from statloom.portals.http import Client
from statloom.portals.replies import (
    Incomplete,
    Refused,
    Reply,
    gist,
    is_passing,
    is_web_page,
    refuse_web_page,
)
from statloom.portals.spool import Spool

PAGE = 50_000
SMALLEST_PAGE = 20
# How many IRIs a query may list. Servers commonly refuse an address of over 8 KB.
MOST_VALUES = {"POST": 200, "GET": 40}
_NO_POST = (400, 403, 404, 405, 411, 415, 501)
_TOO_MUCH = re.compile(rb"(?i)too large|time ?out|timed out|exceeds|S1T")
_USABLE_IRI = re.compile(r'(https?|urn):[^\x00-\x20<>"{}|^`\\]+')


class _CutShort(Incomplete):
    def __init__(self, received: int = 0) -> None:
        super().__init__(
            "The SPARQL endpoint cuts its answers short, even small ones, so nothing was kept. "
            "Run the same command when it is less busy: it carries on from here."
        )
        self.received = received


def is_iri(text: str) -> bool:
    return bool(_USABLE_IRI.fullmatch(text))


def iri(text: str) -> str:
    """An IRI as a query term. One that could end the term early never enters a query."""
    if not is_iri(text):
        raise Unreadable(f"{text[:200]!r} is not a valid IRI, so it cannot be asked for.")
    return f"<{text}>"


@dataclass(frozen=True)
class Question:
    """A SELECT whose rows are told apart by its `keys`."""

    pattern: str
    keys: tuple[str, ...]
    # Patterns that add columns but no rows, and each further column's expression.
    optional: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    # Properties of the first key, by whose values the question can be split.
    splits: tuple[str, ...] = ()
    hashed: int = 0

    def narrowed(self, before: str = "", after: str = "") -> Question:
        return replace(self, pattern=f"{before} {self.pattern} {after}")


class Endpoint:
    def __init__(self, client: Client, url: str) -> None:
        self.client = client
        self.url = url
        self.page = PAGE
        # The named graphs to ask, where the default graph does not include them.
        self.graphs: list[str] = []
        self._answers = 0
        self._method: str | None = None

    @property
    def most_values(self) -> int:
        return MOST_VALUES[self._method or "GET"]

    def select(
        self, question: Question, spool: Spool | None = None, stage: str = ""
    ) -> pl.DataFrame:
        total = self.count(question)
        frames = [
            pl.DataFrame(schema=dict.fromkeys([*question.keys, *question.columns], pl.String))
        ]
        for frame in self._parts(question, total, spool and spool.within(total)):
            frames.append(self._with_own_blanks(frame))
            if stage:
                self.client.progress(stage, min(total, sum(map(len, frames))), total)
        return pl.concat(frames)

    def _with_own_blanks(self, frame: pl.DataFrame) -> pl.DataFrame:
        """A blank node's name holds within one answer only, and may return in the next."""
        self._answers += 1
        return frame.with_columns(
            column.str.replace("^_:", f"_:a{self._answers}-")
            for column in frame
            if column.str.starts_with("_:").any()
        )

    def count(self, question: Question) -> int:
        keys = " ".join(f"?{key}" for key in question.keys)
        rows = f"SELECT DISTINCT {keys} WHERE {{ {question.pattern} }}"
        query = f"SELECT (COUNT(*) AS ?n) WHERE {{ {rows} }}"
        return sum(_numbers(self._frame(self._ask(query), ["n"])["n"]))

    def _parts(self, question: Question, count: int, spool: Spool | None) -> Iterator[pl.DataFrame]:
        if count == 0:
            return
        names = [*question.keys, *question.columns]
        if count <= self.page or (spool and spool.has(question)):
            fetch = partial(self._whole, question, count)
            try:
                yield self._frame(spool.kept(question, fetch) if spool else fetch(), names)
                return
            except _CutShort as cut:
                if count <= SMALLEST_PAGE or cut.received > count:
                    raise
                # Just under the server's cap, a full page cannot be mistaken for a cut one.
                capped = count // 20 < cut.received < count
                self.page = max(SMALLEST_PAGE, cut.received - 1 if capped else count // 2)
        for part, size in self._split(question, count):
            yield from self._parts(part, size, spool)

    def _whole(self, question: Question, count: int) -> bytes:
        shown = [f"?{key}" for key in question.keys]
        shown += [f"({expression} AS ?{name})" for name, expression in question.columns.items()]
        content = self._ask(
            f"SELECT DISTINCT {' '.join(shown)} WHERE {{ {question.pattern} {question.optional} }}"
        )
        frame = self._frame(content, [*question.keys, *question.columns])
        # Two literals can differ in type alone, which CSV does not show.
        received = frame.select(question.keys).n_unique() if question.optional else frame.height
        if received != count:
            raise _CutShort(received)
        return content

    def _split(self, question: Question, count: int) -> Iterator[tuple[Question, int]]:
        subject = f"?{question.keys[0]}"
        for number, predicate in enumerate(question.splits):
            rest = replace(question, splits=question.splits[number + 1 :])
            link = f"{subject} {iri(predicate)} ?by{len(rest.splits)} ."
            sizes = self._sizes(rest.narrowed(after=link), f"?by{len(rest.splits)}")
            if len(sizes) > 1 and sum(sizes.values()) == count and all(map(is_iri, sizes)):
                for members in self._packed(sizes):
                    values = f"VALUES ?by{len(rest.splits)} {{ {' '.join(map(iri, members))} }}"
                    # A part of several members may need splitting by the same property again.
                    again = question if len(members) > 1 and len(members) < len(sizes) else rest
                    part = replace(rest.narrowed(before=f"{values} {link}"), splits=again.splits)
                    yield part, sum(sizes[member] for member in members)
                return
        depth = question.hashed + 2
        prefix = f"SUBSTR(MD5(STR({subject})), 1, {depth})"
        sizes = self._sizes(question, prefix) if depth <= 8 else {}
        if sum(sizes.values()) != count or not all(re.fullmatch(r"[0-9a-f]+", h) for h in sizes):
            raise _CutShort
        for members in self._packed(sizes):
            listed = ", ".join(f'"{member}"' for member in members)
            part = question.narrowed(after=f"FILTER({prefix} IN ({listed}))")
            yield replace(part, splits=(), hashed=depth), sum(sizes[each] for each in members)

    def _sizes(self, question: Question, expression: str) -> dict[str, int]:
        """How many rows each value of an expression has."""
        keys = " ".join(f"?{key}" for key in question.keys)
        rows = f"SELECT DISTINCT {keys} ({expression} AS ?part) WHERE {{ {question.pattern} }}"
        query = f"SELECT ?part (COUNT(*) AS ?n) WHERE {{ {rows} }} GROUP BY ?part"
        try:
            frame = self._frame(self._ask(query), ["part", "n"]).drop_nulls().sort("part")
        except _CutShort:
            return {}
        return dict(zip(frame["part"], _numbers(frame["n"]), strict=True))

    def _packed(self, sizes: Mapping[str, int]) -> Iterator[Sequence[str]]:
        """Runs of members that fit a page, whose size may shrink between one run and the next."""
        run: list[str] = []
        rows = 0
        for member, size in sizes.items():
            if run and (rows + size > self.page or len(run) >= self.most_values):
                yield run
                run, rows = [], 0
            run.append(member)
            rows += size
        yield run

    def _send(self, query: str) -> Reply:
        """By POST, which has room for long queries, unless the first shows that only GET works."""
        accept = {"Accept": "text/csv, application/sparql-results+json;q=0.5"}
        form = {"query": query} | ({"default-graph-uri": self.graphs} if self.graphs else {})
        if self._method != "GET":
            try:
                reply = self.client.post(self.url, data=form, headers=accept, patient=_is_passing)
                if self._method or not is_web_page(reply.content):
                    self._method = "POST"
                    return reply
            except Refused as refusal:
                if self._method or refusal.reply.status not in _NO_POST:
                    raise
        reply = self.client.get(self.url, form, accept, _is_passing)
        self._method = "GET"
        return reply

    def _ask(self, query: str) -> bytes:
        try:
            reply = self._send(query)
        except Refused as refusal:
            if _is_too_much(refusal.reply):
                raise _CutShort from None
            raise
        refuse_web_page(reply.content, reply.url)
        if reply.has_timed_out or reply.status == 206:
            raise _CutShort
        content = _as_csv(reply)
        if reply.is_capped or not (reply.has_known_length or content.endswith(b"\n")):
            raise _CutShort(content.count(b"\n") - 1)
        return content

    def _frame(self, content: bytes, names: Sequence[str]) -> pl.DataFrame:
        try:
            return (
                pl.read_csv(content, infer_schema=False, encoding="utf8-lossy")
                .select(names)
                .with_columns(pl.all().replace("", None))
            )
        except pl.exceptions.PolarsError:
            raise Unavailable(
                f"The SPARQL endpoint sent something other than the table asked for "
                f"({gist(content)}). Check the address, or try again later."
            ) from None


def _as_csv(reply: Reply) -> bytes:
    start = reply.content.lstrip()[:1]
    if start not in (b"{", b"<"):
        return reply.content
    syntax = ox.QueryResultsFormat.JSON if start == b"{" else ox.QueryResultsFormat.XML
    with malformed(f"The answer from {reply.url}", "SPARQL results"):
        results = ox.parse_query_results(reply.content, syntax)
        return results.serialize(format=ox.QueryResultsFormat.CSV) or b""


def _is_too_much(reply: Reply) -> bool:
    is_said = reply.has_timed_out or bool(_TOO_MUCH.search(reply.content[:300]))
    return is_said or reply.status in (413, 504)


def _is_passing(reply: Reply) -> bool:
    return is_passing(reply) and not _is_too_much(reply)


def _numbers(texts: pl.Series) -> list[int]:
    numbers = texts.cast(pl.Float64, strict=False).cast(pl.Int64, strict=False)
    if numbers.null_count() or (numbers < 0).any():
        raise Unavailable("The SPARQL endpoint cannot count, so no answer of its can be checked.")
    return numbers.to_list()
