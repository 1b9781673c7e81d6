"""Say which cubes can be combined with a response, and why the others cannot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from statloom.jobs.job import job
from statloom.jobs.options import option
from statloom.jobs.response_options import ResponseOptions
from statloom.jobs.result import Result
from statloom.report import wording

if TYPE_CHECKING:
    import polars as pl

    from statloom.combine.response import Response
    from statloom.combine.selection import Choice
    from statloom.combine.verdicts import Verdict

# Up to this much, reading the values takes about a second, so `match` does.
MOST_CELLS_READ = 4_000_000
MOST_CUBES_READ = 60


@dataclass(frozen=True)
class MatchOptions(ResponseOptions):
    quick: bool = option(False, help="Judge from summaries alone, without reading the values.")


@dataclass(frozen=True, repr=False)
class MatchResult(Result):
    response: Response
    verdicts: Sequence[Verdict]
    values_checked: bool
    notes: Sequence[str]

    def summary(self) -> str:
        used = [verdict for verdict in self.verdicts if verdict.compatible]
        features = wording.count(sum(verdict.n_features for verdict in used), "feature")
        return (
            f"{len(used)} of {wording.count(len(self.verdicts), 'cube')} can help to predict "
            f"{describe_response(self.response)}. They give "
            f"{'' if self.values_checked else 'up to '}{features}."
        )

    def remarks(self) -> Sequence[str]:
        return [*self.response.notes, *self.notes]

    def overview(self) -> pl.DataFrame:
        import polars as pl

        ordered = sorted(self.verdicts, key=lambda verdict: not verdict.compatible)
        return pl.DataFrame(
            {
                "Cube": [verdict.id for verdict in ordered],
                "Verdict": [verdict_word(verdict) for verdict in ordered],
                "Features": [verdict.n_features for verdict in ordered],
                "Why": [verdict.explanation for verdict in ordered],
            }
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "response": response_facts(self.response),
            "values_checked": self.values_checked,
            "cubes": [verdict.to_dict() for verdict in self.verdicts],
        }


@job(MatchOptions)
def match(options: MatchOptions) -> MatchResult:
    """Say which cubes can predict a response, and why the others cannot."""
    matching = options.matching()
    n_cubes = sum(verdict.compatible for verdict in matching.verdicts)
    if options.quick or matching.n_cells > MOST_CELLS_READ or n_cubes > MOST_CUBES_READ:
        note = (
            "These verdicts come from summaries. `features` and `study` also read the values, "
            "and drop near-copies of the response and features that add nothing."
        )
        return MatchResult(
            matching.response, matching.verdicts, False, [note, *matching.library.notes]
        )
    built = matching.build(options.progress)
    return MatchResult(built.response, built.verdicts, True, built.notes + built.cautions)


def response_choices(
    workspace: Path | str | None,
    cube: str,
    period: str | None = None,
    where: Mapping[str, str] | None = None,
    level: str | None = None,
) -> dict[str, list[Choice]]:
    """For the level, the period and each dimension in turn, what exists given those before."""
    from statloom.combine.library import Library
    from statloom.combine.response import open_choices
    from statloom.workspace.store import Workspace

    return open_choices(Library(Workspace.open(workspace)), cube, period, where or {}, level)


def verdict_word(verdict: Verdict) -> str:
    criteria = dict.fromkeys(reason.criterion for reason in verdict.reasons)
    return "used" if verdict.compatible else f"refused: {', '.join(criteria)}"


def describe_response(response: Response) -> str:
    when = f", {response.period.label}" if response.period else ""
    within = f" in {response.within}" if response.within else ""
    areas = f"{int(response.published.sum()):,} {response.target.level}"
    return f"{response.title}{when}, for {areas}{within}"


def response_facts(response: Response) -> dict[str, Any]:
    return {
        "cube": response.summary.id if response.summary else None,
        "title": response.title,
        "period": response.period.label if response.period else None,
        "unit": response.unit or None,
        "level": response.target.level,
        "within": response.within,
        "n_areas": int(response.published.sum()),
    }
