"""Leaks that show in what a dataset is: the response's own dataset, and known derivations."""

import re
from functools import lru_cache
from math import isclose

from statloom.combine.bases import is_population
from statloom.combine.criteria import Screened
from statloom.combine.meaning import Meaning, meaning_of
from statloom.combine.response import Response, same_dataset
from statloom.cubes.kinds import Kind, mentions, subject_of, words
from statloom.errors import listing
from statloom.knowledge import facts
from statloom.workspace.summaries import Slice, Summary

OVERRIDE = "--include uses it all the same."
TYPICAL = (Kind.MEAN, Kind.QUANTILE)


def is_own_dataset(summary: Summary, response: Response) -> bool:
    """Whether a cube is the response's dataset, under any file name and at any level."""
    own = response.summary
    if own is None:
        return False
    # house-prices-mean and house-prices-median differ only in the statistic, crime-2015 and
    # crime-2016 in the edition.
    same_name = any(
        (subject := subject_of(undated(ours))) and subject == subject_of(undated(theirs))
        for ours, theirs in ((own.id, summary.id), (own.title, summary.title))
    )
    other_dataset = own.metadata.dataset and summary.metadata.dataset
    return (
        same_dataset(own, summary)
        or (same_name and not other_dataset)
        or _repeats(summary, response)
    )


def leak_of_cube(summary: Summary, response: Response) -> str | None:
    if summary is response.summary:
        return (
            "This is the response's own dataset: its other measures and periods restate the "
            "answer. --with-history admits the response's earlier periods, and --include its other "
            "columns if they are separate indicators."
        )
    if is_own_dataset(summary, response):
        return f"This is the response's own dataset under another name. {OVERRIDE}"
    if summary is response.per and not _divisor_in_table(summary, response):
        return f"The response is divided by it, so it is a part of the answer. {OVERRIDE}"
    # The population sheet of a workbook on GDP has GDP in its id.
    if (why := derivation(response, summary.id, summary.title)) and not is_population(summary):
        return f"It would give the answer away: {why}. {OVERRIDE}"
    return None


def derivation(response: Response, *texts: str) -> str | None:
    """Why something with these words is worked out from the response, or the response from it."""
    for rule in facts("derivations")["derivation"]:
        if mentions(rule["response"], *response.topic) and mentions(rule["feature"], *texts):
            return rule["why"]
    return None


def drop_derived(screened: Screened, response: Response) -> None:
    """Leave out the indicators of a mixed cube that are known derivations."""
    summary, verdict = screened.summary, screened.verdict
    if divisor := _divisor_in_table(summary, response):
        screened.slices = [
            s for s in screened.slices if meaning_of(summary, s).indicator != divisor.indicator
        ]
        message = f"The response is divided by {divisor.describe()!r}, so that is left out."
        (verdict.note if screened.slices else verdict.refuse)("leak", f"{message} {OVERRIDE}")
    if not derivation(response, *summary.member_labels):
        return
    meanings = {each: meaning_of(summary, each) for each in screened.slices}
    derived = {
        meaning.indicator: (why, meaning.describe() or meaning.unit)
        for meaning in meanings.values()
        if (why := derivation(response, *meaning.texts))
    }
    screened.slices = [each for each in screened.slices if meanings[each].indicator not in derived]
    for why in dict.fromkeys(why for why, _ in derived.values()):
        names = listing((repr(name) for reason, name in derived.values() if reason == why), 3)
        message = f"{names} would give the answer away: {why}. {OVERRIDE}"
        (verdict.note if screened.slices else verdict.refuse)("leak", message)


def _divisor_in_table(summary: Summary, response: Response) -> Meaning | None:
    """What the response is divided by, where that is only one of this cube's indicators."""
    divisor = response.per_slice
    if summary is response.per and divisor and _has_several_indicators(summary, divisor.period):
        return meaning_of(summary, divisor)
    return None


def is_history(summary: Summary, each: Slice, response: Response) -> bool:
    """Whether a slice of the response's dataset is the response, in a period before its own."""
    period, own, chosen = summary.period_of(each), response.summary, response.slice
    if not (own and chosen and period and response.period) or period.end >= response.period.start:
        return False
    if summary is own:
        return each.members == chosen.members
    same_name = undated(summary.id) == undated(own.id)
    return same_name and meaning_of(summary, each).texts == meaning_of(own, chosen).texts


def restates(each: Slice, response: Response) -> bool:
    """Whether a slice of the response's own cube stays out even when that cube is included.

    In a table of separate indicators, the user asks for the others, not for the response again.
    """
    own, chosen = response.summary, response.slice
    assert own is not None and chosen is not None
    same = meaning_of(own, each).indicator == meaning_of(own, chosen).indicator
    return each == chosen or (same and _has_several_indicators(own, chosen.period))


@lru_cache(maxsize=1000)
def _has_several_indicators(summary: Summary, period: str | None) -> bool:
    return len({meaning_of(summary, each).indicator for each in summary.slices(period)}) > 1


@lru_cache(maxsize=10_000)
def undated(name: str) -> str:
    """
    >>> undated("crime-2015-16") == undated("Crime2019")
    True
    """
    return " ".join(re.sub(r"(?<!\d)(19|20)\d\d( \d\d)?(?!\d)", " ", words(name)).split())


def _repeats(summary: Summary, response: Response) -> bool:
    """Whether a cube of one indicator has a statistic of the response's, value for value."""
    own, chosen = response.summary, response.slice
    assert own is not None and chosen is not None
    if chosen.categorical or own.periods.keys().isdisjoint(summary.periods):
        return False
    for label in {*own.period_labels} & {*summary.period_labels}:
        totals = _totals_by_range(own, chosen, label)
        for theirs in summary.slices(label) if totals else ():
            total = totals.get((theirs.lowest, theirs.highest))
            if total is not None and isclose(theirs.total, total):
                return not _has_several_indicators(summary, label)
    return False


def own_statistics(own: Summary, chosen: Slice, period: str | None) -> list[Slice]:
    """The response in a period, and the medians and means of the same thing."""
    subject = meaning_of(own, chosen).subject
    return [
        each
        for each in own.slices(period)
        if each.members == chosen.members
        or ((meaning := meaning_of(own, each)).subject == subject and meaning.kind in TYPICAL)
    ]


@lru_cache(maxsize=1000)
def _totals_by_range(
    own: Summary, chosen: Slice, period: str | None
) -> dict[tuple[float, float], float]:
    return {
        (each.lowest, each.highest): each.total
        for each in own_statistics(own, chosen, period)
        # Ranks and deciles of anything share their sums, so these prove nothing.
        if each.lowest not in (each.highest, 1) and not (each.whole and each.highest <= 100)
    }
