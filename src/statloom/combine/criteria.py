"""The five criteria, judged slice by slice from summaries alone.

They follow Kalampokis, Karamanou and Tarabanis, "Combining Statistical Data for Machine Learning
Analysis": geography, period, unit, type of measure, and further dimensions.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from statloom.combine import selection
from statloom.combine.areas import AreaIndex, Target, index_areas
from statloom.combine.bases import Bases
from statloom.combine.conversions import Conversion, Way, conversions, only_numbers_match
from statloom.combine.library import Library
from statloom.combine.meaning import meaning_of
from statloom.combine.response import Response
from statloom.combine.totals import Totals
from statloom.combine.verdicts import Criterion, Reason, Verdict
from statloom.cubes.area_codes import other_vintage
from statloom.cubes.area_names import NAMED
from statloom.cubes.kinds import Kind, says
from statloom.cubes.period import Period
from statloom.errors import listing
from statloom.files import to_json
from statloom.workspace.summaries import Slice, Summary

# A slice must have values for this share of the areas with a response.
LEAST_COVERAGE = 0.5
MOST_FEATURES_PER_CUBE = 5000


@dataclass(eq=False)
class Screened:
    """What is left of a cube after the criteria."""

    verdict: Verdict
    conversion: Conversion | None = None
    slices: list[Slice] = field(default_factory=list)

    @property
    def summary(self) -> Summary:
        return self.verdict.summary


def screen_areas_and_periods(
    library: Library,
    summary: Summary,
    response: Response,
    years_back: int,
    as_history: bool = False,
) -> Screened:
    """`as_history` looks only at the periods that end before the response's begins."""
    verdict, index, target = Verdict(summary), library.index(summary), response.target
    in_time = _periods_in_time(summary, response.known_by)
    if as_history and response.period:
        in_time = [each for each in in_time if each and each.end < response.period.start]
        if not in_time:
            verdict.refuse("leak", "It is the response's own dataset, and has no earlier period.")
            return Screened(verdict)
    best_covered, later = 0, []
    for conversion in conversions(summary, index, target):
        slices = _recent(conversion, summary, in_time, response.known_by, years_back)
        if slices:
            verdict.conversion = conversion.describe() or None
            verdict.note("geography", _how_it_covers(conversion, slices))
            verdict.note("period", _periods_used(summary, slices, response.known_by, years_back))
            return Screened(verdict, conversion, slices)
        for label in summary.period_labels:
            covered = max(conversion.covered(each.present) for each in summary.slices(label))
            best_covered = max(best_covered, covered)
            if covered >= LEAST_COVERAGE * target.n_needed:
                later.append(label)
    if not later:
        verdict.refuse("geography", _wrong_geography(summary, index, target, best_covered))
    if response.known_by and (later or not in_time):
        periods = [summary.periods[label] for label in later or summary.period_labels if label]
        verdict.refuse("period", _too_late(periods, response.known_by, bool(later and in_time)))
    return Screened(verdict)


def screen_measures(screened: Screened, bases: Bases, keep_counts: bool) -> None:
    """Keep the slices whose measure, unit and members can make a feature."""
    summary, verdict, conversion = screened.summary, screened.verdict, screened.conversion
    assert conversion is not None
    meanings = {each: meaning_of(summary, each) for each in screened.slices}
    kinds_of: dict[tuple[object, ...], set[Kind]] = {}
    for each, meaning in meanings.items():
        kinds_of.setdefault((each.period, meaning.subject), set()).add(meaning.kind)
    normalised = {Kind.RATE, Kind.MEAN} & {meaning.kind for meaning in meanings.values()}
    totals = Totals(summary)

    def objection(each: Slice) -> str | None:
        kind, siblings = meanings[each].kind, kinds_of[each.period, meanings[each].subject]
        if kind is Kind.BOUND:
            return "bound"
        if kind is Kind.BAND and Kind.RANK in siblings:
            return "band"
        # Counts that a publisher has shared out between areas need not be whole.
        called_count = kind is Kind.UNKNOWN and says("count", meanings[each].measure)
        if (kind is Kind.COUNT or called_count) and Kind.RATE in siblings and not keep_counts:
            return "rate"
        if kind is Kind.COUNT and not keep_counts:
            if normalised and totals.has_parts(each):
                return "total"
            if not totals.total_of(each) and not bases.exists(conversion):
                return "total" if totals.has_parts(each) else "no base"
        if conversion.way is Way.ROLL_UP and kind not in (Kind.COUNT, Kind.UNKNOWN):
            can_weigh = kind in (Kind.RATE, Kind.MEAN) and bases.exists_at(conversion.source)
            return None if can_weigh else "no weights"
        return None

    objections = {each: objection(each) for each in screened.slices}
    screened.slices = [each for each, objected in objections.items() if objected is None]
    for objected in sorted(set(filter(None, objections.values()))):
        criterion, message = OBJECTIONS[objected]
        verdict.findings.append(Reason(criterion, message, passed=bool(screened.slices)))
    _cap(screened, conversion)
    verdict.n_features = len(screened.slices)


NO_BASE = (
    "Counts mostly tell how large an area is, and there is no population to divide them by. Add "
    "one, build a ratio with --ratio, or use the counts as they are with --include."
)
OBJECTIONS: dict[str, tuple[Criterion, str]] = {
    "bound": ("measure", "Confidence limits describe an estimate, and are not features."),
    "band": ("measure", "Deciles and quintiles only repeat its ranks, and are left out."),
    "rate": ("unit", "Its rates are used in place of the counts behind them."),
    "total": ("dimensions", "A total that only adds up its parts is left out."),
    "no base": ("unit", NO_BASE),
    "no weights": (
        "unit",
        "Medians and ranks of smaller areas cannot be combined, nor can rates without a "
        "population to weight them by. Add it as published for the study's own areas.",
    ),
}


def could_match(
    library: Library,
    response: Response,
    areas: Collection[str] | None = None,
    periods: Collection[Period] | None = None,
) -> list[Reason]:
    """What rules out a dataset of which only the area codes and periods are known."""
    reasons = []
    if areas is not None:
        index = index_areas(library.geography, to_json({"areas": sorted(areas), "totals": []}))
        everywhere = (1 << len(index.areas)) - 1
        ways = conversions(None, index, response.target)
        covered = max((way.covered(everywhere) for way in ways), default=0)
        if covered < LEAST_COVERAGE * response.target.n_needed:
            why = _wrong_geography(None, index, response.target, covered)
            reasons.append(Reason("geography", why))
    known_by = response.known_by
    if periods and known_by and all(period.end > known_by.end for period in periods):
        reasons.append(Reason("period", _too_late(periods, known_by, False)))
    return reasons


def _periods_in_time(summary: Summary, known_by: Period | None) -> list[Period | None]:
    """The periods that end no later than the response's, the latest first."""
    dated = [summary.periods[label] for label in summary.period_labels if label]
    dated.sort(key=lambda period: (period.end, period.start), reverse=True)
    if known_by is None:
        return [*dated] or [None]
    return [period for period in dated if period.end <= known_by.end]


def _recent(
    conversion: Conversion,
    summary: Summary,
    in_time: Iterable[Period | None],
    known_by: Period | None,
    years_back: int,
) -> list[Slice]:
    """The covering slices of the last few years, or else of the latest earlier edition."""
    least = LEAST_COVERAGE * conversion.target.n_needed
    found: list[Slice] = []
    for period in in_time:
        recent = period and known_by and period.end.year >= known_by.end.year - years_back
        if found and not recent:
            break
        slices = summary.slices(period.label if period else None)
        found += [each for each in slices if conversion.covered(each.present) >= least]
    return found


def _cap(screened: Screened, conversion: Conversion) -> None:
    # A few parents can tell only so many things apart.
    most = MOST_FEATURES_PER_CUBE
    if conversion.way is Way.HAND_DOWN:
        most = min(most, len(conversion.source.keys))
    if len(screened.slices) > most:
        summary = screened.summary
        editions = list(dict.fromkeys(each.period for each in screened.slices))
        screened.slices.sort(
            key=lambda each: (editions.index(each.period), -meaning_of(summary, each).n_totals)
        )
        screened.verdict.note(
            "dimensions",
            f"Of {len(screened.slices):,} possible features, the {most:,} latest and broadest "
            "are used.",
        )
        del screened.slices[most:]


def _how_it_covers(conversion: Conversion, slices: list[Slice]) -> str:
    target, index = conversion.target, conversion.index
    covered = max(conversion.covered(each.present) for each in slices)
    share = "all" if covered == target.n_needed else f"{covered:,} of the"
    message = f"Covers {share} {target.n_needed:,} {target.level}"
    message += f", {conversion.describe()}." if conversion.nesting else "."
    unmatched = [p for p in index.by_level.get(NAMED, ()) if p not in conversion.source_of]
    if unmatched:
        message += f" These names match no area: {listing(index.areas[p] for p in unmatched)}."
    return message


def _periods_used(
    summary: Summary, slices: list[Slice], known_by: Period | None, years_back: int
) -> str:
    periods = list(reversed(selection.period_choices(summary, slices)))
    if known_by is None:
        return "The response states no period, so its latest edition is used, unchecked."
    if summary.periods[periods[-1].value].end.year < known_by.end.year - years_back:
        return f"Nothing is recent, so its latest earlier edition is used: {periods[-1].label}."
    span = periods[0].label + (f" to {periods[-1].label}" if periods[1:] else "")
    return f"Uses {span}."


def _wrong_geography(
    summary: Summary | None, index: AreaIndex, target: Target, covered: int
) -> str:
    if only_numbers_match(summary, index, target):
        return (
            "Its areas have the same numbers as the response's, but their names or how many there "
            "are show them to be other areas. Add a lookup with `statloom areas add`: of codes and "
            "names if they are the same areas, or between the two if they nest."
        )
    if covered:
        return (
            f"It has values for only {covered:,} of the {target.n_needed:,} {target.level}, and "
            "half are needed. Study just the part that it covers, with --within."
        )
    levels = sorted(index.by_level, key=lambda level: -len(index.by_level[level]))
    if not levels:
        return "It has no values for separate areas, so it cannot tell one from another."
    if redrawn := [level for level in levels if other_vintage(level, target.level)]:
        return (
            f"It is published for {redrawn[0]}, which are different areas from the "
            f"{target.level}. Use an edition for those, or add a lookup between the two with "
            "`statloom areas add`."
        )
    if target.level in levels:
        return f"It covers other {target.level} than the response does. Add the matching part."
    if levels[0] == NAMED:
        examples = listing((index.areas[p] for p in index.by_level[NAMED]), 3)
        return (
            f"Its areas are names ({examples}) that match none of the {target.level}. Add a "
            "lookup of codes and names with `statloom areas add`."
        )
    return (
        f"It is published for {listing(levels, 3)}; not for {target.level}. If those nest, add a "
        "lookup between them with `statloom areas add`."
    )


def _too_late(periods: Collection[Period], known_by: Period, for_these_areas: bool) -> str:
    if not periods:
        return (
            f"It states no period, so it may be later than {known_by.label}. Add the file again "
            "with --period."
        )
    first = min(periods, key=lambda period: period.end)
    return (
        f"Its earliest period{' for these areas' if for_these_areas else ''} is {first.label}, "
        f"which ends after {known_by.label}, so it could not have been known then. Add an earlier "
        "edition, or study a later period."
    )
