"""The slice to predict: its areas, its values, and how many cases each value rests on."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from statloom.combine import selection
from statloom.combine.areas import Target
from statloom.combine.conversions import Way, conversions
from statloom.combine.library import Library
from statloom.combine.meaning import meaning_of, rank_reading
from statloom.combine.missing import blank_rates_of_nothing, possible_denominators
from statloom.combine.operands import read_operand
from statloom.combine.pinning import Pinned, pin, with_areas
from statloom.combine.selection import Choice
from statloom.cubes.area_codes import Place, implied_parents
from statloom.cubes.area_names import NAMED
from statloom.cubes.geography import is_guessed
from statloom.cubes.kinds import Kind, words
from statloom.cubes.period import Period
from statloom.errors import BadOption, NotFound, StatloomError, Unsuitable
from statloom.workspace.summaries import Slice, Summary


@dataclass(frozen=True, eq=False)
class Response:
    title: str
    target: Target
    # Each of the target's areas as the publisher writes it.
    areas: list[str]
    period: Period | None
    # No feature may end after this period: the response's own, or the start of a change.
    known_by: Period | None
    # NaN where nothing is published. For categories, each one's position in `classes`.
    values: np.ndarray
    classes: tuple[str, ...] = ()
    unit: str = ""
    kind: Kind = Kind.UNKNOWN
    # The words by which known derivations recognise it.
    topic: tuple[str, ...] = ()
    summary: Summary | None = None
    slice: Slice | None = None
    per: Summary | None = None
    per_slice: Slice | None = None
    within: str | None = None
    cases: np.ndarray | None = None
    suppressed: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def published(self) -> np.ndarray:
        return ~np.isnan(self.values)

    def class_name(self, value: float) -> str:
        """What one of `values` is called when the response is read as classes."""
        return self.classes[int(value)] if self.classes and not np.isnan(value) else f"{value:g}"


def choose_response(
    library: Library,
    cube_id: str,
    period: str | None = None,
    where: Mapping[str, str] | None = None,
    level: str | None = None,
    within: str | None = None,
    change_from: str | None = None,
    per: str | None = None,
) -> Response:
    summary = library.summary(cube_id)
    slices = selection.with_members(summary, selection.in_period(summary, period), where or {})
    pinned = pin(library, summary, slices, level, within, one_period=True)
    whole_level = library.index(summary).by_level[pinned.target.level]
    # A name that only another cube has may be just another spelling.
    if not within and len(pinned.column_of) == len(whole_level) and pinned.target.level != NAMED:
        pinned = _with_unlisted_areas(library, pinned)
    pinned = _without_total(library, pinned)
    response = _read(library, pinned, pinned.slices[0], per)
    if change_from:
        response = _as_change(library, pinned, response, change_from, per)
    if not response.published.any():
        raise Unsuitable(f"{response.title} has no values for these areas. Choose another period.")
    pinned.target.needed = response.published
    return response


def open_choices(
    library: Library, cube_id: str, period: str | None, where: Mapping[str, str], level: str | None
) -> dict[str, list[Choice]]:
    """For the level, the period and each dimension in turn, what exists given those before."""
    summary = library.summary(cube_id)
    index, slices = library.index(summary), summary.all_slices()
    sizes = selection.level_sizes(index, slices)
    choices = {"level": [Choice(name, f"{n:,} {name}") for name, n in sizes.items()]}
    with suppress(StatloomError):
        mask = index.mask(selection.at_level(summary, index, slices, level)[1])
        slices = [each for each in slices if each.present & mask]
    choices["period"] = selection.period_choices(summary, slices)
    slices = [each for each in slices if each.period == period] or slices
    for position, column in enumerate(summary.columns):
        members = selection.member_choices(summary, slices, position)
        if any(member.value for member in members):
            choices[column] = members
        if column in where:
            with suppress(NotFound):
                slices = selection.with_members(summary, slices, {column: where[column]})
    return choices


def same_dataset(one: Summary, other: Summary) -> bool:
    dataset = one.metadata.dataset
    return one.record.content_hash == other.record.content_hash or bool(
        dataset and dataset == other.metadata.dataset
    )


def _read(library: Library, pinned: Pinned, chosen: Slice, per: str | None) -> Response:
    summary, meaning, width = pinned.summary, pinned.meaning, len(pinned.areas)
    period = summary.period_of(chosen)
    read = library.values(summary, [chosen], pinned.column_of, width)
    response = Response(
        title=pinned.title,
        target=pinned.target,
        areas=pinned.areas,
        period=period,
        known_by=period,
        values=read.numbers[0],
        unit=meaning.unit,
        kind=meaning.kind,
        topic=(summary.id, summary.title, *meaning.texts),
        summary=summary,
        slice=chosen,
        within=pinned.within,
        suppressed=read.suppressed[0],
        notes=list(pinned.notes),
    )
    if n_suppressed := int(read.suppressed.sum()):
        response.notes.append(_suppressed_note(n_suppressed))
    if meaning.kind is Kind.RATE and (response.values == 0).any():
        counts = possible_denominators(summary, chosen.period)
        below = library.values(summary, counts, pinned.column_of, width).numbers
        if counts and (n_empty := blank_rates_of_nothing([response.values], below)):
            response.notes.append(
                f"A rate of 0 out of no cases is treated as missing, in {n_empty:,} of the areas."
            )
    if reading := rank_reading(summary, chosen):
        response.notes.append(f"The response is a rank: {reading}.")
    if meaning.kind is Kind.CATEGORY:
        if per:
            raise BadOption(f"{pinned.title} holds categories, which --per cannot divide.")
        texts = library.categories(summary, chosen, pinned.column_of, width)
        classes = tuple(sorted(set(texts) - {None}))
        codes = {name: float(code) for code, name in enumerate(classes)}
        return replace(
            response, values=np.array([codes.get(t, np.nan) for t in texts]), classes=classes
        )
    if per:
        return _as_ratio(library, response, per)
    if meaning.kind in (Kind.MEAN, Kind.QUANTILE):
        return replace(response, cases=_cases(library, pinned, chosen))
    return response


def _suppressed_note(n_areas: int, when: str = "") -> str:
    areas = "1 area shows" if n_areas == 1 else f"{n_areas:,} areas show"
    return (
        f"{areas} a zero or a code{when} that cannot be a real value, so it is treated as "
        "suppressed. Such an area gets a prediction, and plays no part in fitting."
    )


def _as_ratio(library: Library, response: Response, per: str) -> Response:
    assert response.slice is not None
    below = read_operand(library, per, response.target, response.period, response.slice.members)
    with np.errstate(invalid="ignore", divide="ignore"):
        values = np.where(below.values != 0, response.values / below.values, np.nan)
    notes = [*response.notes, f"The response is divided by {below.described}."]
    divisor = "" if below.summary is response.summary else below.summary.title
    if below.what and words(below.what) not in words(divisor):
        divisor = f"{divisor}: {below.what}" if divisor else below.what
    title = f"{response.title}, divided by {divisor or 'its total'}"
    return replace(
        response,
        title=title,
        values=values,
        unit="",
        kind=Kind.RATE,
        per=below.summary,
        per_slice=below.slice,
        notes=notes,
    )


def _as_change(
    library: Library, pinned: Pinned, end: Response, change_from: str, per: str | None
) -> Response:
    summary, members = pinned.summary, pinned.slices[0].members
    if end.classes:
        raise BadOption(f"{end.title} holds categories, which have no change. Drop --change-from.")
    first = [s for s in selection.in_period(summary, change_from) if s.members == members]
    if not first:
        raise NotFound(f"{end.title} is not published for {change_from}. Choose another period.")
    start = _read(library, pinned, first[0], per)
    assert start.period is not None and end.period is not None
    if start.period.end >= end.period.end:
        raise BadOption(f"--change-from {change_from} must be earlier than {end.period.label}.")
    both_counted = end.cases is not None and start.cases is not None
    assert start.suppressed is not None and end.suppressed is not None
    notes = list(end.notes)
    if n_suppressed := int(start.suppressed.sum()):
        notes.append(_suppressed_note(n_suppressed, f" for {start.period.label}"))
    return replace(
        end,
        notes=notes,
        suppressed=start.suppressed | end.suppressed,
        title=f"Change in {end.title} since {start.period.label}",
        values=end.values - start.values,
        known_by=start.period,
        cases=np.fmin(end.cases, start.cases) if both_counted else None,  # type: ignore[arg-type]
    )


def _cases(library: Library, pinned: Pinned, chosen: Slice) -> np.ndarray | None:
    """The count that the response's own dataset publishes beside a mean or median."""
    own, subject = pinned.summary, pinned.meaning.subject
    for summary in sorted(library.summaries, key=lambda each: each is not own):
        if not same_dataset(own, summary) or chosen.period not in summary.period_labels:
            continue
        counts = [
            s for s in summary.slices(chosen.period) if meaning_of(summary, s).kind is Kind.COUNT
        ]
        if summary is own or len(counts) > 1:
            counts = [each for each in counts if meaning_of(summary, each).subject == subject]
        way = next(conversions(summary, library.index(summary), pinned.target), None)
        if len(counts) == 1 and way and way.way is Way.DIRECT:
            return library.values(summary, counts, way.column_of, len(pinned.areas)).numbers[0]
    return None


def _with_unlisted_areas(library: Library, pinned: Pinned) -> Pinned:
    """Add the areas that the publisher omits for want of any value, but other cubes list.

    A response that covers only a corner of another cube is about that corner, and stays so.
    """
    target, period = pinned.target, pinned.slices[0].period
    own = set(target.keys)
    wider = {
        (index, selection.present_in(summary.slices(period))): None
        for summary in library.summaries
        if len((index := library.index(summary)).by_level.get(target.level, ())) > len(own)
        and period in summary.period_labels
    }
    # Regions of a country that the response leaves out altogether are no gap in it.
    countries = {_outermost(Place(key, target.level)) for key in own if wider}
    extra: dict[str, str] = {}
    for index, mask in wider:
        present = index.bits(mask)
        listed = {
            index.places[p]: index.areas[p] for p in index.by_level[target.level] if present[p]
        }
        added = {
            p.key: area
            for p, area in listed.items()
            if p.key not in own and _outermost(p) in countries
        }
        if len(added) <= 0.4 * len(own) and len(listed) - len(added) >= 0.9 * len(own):
            extra = added | extra
    if not extra:
        return pinned
    return with_areas(pinned, dict(zip(target.keys, pinned.areas, strict=True)) | extra)


def _without_total(library: Library, pinned: Pinned) -> Pinned:
    """In an unknown geography, a total shows only by being the sum of all the other areas."""
    chosen, areas = pinned.slices[0], pinned.areas
    if not is_guessed(pinned.target.level) or chosen.categorical or chosen.negative:
        return pinned
    values = library.values(pinned.summary, [chosen], pinned.column_of, len(areas)).numbers[0]
    if (values > 0).sum() < 5 or abs(np.nansum(values) / np.nanmax(values) - 2) > 0.002:
        return pinned
    total = areas[int(np.nanargmax(values))]
    rest = {key: area for key, area in zip(pinned.target.keys, areas, strict=True) if area != total}
    note = f"{total} is the sum of all the other areas, and is left out."
    return replace(with_areas(pinned, rest), notes=[*pinned.notes, note])


def _outermost(place: Place) -> Place | None:
    return next(reversed(implied_parents(place)), None)
