"""Find the total that a count is a part of, and check that it really is."""

from functools import cached_property

import numpy as np

from statloom.combine.meaning import Members, meaning_of, totals_parts
from statloom.cubes.kinds import Kind, says
from statloom.workspace.summaries import Slice, Summary

COUNTABLE = (Kind.COUNT, Kind.UNKNOWN)


class Totals:
    """The totals among one cube's slices."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self._periods: dict[str | None, _PeriodTotals] = {}

    def total_of(self, part: Slice) -> Slice | None:
        return self._of_period(part.period).total_of.get(part.members)

    def has_parts(self, each: Slice) -> bool:
        return each.members in self._of_period(each.period).with_parts

    def needs_proof(self, part: Slice, total: Slice) -> bool:
        """Among separate indicators, one that is called a total need not total the others."""
        changed = [
            column
            for column, one, other in zip(
                self.summary.columns, part.members, total.members, strict=True
            )
            if one != other
        ]
        return any(column == "measure" or says("indicator_dimension", column) for column in changed)

    def _of_period(self, period: str | None) -> _PeriodTotals:
        if period not in self._periods:
            self._periods[period] = _PeriodTotals(self.summary, period)
        return self._periods[period]


class _PeriodTotals:
    def __init__(self, summary: Summary, period: str | None) -> None:
        self.counts = {
            each.members: each
            for each in summary.slices(period)
            if not each.negative and meaning_of(summary, each).kind in COUNTABLE
        }
        # For each column but the unit, its total. The plainest name wins: `All` over `All flats`.
        self.total_members: dict[int, str] = {}
        for at, column in enumerate(summary.columns[:-1]):
            members = {members[at] for members in self.counts}
            totals = sorted(m for m in members if m and totals_parts(summary, column, m))
            if totals and len(members) > 1:
                self.total_members[at] = min(totals, key=lambda name: (len(name) == 1, len(name)))

    @cached_property
    def total_of(self) -> dict[Members, Slice]:
        found = {members: self._total(members) for members in self.counts}
        return {members: total for members, total in found.items() if total}

    @cached_property
    def with_parts(self) -> set[Members]:
        return {total.members for total in self.total_of.values()}

    def _total(self, members: Members) -> Slice | None:
        """The grand total, or else the total over any one column."""
        for changes in [self.total_members, *({at: m} for at, m in self.total_members.items())]:
            wider = tuple(changes.get(at, member) for at, member in enumerate(members))
            if wider != members and wider in self.counts:
                return self.counts[wider]
        return None


def fits_within(part: np.ndarray, total: np.ndarray) -> bool:
    both = ~np.isnan(part + total)
    # Publishers round, and blur small counts, so a part may exceed its total a little.
    return bool(both.any() and (part[both] <= 1.02 * total[both] + 1).mean() >= 0.99)


def grows_with(values: np.ndarray, sizes: np.ndarray, whole: bool) -> bool:
    """Whether values rise in proportion to the areas' sizes, as a count does."""
    both = (values >= 0) & (sizes > 0)
    values, sizes = values[both], sizes[both]
    if (values > 0).sum() < 10 or np.ptp(values) == 0 or np.ptp(sizes) == 0:
        return False
    if whole and values.min() == 0 and np.corrcoef(values, sizes)[0, 1] > 0.5:
        # Rare events are mostly chance in one area, so like-sized areas are pooled.
        pools = np.array_split(np.argsort(sizes), 5)
        values, sizes = (np.array([each[p].mean() for p in pools]) for each in (values, sizes))
    if (values > 0).sum() < 3:
        return False
    (size, together), (_, own) = np.cov(np.log([sizes[values > 0], values[values > 0]]))
    return bool(together > 0.75 * np.sqrt(size * own) and 0.7 < together / size < 1.4)


def adds_up(parts: np.ndarray, total: np.ndarray) -> bool:
    """Whether some of the rows of `parts` sum to the total in nearly every area."""
    known = ~np.isnan(total) & (total > 0)
    parts, total = np.nan_to_num(parts[:, known]), total[known]
    if not len(parts) or not known.any():
        return False
    weights = np.ones(len(parts))
    if len(total) > 3 * len(parts):
        # Parts may overlap (an industry and its branches), so let least squares pick the subset.
        weights = np.linalg.lstsq(parts.T, total, rcond=1e-6)[0]
    # An average of its parts fits as well as a sum does, but is no larger than they are.
    if np.median(parts.sum(axis=0) / total) < 0.98 or np.median(parts.mean(axis=0) / total) > 0.75:
        return False
    return bool(np.median(np.abs(weights @ parts / total - 1)) < 0.005)
