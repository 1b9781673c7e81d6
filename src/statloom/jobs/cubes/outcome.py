"""What `add` and `correct` did, and what they understood."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from statloom.errors import listing
from statloom.formats.source import Skipped
from statloom.jobs.cubes.keeping import Kept
from statloom.jobs.cubes.wording import brief, counted, understood_lines
from statloom.jobs.result import Result
from statloom.workspace.records import CubeRecord

if TYPE_CHECKING:
    import polars as pl

_SKIPS_SHOWN = 20


@dataclass(frozen=True, repr=False)
class AddResult(Result):
    kept: tuple[Kept, ...]
    skipped: tuple[Skipped, ...] = ()

    @property
    def cubes(self) -> list[CubeRecord]:
        return [each.record for each in self.kept]

    def summary(self) -> str:
        skipped = f" Skipped {len(self.skipped):,}." if self.skipped else ""
        if len(self.kept) == 1:
            record, status = self.kept[0].record, self.kept[0].status
            size = counted(record.n_observations, "observation")
            opening = f"{status.capitalize()} {record.id}: {size}."
            if status == "unchanged":
                opening = f"{record.id} is already in the workspace, with {size}."
            return "\n".join([opening + skipped, *understood_lines(record)])
        statuses = Counter(each.status for each in self.kept)
        parts = ", ".join(f"{number:,} {status}" for status, number in statuses.items())
        size = counted(sum(record.n_observations for record in self.cubes), "observation")
        return (
            f"{counted(len(self.kept), 'cube')} ({parts or 'none added'}) with {size}.{skipped} "
            "`statloom show CUBE` tells what was understood."
        )

    def remarks(self) -> Sequence[str]:
        ids_by_note: dict[str, list[str]] = defaultdict(list)
        for each in self.kept:
            for note in each.record.notes if each.status != "unchanged" else ():
                ids_by_note[note].append(each.record.id)
        clashes = [
            f"A different cube is already called {each.clashed_with}, so "
            f"{each.record.origin.location} is {each.record.id}."
            for each in self.kept
            if each.clashed_with
        ]
        notes = [f"{listing(ids, 3)}: {note}" for note, ids in ids_by_note.items()]
        skipped = [f"Skipped {each.path}: {each.reason}" for each in self.skipped[:_SKIPS_SHOWN]]
        if more := len(self.skipped[_SKIPS_SHOWN:]):
            skipped.append(f"Skipped {more:,} more; --json lists them all.")
        return [*notes, *clashes, *skipped]

    def overview(self) -> pl.DataFrame | None:
        import polars as pl

        rows = [
            {
                "cube": each.record.id,
                "status": each.status,
                "observations": each.record.n_observations,
                "areas": each.record.n_areas,
                "periods": each.record.period_range or "none",
                "measures": listing(each.record.members["measure"], 2)
                if each.record.n_members["measure"] < 4
                else f"{each.record.n_members['measure']:,} measures",
                "dimensions": listing(each.record.dimensions, 3),
            }
            for each in self.kept
        ]
        return pl.DataFrame(rows) if len(rows) > 1 else None

    def to_dict(self) -> dict[str, Any]:
        cubes = [
            brief(each.record)
            | {"status": each.status, "understood": each.record.understood}
            | {"notes": each.record.notes}
            for each in self.kept
        ]
        return {"cubes": cubes, "skipped": [asdict(each) for each in self.skipped]}
