"""Decide which cells of a category are the same label, and which are no label at all.

>>> cells = pl.Series(["Semi detached", "semi  Detached", "Semi detached", "Flat"])
>>> usual_spellings(distinct(cells), ())
('Semi detached', 'Flat')
"""

from collections.abc import Sequence

import polars as pl

from statloom.formats.writers import as_flat
from statloom.knowledge import facts
from statloom.values.cells import distinct, spread
from statloom.values.missing import marks_missing

_PUNCTUATION = ["-", "--", "---", "–", "—", ".", "_"]


def as_text(cells: pl.Series) -> pl.Series:
    """Text that is the same whether a code came as 1018, 1018.0 or "1018"."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None)
        return cells.cast(pl.String).str.strip_suffix(".0")
    return as_flat(cells).cast(pl.String)


def _key(text: pl.Expr, *, postcode: bool) -> pl.Expr:
    key = text.str.normalize("NFKC").str.to_lowercase().str.replace(r"^([0-9]+)\.0$", "${1}")
    if postcode:
        # Spreadsheets drop a postcode's leading zeros, and may group its thousands.
        return key.str.replace_all("[ ,.]", "").str.strip_chars_start("0")
    key = key.str.replace(r"(\p{L}{3})\.$", "${1}")
    return key.str.replace_all(r"([^0-9]) | ([^0-9])", "${1}${2}")


def _answers(text: pl.Series) -> pl.Series:
    """True for each way of writing yes, false for no, and null for anything else."""
    meanings = {
        word: answer == "yes" for answer in ("yes", "no") for word in facts("columns")[answer]
    }
    return text.str.to_lowercase().replace_strict(meanings, default=None, return_dtype=pl.Boolean)


def _are_answers(labels: pl.Series) -> bool:
    """Whether labels say yes or no. Single letters beyond a pair may be codes, such as T and N."""
    if not 0 < len(labels) < 40 or _answers(labels).has_nulls():
        return False
    spellings = labels.str.to_lowercase().unique()
    return (spellings.str.len_chars() > 1).any() or sorted(spellings) in (["n", "y"], ["f", "t"])


def are_serials(cells: pl.Series) -> bool:
    """Whether every cell is like 1042 or INV-1042, so that none needs tidying."""
    return cells.str.contains(r"^[0-9A-Za-z][0-9A-Za-z_-]*[0-9]$|^[0-9]$").all()


def markers_in(found: pl.DataFrame) -> tuple[str, ...]:
    """The doubtful markers, such as NA and a dash, that mean "missing" among these cells."""
    text = found.filter(~marks_missing(pl.col("text"), codes=True))["text"]
    doubtful = text.str.to_lowercase().is_in(["na", *_PUNCTUATION])
    others = text.filter(~doubtful)
    answers = (_answers(others).is_not_null() & (others.str.len_chars() > 1)).any()
    codes = others.str.contains(r"^[A-Z]{2,5}$").sum() > 0.7 * len(others) and not answers
    symbols = others.is_in(["+", "++"]).any() or others.str.contains(r"^[^\w]$").any()
    return (*([] if codes else ["NA", "na"]), *([] if symbols else _PUNCTUATION))


def case_matters(labels: pl.Series) -> bool:
    """Whether labels are short codes that use both cases on purpose, as genotypes do."""
    if not labels.str.contains(r"^\w{1,2}$").all():
        return False
    variants = labels.str.to_lowercase().value_counts(name="variants")
    repeated_letter = variants.filter(pl.col("variants") > 2)[:, 0].str.contains(r"^(aa|bb)$")
    return repeated_letter.any() or (variants["variants"] > 1).sum() > 4


def usual_spellings(
    found: pl.DataFrame, markers: Sequence[str], *, postcode: bool = False
) -> tuple[str, ...]:
    """The commonest spelling of each label, commonest label first."""
    found = present(found, markers).group_by("text", maintain_order=True).agg(pl.sum("n"))
    if postcode:
        written = pl.col("text").str.to_uppercase().str.strip_suffix(".0")
        found = found.with_columns(written.str.replace(r"^([0-9]{1,3})[,.]([0-9]{3})$", "${1}${2}"))
        found = found.sort(pl.col("text").str.len_chars(), descending=True, maintain_order=True)
    else:
        found = found.sort("n", descending=True, maintain_order=True)
        if _are_answers(found["text"]):
            return tuple(found["text"].filter(_answers(found["text"]).is_first_distinct()))
        if case_matters(found["text"]):
            return tuple(found["text"])
    key = _key(pl.col("text"), postcode=postcode)
    return tuple(found.filter(key.is_first_distinct())["text"])


def read_labels(
    cells: pl.Series, markers: Sequence[str], labels: Sequence[str], *, postcode: bool = False
) -> pl.Series:
    """Each cell in its label's usual spelling. A new label is kept as it is written."""
    if not labels and are_serials(cells):
        return cells
    found = present(distinct(cells), markers)
    if labels:
        key = _key(pl.col("text"), postcode=postcode)
        known = pl.DataFrame({"text": labels})
        usual = known.select(key=key, usual="text")
        found = found.with_columns(key=key)
        if _are_answers(known["text"]):
            usual, found = (f.with_columns(key=_answers(f["key"])) for f in (usual, found))
        found = found.join(usual.unique("key", keep="first"), on="key", how="left")
        exact = pl.col("text").is_in(known["text"].implode())
        found = found.with_columns(text=pl.coalesce(pl.when(~exact).then("usual"), "text"))
    if found["n"].sum() == cells.count() and (found["cell"] == found["text"]).all():
        return cells
    return spread(cells, found.select("cell", "text"))["text"].rename(cells.name)


def present(found: pl.DataFrame, markers: Sequence[str]) -> pl.DataFrame:
    text = pl.col("text")
    return found.filter(~marks_missing(text, codes=True) & ~text.is_in(list(markers)))
