"""What every protocol offers: a list of datasets, what each covers, and its cubes."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar

from statloom.errors import NotFound, choices_hint
from statloom.formats.source import ReadOptions, Skipped

if TYPE_CHECKING:
    from statloom.cubes.cube import Cube, Metadata
    from statloom.cubes.period import Period
    from statloom.portals.directory import Location
    from statloom.portals.http import Client
    from statloom.portals.spool import Spool


@dataclass(frozen=True)
class Dataset:
    """One entry in a portal's list."""

    id: str
    # What follows the portal's name in the ids of its cubes.
    name: str
    metadata: Metadata
    modified: str | None = None
    record: Any = field(default=None, repr=False, compare=False)

    def mentions(self, query: str | None) -> bool:
        text = f"{self.id} {self.metadata.title} {self.metadata.description or ''}".casefold()
        return all(word in text for word in (query or "").casefold().split())


@dataclass(frozen=True)
class Coverage:
    """A dataset's areas and periods, known without its observations. None means unknown."""

    areas: Sequence[str] | None = None
    periods: Sequence[Period] | None = None


@dataclass(frozen=True)
class Order:
    """How one dataset is to be fetched."""

    reading: ReadOptions
    spool: Spool
    # For each dimension to narrow, its members joined by "+".
    where: Mapping[str, str] = field(default_factory=dict)


class Missed(Skipped):
    """A part of a dataset that could not be had this time, and is worth asking for again."""


class Portal(ABC):
    token_header: ClassVar[str] = "Authorization"
    # Whether `coverage` can tell anything, and whether `Order.where` can be honoured.
    tells_coverage: ClassVar[bool] = False
    selects: ClassVar[bool] = False

    def __init__(self, client: Client, location: Location) -> None:
        self.client = client
        self.location = location
        self.url = location.url

    @abstractmethod
    def answers(self) -> bool:
        """Whether the address speaks this protocol, found with one small request."""

    @abstractmethod
    def datasets(self, query: str | None = None) -> Iterator[Dataset]:
        """The datasets that mention every word of the query, fetched as they are wanted."""

    @abstractmethod
    def dataset(self, id: str) -> Dataset: ...

    @abstractmethod
    def fetch(self, dataset: Dataset, order: Order) -> Iterable[Cube | Skipped]:
        """The dataset's cubes, each with its key as its id. Raises if any part is missing."""

    def coverage(self, dataset: Dataset) -> Coverage:
        return Coverage()

    def version(self, dataset: Dataset, order: Order, known: str | None) -> str | None:
        """A text that changes whenever the data do, or None if the portal offers none."""
        return dataset.modified

    def search(self, query: str | None, limit: int) -> list[Dataset]:
        return list(islice(self.datasets(query), limit))


def chosen_members(
    where: Mapping[str, str], dimensions: Mapping[str, Mapping[str, str]]
) -> dict[str, list[str]]:
    """The codes that `--where` names, given each dimension's labels by code.

    >>> chosen_members({"GEO": "at+Belgium"}, {"geo": {"AT": "Austria", "BE": "Belgium"}})
    {'geo': ['AT', 'BE']}
    """
    names = {name.casefold(): name for name in dimensions}
    chosen = {}
    for typed, members in where.items():
        if (name := names.get(typed.casefold())) is None:
            raise NotFound(f"There is no dimension {typed!r}. {choices_hint(typed, dimensions)}")
        labels = dimensions[name]
        codes = {label.casefold(): code for code, label in labels.items()}
        codes |= {code.casefold(): code for code in labels}
        wanted = [members] if members.casefold() in codes else members.split("+")
        for member in wanted:
            if codes and member.casefold() not in codes:
                raise NotFound(f"{name} has no member {member!r}. {choices_hint(member, labels)}")
        chosen[name] = list(dict.fromkeys(codes.get(each.casefold(), each) for each in wanted))
    return chosen
