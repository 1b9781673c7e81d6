"""From a response to its features: every cube gets a verdict, and the compatible ones columns."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from statloom.combine import provenance
from statloom.combine.bases import Bases
from statloom.combine.criteria import Screened, screen_areas_and_periods, screen_measures
from statloom.combine.extraction import Extraction
from statloom.combine.feature import Feature
from statloom.combine.leaks import renamed_copies, value_leaks
from statloom.combine.library import Library
from statloom.combine.meaning import meaning_of
from statloom.combine.operands import candidates, read_operand
from statloom.combine.response import Response
from statloom.combine.tidying import describe_dropped, tell_apart, useless
from statloom.combine.verdicts import Reason, Verdict
from statloom.cubes.kinds import Kind
from statloom.errors import BadOption, TooLarge, Unsuitable
from statloom.progress import Progress, silent, tracked
from statloom.workspace.summaries import Slice, Summary

MOST_CELLS = 500_000_000


@dataclass(frozen=True)
class Rules:
    """The user's say in what becomes a feature."""

    years_back: int = 3
    exclude: Sequence[str] = ()
    include: Sequence[str] = ()
    with_history: bool = False
    ratios: Sequence[str] = ()


@dataclass(frozen=True)
class FeatureSet:
    response: Response
    features: list[Feature]
    verdicts: list[Verdict]
    notes: list[str] = field(default_factory=list)
    # What makes any result from these features look better than it is.
    cautions: list[str] = field(default_factory=list)

    @property
    def cubes_used(self) -> list[str]:
        return sorted({feature.summary.id for feature in self.features})

    @property
    def sources(self) -> list[Summary]:
        """Every cube whose values play a part."""
        parts = [self.response.summary, self.response.per]
        parts += [cube for f in self.features for cube in (f.summary, f.denominator)]
        return [cube for cube in dict.fromkeys(parts) if cube]

    def credits(self) -> list[dict[str, str | None]]:
        """The title, publisher, licence and source of each."""
        return [vars(each.metadata) | {"title": each.title} for each in self.sources]

    def matrix(self) -> np.ndarray:
        """A row for each area and a column for each feature, NaN where unknown."""
        shape = (len(self.response.areas), len(self.features))
        # Published statistics have under seven digits, so a huge study loses nothing by halving.
        matrix = np.empty(shape, np.float32 if shape[0] * shape[1] > 2e7 else np.float64, "F")
        for column, feature in enumerate(self.features):
            matrix[:, column] = feature.values
        return matrix

    def frame(self) -> pl.DataFrame:
        columns = [pl.Series(f.name, f.values, nan_to_null=True) for f in self.features]
        return pl.DataFrame([pl.Series("area", self.response.areas), *columns])


class Matching:
    """The verdicts that summaries give at once; `build` reads the values and completes them."""

    def __init__(self, library: Library, response: Response, rules: Rules) -> None:
        self.library, self.response, self.rules = library, response, rules
        self._excluded = {library.summary(id).id for id in rules.exclude}
        self._included = {library.summary(id).id for id in rules.include}
        if both := self._excluded & self._included:
            raise BadOption(f"{min(both)} is given to both --exclude and --include. Keep one.")
        self._barred = {each: self._bar(each) for each in library.summaries}
        allowed = [each for each, bar in self._barred.items() if not bar or each is response.per]
        self._bases = Bases(library, allowed, response.known_by)
        self.screened = [self._screen(summary) for summary in library.summaries]

    @property
    def verdicts(self) -> list[Verdict]:
        return [screened.verdict for screened in self.screened]

    @property
    def n_cells(self) -> int:
        """How many values `build` would hold."""
        return len(self.response.areas) * sum(len(each.slices) for each in self.screened)

    def extract(self, progress: Progress = silent) -> list[Feature]:
        """Every feature, before the checks that compare them with the response."""
        if self.n_cells > MOST_CELLS:
            raise TooLarge(
                f"The features would hold {self.n_cells:,} values, and the limit is "
                f"{MOST_CELLS:,}. Narrow the study with --years-back, --within or --exclude."
            )
        features: list[Feature] = []
        usable = [screened for screened in self.screened if screened.slices]
        for screened in tracked(usable, "Building features", progress):
            extraction = Extraction(
                self.library, screened, self._bases, self._keeps_counts(screened)
            )
            made = list(extraction.features())
            said = {reason.message for reason in screened.verdict.findings}
            screened.verdict.findings += [
                Reason(criterion, message, passed=bool(made))
                for criterion, message in extraction.remarks
                if message not in said or not made
            ]
            features += made
        features += [self._ratio(text) for text in dict.fromkeys(self.rules.ratios)]
        tell_apart(features)
        return features

    def build(self, progress: Progress = silent) -> FeatureSet:
        extracted = self.extract(progress)
        needed = self.response.target.needed
        dropped = useless(
            extracted, np.ones(len(self.response.areas), bool) if needed is None else needed
        )
        # A duplicate of a leak is one too, so duplicates are still checked.
        varied = [f for f in extracted if dropped.get(f, "duplicate") == "duplicate"]
        wanted = {feature for feature in varied if self._is_wanted(feature)}
        found = value_leaks(varied, self.response, wanted)
        found |= renamed_copies(self.library, varied, self.response)
        leaks = {feature: why for feature, why in found.items() if feature not in wanted}
        by_cube: dict[Summary, list[Feature]] = {}
        for feature in extracted:
            by_cube.setdefault(feature.summary, []).append(feature)
        features = [
            feature
            for verdict in self.verdicts
            for feature in _conclude(verdict, by_cube.get(verdict.summary, []), dropped, leaks)
        ]
        notes = [describe_dropped(list(dropped.values()))] if dropped else []
        cautions = self._cautions(features, found)
        return FeatureSet(
            self.response, features, self.verdicts, notes + self.library.notes, cautions
        )

    def _bar(self, summary: Summary) -> Reason | None:
        if summary.id in self._excluded:
            return Reason("excluded", "You left it out with --exclude.")
        leak = provenance.leak_of_cube(summary, self.response)
        return Reason("leak", leak) if leak and summary.id not in self._included else None

    def _screen(self, summary: Summary) -> Screened:
        response, bar = self.response, self._barred[summary]
        if bar and not (bar.criterion == "leak" and self._may_hold_history(summary)):
            return Screened(Verdict(summary, [bar]))
        screened = screen_areas_and_periods(
            self.library, summary, response, self.rules.years_back, as_history=bar is not None
        )
        if (bar or summary is response.summary) and screened.slices:
            screened.slices = [
                each
                for each in screened.slices
                if self._is_history(summary, each)
                or not (bar or provenance.restates(each, response))
            ]
            if not screened.slices:
                screened.verdict.refuse(
                    "leak", "It has nothing in range but the response, or restatements of it."
                )
        elif summary.id not in self._included:
            provenance.drop_derived(screened, response)
        if screened.slices:
            screen_measures(screened, self._bases, self._keeps_counts(screened))
        return screened

    def _keeps_counts(self, screened: Screened) -> bool:
        """Counts predict a count. Otherwise they stay only on request, and with nothing better."""
        assert screened.conversion is not None
        if self.response.kind is Kind.COUNT:
            return True
        return screened.summary.id in self._included and not self._bases.exists(screened.conversion)

    def _is_wanted(self, feature: Feature) -> bool:
        summary = feature.summary
        # A barred cube gives features only as the response's history.
        return summary.id in self._included or self._barred[summary] is not None

    def _may_hold_history(self, summary: Summary) -> bool:
        return self.rules.with_history and provenance.is_own_dataset(summary, self.response)

    def _is_history(self, summary: Summary, each: Slice) -> bool:
        return self.rules.with_history and provenance.is_history(summary, each, self.response)

    def _ratio(self, text: str) -> Feature:
        sides = text.split("/")
        if len(sides) != 2 or not all(side.strip() for side in sides):
            raise BadOption(f"--ratio takes CUBE/CUBE, such as births/deaths, but got {text!r}.")
        library, response = self.library, self.response
        members = []
        for side in sides:
            summary, slices = candidates(library, side)
            if bar := self._barred[summary]:
                raise BadOption(f"--ratio {text} cannot use {summary.id}. {bar.message}")
            members.append({member for each in slices for member in each.members})
        # Members that both sides have, such as "Calendar Year", settle what a total does not.
        shared = {m for m in members[0] & members[1] if m}
        above = read_operand(library, sides[0], response.target, response.known_by, shared)
        read_below = partial(read_operand, library, sides[1], response.target)
        try:
            below = read_below(above.summary.period_of(above.slice), above.slice.members)
        except Unsuitable:
            # It may begin later than the other side, and still in time.
            below = read_below(response.known_by, above.slice.members)
        for each in (above, below):
            why = provenance.derivation(response, *meaning_of(each.summary, each.slice).texts)
            if why and each.summary.id not in self._included:
                raise BadOption(
                    f"--ratio {text} would give the answer away: {why}. {provenance.OVERRIDE}"
                )
        values = above.values / np.where(below.values != 0, below.values, np.nan)
        what = ", ".join(filter(None, [above.what, f"divided by {sides[1].strip()}"]))
        return Feature(
            above.summary, above.slice, what, values, None, below.described, below.summary
        )

    def _cautions(self, kept: Sequence[Feature], leaks: Collection[Feature]) -> list[str]:
        included = [feature for feature in kept if feature.summary.id in self._included]
        suspects = {
            feature.summary.id
            for feature in included
            if feature in leaks or provenance.derivation(self.response, *feature.meaning.texts)
        }
        suspects |= {
            summary.id
            for summary in {feature.summary for feature in included}
            if provenance.leak_of_cube(summary, self.response)
        }
        return [
            f"{id} is included on request, though it may give the answer away. If it does, the "
            "errors are smaller than a real prediction's would be."
            for id in sorted(suspects)
        ]


def _conclude(
    verdict: Verdict, made: list[Feature], dropped: dict[Feature, str], leaks: dict[Feature, str]
) -> Iterator[Feature]:
    """Yield a cube's sound features, and complete its verdict."""
    if not made:
        verdict.n_features = 0
        return
    # The other periods, parts and statistics of a leaking indicator go with it.
    leaking = {f.meaning.indicator: f for f in reversed(made) if f in leaks}
    sound = [feature for feature in made if feature.meaning.indicator not in leaking]
    kept = [feature for feature in sound if feature not in dropped]
    if kept and not verdict.compatible:
        verdict.findings = [
            Reason("unit", "It is used through the ratio that you asked for.", True)
        ]
    for feature in leaking.values():
        message = f"{feature.name!r} {leaks[feature]}, so all its periods and parts go."
        (verdict.note if kept else verdict.refuse)("leak", f"{message} {provenance.OVERRIDE}")
    if len(kept) < len(sound):
        message = describe_dropped([dropped[f] for f in sound if f in dropped])
        (verdict.note if kept else verdict.refuse)("measure", message)
    verdict.n_features = len(kept)
    yield from kept
