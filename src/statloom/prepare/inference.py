"""Decide from its cells and its name what a column holds."""

import re
from contextlib import suppress

import polars as pl

from statloom.errors import Ambiguous
from statloom.knowledge import facts
from statloom.prepare.column import ColumnKind
from statloom.prepare.labels import are_serials, as_text, markers_in, present, usual_spellings
from statloom.values import Notation, Numbers, is_missing, parse_dates, parse_quantities
from statloom.values.cells import distinct
from statloom.values.dates import date_share, from_serials
from statloom.values.numbers import plain_numbers
from statloom.values.quantities import LABELLED, RANGE, UNKNOWN_UNIT
from statloom.values.units import unit_in_name

_SAMPLE, _LONG_COLUMN = 3000, 30_000
_FEW_LABELS = 12
_LETTERED_POSTCODE = (
    r"(?i)^\s*(?:[a-z]{1,2}[0-9][a-z0-9]? [0-9][a-z]{2}|[a-z][0-9][a-z] [0-9][a-z][0-9])\s*$"
)


def infer_kind(cells: pl.Series, notation: Notation, *, keep: bool = False) -> ColumnKind:
    """A column to `keep`, such as a target, is never an id, a constant or free text."""
    name, words = cells.name, _words(cells.name)
    if cells.dtype in (pl.Date, pl.Datetime):
        return _unless_constant(ColumnKind(name, "date"), cells, keep)
    if cells.dtype in (pl.Enum, pl.Categorical):
        return _declared(cells.cast(pl.String), keep)
    if not cells.dtype.is_numeric():
        cells = as_text(cells)
    filled = cells.drop_nulls()
    if not keep and re.fullmatch(r"column_\d+", name) and 0 < len(filled) < 0.1 * len(cells):
        return ColumnKind(name, "constant", "unnamed and nearly empty")
    sample = as_text(filled.gather_every(1 + len(filled) // _SAMPLE))
    sample = sample.filter(~is_missing(sample))
    if sample.is_empty():
        return _labelled(as_text(cells), words, keep)
    if _is_postcode(sample, words):
        text = as_text(cells)
        found = distinct(text)
        markers = markers_in(found)
        labels = usual_spellings(found, markers, postcode=True)
        kind = ColumnKind(name, "postcode", "a place's code", markers=markers, labels=labels)
        return _unless_constant(kind, text, keep)
    if _is_date(sample, words):
        dates = parse_dates(from_serials(as_text(cells)), notation, months=True)
        return _unless_constant(
            ColumnKind(name, "date", date_order=dates.order), dates.values, keep
        )
    if not _is_code(sample, words, keep) and (cells.dtype.is_numeric() or _is_quantity(sample)):
        return _number(cells, notation, words, keep)
    return _labelled(as_text(cells), words, keep)


def names_individuals(cells: pl.Series) -> bool:
    """Whether a column is called `id`, `patient_no` or, with many whole values, `customer`."""
    words = _words(re.sub(r"(?i)(?<=\w{4})id$", " id", cells.name))
    if words[1:]:
        return _numbers_individuals(words) or (
            _named(words[-2:-1], "person") and words[-1] == "name"
        )
    if _named(words, "person"):
        whole = not cells.dtype.is_float() or (cells % 1 == 0).all()
        return whole and cells.n_unique() > _FEW_LABELS
    return words[0] in ("id", "uuid", "guid", "pid", "vin")


def _numbers_individuals(words: list[str]) -> bool:
    return any(_named(words[-2:-1], whom) for whom in ("person", "thing")) and any(
        _named(words[-1:], how) for how in ("identifier", "counter")
    )


def is_clock(values: pl.Series) -> bool:
    """Whether typed values say when each row is from."""
    named = values.name.lower() in facts("columns")["clock"]
    return values.dtype.is_temporal() or (named and values.dtype.is_numeric())


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return re.findall(r"[^\W_]+", re.sub(r"post\W?_?code|post code", "postcode", spaced)) or [""]


def _named(words: list[str], topic: str) -> bool:
    return any(word in facts("columns")[topic] for word in words)


def _unless_constant(kind: ColumnKind, values: pl.Series, keep: bool) -> ColumnKind:
    # One value among gaps still tells the rows apart, as a tick does.
    if keep or values.n_unique() > 1 or (len(values) < 2 and values.count()):
        return kind
    reason = "the same in every row" if values.count() else "empty"
    return ColumnKind(kind.name, "constant", reason, markers=kind.markers, labels=kind.labels)


def _is_postcode(sample: pl.Series, words: list[str]) -> bool:
    place = [word for word in words if word not in ("code", "area", "district", "sector")][-1:]
    if _named(place, "postcode") and "per" not in words and "by" not in words:
        shaped = sample.str.contains(r"^\s*[\w\s,.-]{2,10}(?:\.0)?\s*$") & sample.str.contains(
            "[0-9]"
        )
        return shaped.sum() >= 0.8 * len(sample)
    return sample.str.contains(_LETTERED_POSTCODE).sum() >= 0.8 * len(sample)


def _is_date(sample: pl.Series, words: list[str]) -> bool:
    if sample.cast(pl.Float64, strict=False).count() > len(sample) / 2:
        if _named([words[0], words[-1]], "date") and (from_serials(sample) != sample).all():
            return True
        compact = sample.str.contains(r"^[0-9]{8}$").all()
        plausible = compact and (_named(words, "time") or sample.n_unique() > 20)
        return plausible and date_share(sample) > 0.98
    shaped = sample.str.contains(r"[0-9][-/. ]+\w|\w[-/. ]+[0-9]{2}|[0-9]{8}T")
    return shaped.sum() > len(sample) / 2 and date_share(sample, months=True) >= 0.8


def _is_code(sample: pl.Series, words: list[str], keep: bool) -> bool:
    """Digits that name something and measure nothing."""
    if not sample.str.contains(r"^\s*[0-9]+(?:\.0)?\s*$").all():
        return False
    lengths = sample.str.strip_chars().str.len_bytes()
    padded = sample.str.contains(r"^\s*0[0-9]{2}").any() or (
        sample.str.contains(r"^\s*0[0-9]").any() and not _named(words, "time")
    )
    named = _named([words[0], words[-1]], "identifier")
    named |= _numbers_individuals(words)
    named |= words[1:] == ["code"] and lengths.n_unique() == 1
    return padded or (not keep and (named or (lengths > 15).all()))


def _is_quantity(sample: pl.Series) -> bool:
    if sample.cast(pl.Float64, strict=False).null_count() == 0:
        return True
    if sample.str.contains("[0-9]").sum() < 0.4 * len(sample):
        return False
    read = parse_quantities(sample, Notation(likely_decimal="point"))
    share = read.values.count() / len(sample)
    few = sample.n_unique() <= _FEW_LABELS

    def mostly(flag: str) -> bool:
        return (read.flags == flag).sum() > read.values.count() / 2

    bare_ranges = sample.str.contains(r"^[0-9]+-[0-9]+$").sum() > len(sample) / 2
    if bare_ranges or (mostly(RANGE) and (read.unit is None or few)):
        return False  # bands, or telephone numbers
    phrases = sample.str.contains(r"\p{L}{3} .*[0-9].* \p{L}{3}|[0-9] \p{Lu}\p{Ll}+ \p{Lu}")
    if mostly(UNKNOWN_UNIT) and phrases.sum() > len(sample) / 2:
        return False  # a sentence or an address
    if mostly(LABELLED) and (read.values % 1 == 0).all() and not sample.str.contains("[.:]").all():
        return False  # Zone 3
    if mostly(UNKNOWN_UNIT) and few and sample.str.contains(r"[0-9][\p{L}_]").any():
        return False  # 4WD
    unread = sample.filter(read.unread)
    codes = unread.str.contains(r"^\s*(?:\p{L}+-?[0-9]\w*|[0-9]+\p{Lu})\s*$").sum()
    if read.unit is None and codes > max(0.05 * len(sample), len(unread) / 2):
        return False  # 316, 320 and X5
    counts = (read.values.abs() <= 20).all() or unread.str.contains("[0-9]").any()
    if few and counts and (len(unread) - unread.n_unique()) > 0.05 * len(sample):
        return False  # 1, 2, 3 and "4 or more"
    other_units = (read.unread & read.flags.is_not_null()).sum() if not mostly(UNKNOWN_UNIT) else 0
    if read.unit is not None and share + int(other_units) / len(sample) >= 0.8 and share >= 0.3:
        return True
    return share >= 0.8 or (share >= 0.5 and unread.n_unique() <= 3)


def _number(cells: pl.Series, notation: Notation, words: list[str], keep: bool) -> ColumnKind:
    read = _read_enough(cells, notation)
    values = read.values.drop_nulls()
    if not keep and len(read.values) == len(cells) and (reason := _why_counter(values, words)):
        return ColumnKind(cells.name, "id", reason)
    # A mark that was only presumed must not pass as evidence when the column is read.
    presumed = any("--decimal" in note for note in read.notes)
    decimal = None if presumed else read.decimal
    kind = ColumnKind(
        cells.name, "number", unit=read.unit, decimal=decimal, sentinels=_sentinels(values)
    )
    return _unless_constant(kind, read.values, keep or read.unread.any())


def _read_enough(cells: pl.Series, notation: Notation) -> Numbers:
    """Read the column, or if it is long and typed by hand, a sample with any codes for missing."""
    unit = unit_in_name(cells.name)
    if len(cells) > _LONG_COLUMN and plain_numbers(cells, notation) is None:
        codes = [str(code) for code in facts("notation")["missing"]["sentinels"]]
        sample = cells.gather_every(len(cells) // _SAMPLE)
        sample = pl.concat([sample, cells.filter(cells.is_in(codes))])
        with suppress(Ambiguous):  # the other cells may settle it
            read = parse_quantities(sample, notation, unit=unit)
            if read.values.n_unique() > 2:
                return read
    return parse_quantities(cells, notation, unit=unit)


def _why_counter(values: pl.Series, words: list[str]) -> str | None:
    if len(values) < 3 or not (values % 1 == 0).all():
        return None
    named = _named(words[-1:], "counter") or words[0] in ("column", "unnamed", "")
    named |= words[-1].endswith("id") and len(values) >= 30 and values.is_sorted()
    counts_up = (values.diff().drop_nulls() == 1).all() and not _named(words, "time")
    if counts_up and (named or (len(values) >= 30 and values[0] in (0, 1))):
        return "counts the rows"
    if named and words[0] != "column" and len(values) >= 20 and values.n_unique() == len(values):
        return "a different number in every row"
    return None


def _sentinels(values: pl.Series) -> tuple[float, ...]:
    """Codes such as -999, known by the gulf between them and all real values."""
    coded = values.is_in([float(code) for code in facts("notation")["missing"]["sentinels"]])
    rest = values.filter(~coded)
    if not coded.any() or len(rest) < 5:
        return ()
    low, high = rest.to_numpy().min(), rest.to_numpy().max()
    reach = 5 * max(abs(low), abs(high))
    return tuple(
        code
        for code, count in values.filter(coded).value_counts().sort(values.name).iter_rows()
        if (code < 0 and (low >= 0 or -code > reach)) or (code > reach and count > 1)
    )


def _declared(text: pl.Series, keep: bool) -> ColumnKind:
    found = distinct(text).sort("n", descending=True, maintain_order=True)["cell"]
    if not keep and len(found) >= 20 and len(found) == text.count():
        return ColumnKind(text.name, "id", "different in every row")
    # Short labels are codes, in which case may matter.
    own = (
        found.str.len_chars() < 3
    ) | found.str.to_lowercase().str.strip_chars().is_first_distinct()
    labels = tuple(found.filter(own & (found != "?")))
    kind = ColumnKind(text.name, "category", labels=labels, declared=True)
    return _unless_constant(kind, text, keep)


def _why_id(n_different: int, n_filled: int, words: list[str]) -> str | None:
    share = n_different / max(n_filled, 1)
    named = _named([words[0], words[-1]], "identifier") or _named(words[-1:], "counter")
    if (named and share > 0.8 and n_different > 1) or (share > 0.95 and n_different >= 10):
        return f"different in {'every' if share == 1 else 'nearly every'} row"
    return None


def _labelled(text: pl.Series, words: list[str], keep: bool) -> ColumnKind:
    serials = not keep and are_serials(text[:100]) and are_serials(text)
    if serials and (reason := _why_id(text.drop_nulls().n_unique(), text.count(), words)):
        return ColumnKind(text.name, "id", reason, markers=markers_in(distinct(text[:_SAMPLE])))
    found = distinct(text)
    markers = markers_in(found)
    filled = present(found, markers)
    different, n_filled = filled["text"].unique(), int(filled["n"].sum())
    if not keep and len(different) > 1:
        share = len(different) / n_filled
        n_words = 1 + different.str.count_matches(r"[ ,;|]+").to_numpy().mean()
        if n_words >= 3 and (len(different) > 40 or (share > 0.9 and len(different) >= 10)):
            return ColumnKind(text.name, "text", "many different phrases", markers=markers)
        if reason := _why_id(len(different), n_filled, words):
            return ColumnKind(text.name, "id", reason, markers=markers)
    labels = usual_spellings(found, markers)
    kind = ColumnKind(text.name, "category", markers=markers, labels=labels)
    states = [*labels[:2], *([None] if n_filled < len(text) else [])]
    return _unless_constant(kind, pl.Series(states * min(2, len(text)), dtype=pl.String), keep)
