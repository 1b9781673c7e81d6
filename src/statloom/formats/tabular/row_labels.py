"""Undo what a layout for the eye did to the labels of a table's rows."""

import re
from collections.abc import Collection, Sequence

import polars as pl

from statloom.formats import roles
from statloom.formats.tables.table import free_name

_NOTE_MARK = r"(?i:\s*\[(?:notes? ?[\w, ]{1,20}|\d\d?)\])"
# Not the square of km², nor the star of the grade A*.
_SIGNS = r"(?<=\w\w[^\Wm]|..[).]) ?(?:[*†‡]+|[⁰¹²³⁴-⁹][⁰¹²³⁴-⁹, ]*)$"
_DOTS = r"^\.(?=[^\W\d])|(?<=\w) ?(?:\.\.|…)[.… ]*$"
_NUMBERS = re.compile(
    r"(?:(?<=[^\W\dA-Z]{3})|(?<=\))|(?<=^19\d\d)|(?<=^20\d\d))"
    r" ?\(?(\d\d?(?:[, ] ?\d\d?)*)[)/]?$"
)
_LABEL_COLUMNS = 8


def with_plain_labels(
    frame: pl.DataFrame, named: Collection[str], footnotes: Sequence[str]
) -> pl.DataFrame:
    """`named` are the columns that have a header."""
    frame = _unindented(frame, named)
    plain = unmarking(frame.lazy(), frame, footnotes)
    return _with_sections(_filled_down(frame.with_columns(plain)))


def is_laid_out(frame: pl.DataFrame, named: Collection[str]) -> bool:
    """Whether a row's labels depend on the rows above it, or on how far they are indented."""
    return _with_sections(_filled_down(_unindented(frame, named))) is not frame


def unmarking(rows: pl.LazyFrame, sample: pl.DataFrame, footnotes: Sequence[str]) -> list[pl.Expr]:
    """What takes footnote marks off the labels, in the columns where the sample shows any."""
    plain = []
    for name in _marked_columns(sample, footnotes):
        cells = rows.select(pl.col(name).drop_nulls().unique()).collect(engine="streaming")
        labels = unmarked(cells.to_series().to_list(), footnotes)
        if changed := {old: new for old, new in labels.items() if old != new}:
            plain.append(pl.col(name).replace(changed))
    return plain


def _marked_columns(frame: pl.DataFrame, footnotes: Sequence[str]) -> list[str]:
    marks = r"[\[*†‡⁰¹²³⁴-⁹…]|^\.|\.\.$" + r"|[\d)/]$" * bool(footnotes)

    def are_labels(cells: pl.Series) -> bool:
        return cells.str.contains(r"\p{L}{3}|^(?:19|20)\d\d$").sum() > len(cells) / 2

    return [
        column.name
        for column in frame[:, :_LABEL_COLUMNS]
        if column.str.contains(marks).any() and are_labels(column.drop_nulls().unique())
    ]


def unmarked(labels: Collection[str], footnotes: Sequence[str] = ()) -> dict[str, str]:
    """Each label without the marks that would make "Fife [note 3]" or "Fife*" another area.

    A closing number is a mark only if a footnote has it, and other labels are not numbered alike.

    >>> list(unmarked(["Fife 1", "Ward 1", "Ward 2", "Angus*", "km²"], ["1 New", "2 Old"]).values())
    ['Fife', 'Ward 1', 'Ward 2', 'Angus', 'km²']
    """
    plain = {label: re.sub(f"{_NOTE_MARK}|{_SIGNS}|{_DOTS}", "", label.strip()) for label in labels}
    defined = {found[1] for line in footnotes if (found := re.match(r"\W?(\d\d?)\b", line))}
    numbered: dict[str, list[str]] = {}
    for label, text in plain.items() if defined else ():
        if found := _NUMBERS.search(text):
            is_mark = set(re.findall(r"\d+", found[1])) <= defined
            numbered.setdefault(text[: found.start()], []).append(label if is_mark else "")
    return plain | {alike[0]: stem for stem, alike in numbered.items() if len(alike) == 1}


def _unindented(frame: pl.DataFrame, named: Collection[str]) -> pl.DataFrame:
    """Names that step one column to the right for each level are one column."""
    steps = [
        column.name
        for column in frame[:, :_LABEL_COLUMNS]
        if column.has_nulls()
        and column.count()
        and (
            column.name not in named
            or roles.is_area_name(column.name)
            or not roles.stem(column.name)
        )
        and column.str.contains(r"\p{Ll}{2}|\p{Lu}{4}").all()
    ]
    if (
        len(steps) < 2
        or frame.select(pl.sum_horizontal(pl.col(steps).is_not_null()) > 1)[:, 0].any()
    ):
        return frame
    return frame.with_columns(pl.coalesce(steps)).drop(steps[1:])


def _filled_down(frame: pl.DataFrame) -> pl.DataFrame:
    """In the first columns, a member written once stands for the empty cells below it."""
    for column, beside in zip(frame[:, :3], frame[:, 1:4], strict=False):
        if column.null_count() <= 0.4 * frame.height or column[0] is None:
            break
        labels = column.drop_nulls().str.contains(r"\p{L}{2}|^(?:19|20)\d\d\b").all()
        # Each group of rows starts again with the same member of the next column.
        restarts = beside.filter(column.is_not_null())
        if (
            not labels
            or (column == column.shift(1)).any()
            or restarts.n_unique() * 2 > len(restarts)
        ):
            break
        frame = frame.with_columns(column.forward_fill())
    return frame


def _with_sections(frame: pl.DataFrame) -> pl.DataFrame:
    """A row with only a heading, such as "Males", is a dimension of the rows below it."""
    if frame.width < 3 or frame.height <= 3 or any(frame.row(0)[1:]):
        return frame
    first = frame.to_series()
    heads = frame[:, 1:].select(pl.all_horizontal(pl.all().is_null())).to_series()
    labels = first.filter(~heads)
    headings = first.filter(heads & ~first.is_in(labels.implode()))
    if headings.len() < 2 or labels.is_duplicated().sum() < labels.len() / 2:
        return frame
    heads &= first.is_in(headings.implode())
    section = first.set(~heads, None).forward_fill().rename(free_name("group", set(frame.columns)))
    return frame.insert_column(1, section).filter(~heads)
