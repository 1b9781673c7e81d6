"""Take from a portal the datasets that the user named, or those that could predict a response."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING

from statloom.combine.criteria import could_match
from statloom.combine.library import Library
from statloom.combine.response import Response, choose_response
from statloom.cubes.cube import Cube
from statloom.cubes.names import slug
from statloom.errors import BadOption, Cancelled, NotFound, StatloomError, TooLarge, Unavailable
from statloom.formats.source import ReadOptions, Skipped
from statloom.jobs.portal.fetching import Found, Request, fetch, harvests, known_version
from statloom.portals.addresses import without_secrets
from statloom.portals.connect import connect
from statloom.portals.directory import site_of
from statloom.portals.pace import RateLimited
from statloom.portals.portal import Coverage, Dataset, Portal
from statloom.portals.spool import Spool
from statloom.workspace.store import Workspace

if TYPE_CHECKING:
    from statloom.jobs.cubes.add import AddOptions

MOST_DATASETS = 500
# After this many datasets in a row cannot be reached, the portal is taken to be down.
MOST_FAILURES = 5


def harvest(
    address: str, options: AddOptions, workspace: Workspace, reading: ReadOptions
) -> Iterator[Found]:
    """Each cube as soon as it is whole. The caller stores it before asking for the next."""
    if options.level and not options.for_:
        raise BadOption("--level describes the cube named by --for. Give both, or neither.")
    named = (each for each in options.sources if isinstance(each, str))
    if options.token and len({site for each in named if (site := site_of(each))}) > 1:
        raise BadOption("--token belongs to one portal. Add the datasets of each portal in turn.")
    with connect(
        address, protocol=options.protocol, token=options.token, progress=options.progress
    ) as portal:
        wanted = (options.dataset, options.mentioning, options.for_, options.where, options.given())
        spool = harvests(workspace).within(without_secrets(address), wanted, options.level)
        with spool.claimed(options.progress):
            yield from _Harvest(portal, options, workspace, reading, spool).run()


@dataclass
class _Harvest:
    portal: Portal
    options: AddOptions
    workspace: Workspace
    reading: ReadOptions
    spool: Spool
    judge: tuple[Library, Response] | None = None
    taken: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.given, self.where = self.options.given(), self.options.where
        self.records = self.workspace.records()
        if self.options.for_:
            # --period and --where then describe the response, not the datasets.
            self.reading, self.where = replace(self.reading, period=None), {}
            self.given.pop("period", None)

    def run(self) -> Iterator[Found]:
        options = self.options
        if options.for_:
            yield from self._find_response(options.for_)
        datasets = self._chosen()
        if options.id and len(datasets) > 1:
            raise BadOption(f"--id names one cube, but there are {len(datasets):,} datasets.")
        failures, unreached = 0, False
        for done, dataset in enumerate(datasets):
            options.progress("Harvesting datasets", done, len(datasets))
            try:
                yield from [] if dataset.id in self.taken else self._take(dataset)
                failures = 0
            except StatloomError as error:
                failures += isinstance(error, Unavailable)
                unreached |= bool(failures)
                is_fatal = isinstance(error, Cancelled | RateLimited) or len(datasets) == 1
                if is_fatal or (failures >= MOST_FAILURES and not self._is_alive()):
                    raise
                yield Skipped(self._name(dataset), str(error))
        options.progress("Harvesting datasets", len(datasets), len(datasets))
        if not unreached:
            self.spool.clear()

    def _is_alive(self) -> bool:
        try:
            return self.portal.answers()
        except Unavailable:
            return False

    def _name(self, dataset: Dataset) -> str:
        return f"{self.portal.location.name}:{dataset.name}" if dataset.name else dataset.id

    def _chosen(self) -> list[Dataset]:
        portal, options = self.portal, self.options
        ids = [*filter(None, [portal.location.dataset]), *options.dataset]
        if ids or portal.location.protocol == "file":
            return [portal.dataset(id) for id in dict.fromkeys(ids or [""])]
        is_judged_first = options.for_ and portal.tells_coverage
        most = None if is_judged_first else MOST_DATASETS + 1
        datasets = list(islice(portal.datasets(options.mentioning), most))
        url = without_secrets(portal.url)
        if len(datasets) == most:
            raise TooLarge(
                f"{url} has more than {MOST_DATASETS} such datasets. Find those you need with "
                "`statloom portal search`, then name them with --dataset or --mentioning."
            )
        if not datasets:
            words = f" that mention {options.mentioning!r}" if options.mentioning else ""
            raise NotFound(f"{url} lists no datasets{words}.")
        return datasets

    def _find_response(self, typed: str) -> Iterator[Found]:
        """The response comes from the workspace or, failing that, from the portal itself."""
        id = slug(typed)
        if id not in self.workspace:
            name = typed.removeprefix(f"{self.portal.location.name}:")
            try:
                dataset = self.portal.dataset(
                    name.removeprefix(f"{slug(self.portal.location.name)}-")
                )
                yield from self._take(dataset)
            except (NotFound, Unavailable) as error:
                raise NotFound(
                    f"--for {typed} is not in the workspace, and could not be had from the "
                    f"portal. {error}"
                ) from None
            held = self._request(dataset).held(self.workspace.records())
            id = held[0].id if len(held) == 1 else id
        library, options = Library(self.workspace), self.options
        response = choose_response(library, id, options.period, options.where, options.level)
        self.judge = library, response

    def _request(self, dataset: Dataset) -> Request:
        return Request.of(self.portal.location, dataset, self.where)

    def _objections(self, coverage: Coverage) -> str:
        reasons = could_match(*self.judge, coverage.areas, coverage.periods) if self.judge else []
        return " ".join(reason.message for reason in reasons)

    def _take(self, dataset: Dataset) -> Iterator[Found]:
        self.taken.add(dataset.id)
        request = self._request(dataset)
        held = request.held(self.records)
        if self.judge and self.portal.tells_coverage:
            verdict = self.spool.kept(
                ("verdict", dataset.id),
                lambda: self._objections(self.portal.coverage(dataset)).encode(),
            )
            if verdict:
                yield Skipped(self._name(dataset), f"Not downloaded. {verdict.decode()}")
                return
        done = ("done", asdict(request))
        known = known_version(held, self.given)
        found = None
        if not (held and self.spool.has(done)):
            found = fetch(
                self.portal, dataset, request, self.spool, self.reading, self.given, known
            )
        if found is None:
            yield from ((self.workspace.cube(each.id), each.origin) for each in held)
            return
        for each in found:
            if isinstance(each, Skipped):
                yield each
            elif objections := self.judge and self._objections(_coverage(each[0])):
                yield Skipped(each[0].id, f"Not kept. {objections}")
            else:
                cube, origin = each
                own = self.options.id and slug(f"{self.options.id} {origin.details['key']}")
                earlier = (r.id for r in held if r.origin.key == origin.key)
                yield replace(cube, id=own or next(earlier, cube.id)), origin
        if not any(isinstance(each, Skipped) for each in found):
            self.spool.kept(done, bytes)


def _coverage(cube: Cube) -> Coverage:
    areas = cube.observations.select("area").drop_nulls().unique().collect()["area"]
    return Coverage(areas.to_list(), list(cube.periods.values()))
