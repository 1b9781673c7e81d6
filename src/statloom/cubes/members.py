"""The members of a dimension: coded as integers for speed, and recognised as totals."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from numpy.typing import NDArray

from statloom.knowledge import facts

_SPACED_SIGN = re.compile(r" ?([-+/,()<>]) ?")


def encode(column: pl.Series) -> tuple[list[str | None], NDArray[np.uint32]]:
    """A column's distinct members, and the place of each cell among them."""
    categories = pl.Categories.random()
    # Polars forgets the categories as soon as no series of that type is left.
    coded = column.cast(pl.String).cast(pl.Categorical(categories))
    members: list[str | None] = categories.to_series().to_list()
    codes = coded.to_physical()
    if codes.null_count():
        codes = codes.fill_null(len(members))
        members.append(None)
    return members, codes.to_numpy()


def decode(name: str, members: Sequence[str | None], codes: NDArray[np.integer]) -> pl.Series:
    return pl.Series(name, members, pl.String).gather(codes)


def plain_member(text: str) -> str:
    """One form for spaces and accents that look the same."""
    return " ".join(unicodedata.normalize("NFC", text).split())


@dataclass
class Spellings:
    """Makes one member of "Male" and "MALE", and of "16-24" and "16 - 24".

    Short codes such as mW and MW stay apart.
    """

    first: dict[str, str] = field(default_factory=dict)
    merged: dict[str, str] = field(default_factory=dict)

    def member(self, cell: str) -> str:
        text = plain_member(cell)
        key = unicodedata.normalize("NFKC", text).replace("–", "-").replace(" & ", " and ")
        if sum(map(str.isalpha, key)) + (key.isupper() or key[1:].islower()) > 3 and "/" not in key:
            key = key.casefold().removesuffix(".")
        key = _SPACED_SIGN.sub(r"\1", key)
        chosen = self.first.setdefault(key, text)
        if chosen != text:
            self.merged[text] = chosen
        return chosen


def is_total(member: str | None) -> bool:
    """Whether a member stands for all the others of its dimension.

    >>> [is_total(member) for member in ("All", "_T", "All ages", "Allotments")]
    [True, True, True, False]
    """
    words = re.findall(r"[^\W_]+", (member or "").casefold())
    totals = facts("roles")["totals"]
    return " ".join(words) in totals["names"] or (bool(words) and words[0] in totals["openings"])
