"""What the workspace says about each cube without opening its observations."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from statloom.cubes.cube import Cube, Metadata

if TYPE_CHECKING:
    from statloom.cubes.survey import Survey

MEMBERS_KEPT = 50
COLUMNS_KEPT = 200


@dataclass(frozen=True)
class Origin:
    """Where a cube came from and how it was read, so that it can be read again."""

    kind: str
    location: str
    # Which of the source's cubes this is, where it holds several.
    key: str = ""
    # A hash of the source's bytes, or the portal's own mark of an edition.
    fingerprint: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class CubeRecord:
    id: str
    metadata: Metadata
    dimensions: tuple[str, ...]
    content_hash: str
    n_observations: int
    # For each text column: how many members it has, and the first of them with their labels.
    n_members: Mapping[str, int]
    members: Mapping[str, list[str]]
    member_labels: Mapping[str, Mapping[str, str]]
    first_period: str | None
    last_period: str | None
    period_kinds: tuple[str, ...]
    understood: Mapping[str, str]
    notes: tuple[str, ...]
    source_columns: tuple[str, ...]
    origin: Origin
    added: str

    @property
    def title(self) -> str:
        """The title, or the id where none is known."""
        return self.metadata.title or self.id

    @property
    def n_areas(self) -> int:
        return self.n_members["area"]

    @property
    def n_periods(self) -> int:
        return self.n_members["period"]

    @property
    def period_range(self) -> str | None:
        if self.first_period == self.last_period:
            return self.first_period
        return f"{self.first_period} to {self.last_period}"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> CubeRecord:
        fields = {name: stored[name] for name in cls.__dataclass_fields__}
        fields |= {name: tuple(each) for name, each in fields.items() if isinstance(each, list)}
        fields |= {"metadata": Metadata(**stored["metadata"]), "origin": Origin(**stored["origin"])}
        return cls(**fields)

    @classmethod
    def of(cls, cube: Cube, found: Survey, origin: Origin) -> CubeRecord:
        periods = sorted(cube.periods[label] for label in found.members["period"])
        members = {name: sorted(counts)[:MEMBERS_KEPT] for name, counts in found.members.items()}
        members["period"] = [period.label for period in periods[-MEMBERS_KEPT:]]
        return cls(
            id=cube.id,
            metadata=cube.metadata,
            dimensions=cube.dimensions,
            content_hash=found.content_hash,
            n_observations=found.n_observations,
            n_members={name: len(counts) for name, counts in found.members.items()},
            members=members,
            member_labels={
                name: {code: names[code] for code in members.get(name, ()) if code in names}
                for name, names in cube.labels.items()
            },
            first_period=periods[0].label if periods else None,
            last_period=max(periods, key=lambda period: period.end).label if periods else None,
            period_kinds=tuple(sorted({period.kind for period in periods})),
            understood=dict(cube.understood),
            notes=cube.notes,
            source_columns=cube.source_columns[:COLUMNS_KEPT],
            origin=origin,
            added=datetime.now(UTC).isoformat(timespec="seconds"),
        )
