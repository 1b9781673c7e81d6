"""How each kind of column becomes features. Every encoding is plain data once learned."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

# Stands for an empty cell among a column's categories; no typed value is empty.
EMPTY = ""
WORD = r"\d+(?:[.,]\d+)?\w*|\w+"
MOST_WORDS_PER_CELL = 200
CHARACTERS_AT_ONCE = 1_000_000
DATE_PARTS = ("days since 1970", "month", "weekday", "hour")


class Feature(NamedTuple):
    """`role` is `number`, `indicator` or `score` (learned from the target)."""

    label: str
    role: str


def days(dates: pl.Series) -> pl.Series:
    return dates.dt.epoch("s") / 86400


def positions(values: pl.Series, known: list[str]) -> np.ndarray:
    """Each value's place among the known ones, or their count if it is new."""
    places = values.fill_null(EMPTY).cast(pl.Enum(known), strict=False).to_physical()
    return places.cast(pl.Int64).fill_null(len(known)).to_numpy()


def terms(texts: pl.Series) -> pl.DataFrame:
    """The distinct words and pairs of neighbouring words in each text, by row."""
    return _all_terms(texts).unique(maintain_order=True)


def _all_terms(texts: pl.Series) -> pl.DataFrame:
    lists = texts.str.to_lowercase().str.extract_all(WORD).list.head(MOST_WORDS_PER_CELL)
    words = lists.to_frame("term").with_row_index("row").explode("term").drop_nulls()
    pairs = words.with_columns(pl.col("term") + " " + pl.col("term").shift(-1)).filter(
        pl.col("row") == pl.col("row").shift(-1)
    )
    return pl.concat([words, pairs])


def term_matrix(texts: pl.Series, vocabulary: list[str]) -> csr_array:
    """Which terms each text holds. A text is split once, however often it occurs."""
    texts, known = texts.fill_null(EMPTY), pl.Enum(vocabulary)
    distinct = texts.unique(maintain_order=True)
    step = max(CHARACTERS_AT_ONCE * len(distinct) // (int(distinct.str.len_bytes().sum()) + 1), 1)
    blocks = []
    for start in range(0, len(distinct), step):
        some = distinct.slice(start, step)
        found = _all_terms(some).cast({"term": known}, strict=False).drop_nulls()
        cells = (found["row"].to_numpy(), found["term"].to_physical().to_numpy())
        blocks.append(csr_array((np.ones(found.height, bool), cells), (len(some), len(vocabulary))))
    matrix = vstack(blocks, "csr").astype(np.float64)
    if len(distinct) == len(texts):
        return matrix
    return matrix[texts.replace_strict(distinct, np.arange(len(distinct))).to_numpy()]


def unit_rows(matrix: csr_array) -> csr_array:
    """Scale rows to one length, so that a long text does not outweigh a short one."""
    matrix.sort_indices()
    counts = np.diff(matrix.indptr)
    weights = np.repeat(1 / np.sqrt(np.maximum(counts, 1)), counts)
    return csr_array((weights, matrix.indices, matrix.indptr), matrix.shape)


@dataclass(frozen=True)
class Number:
    column: str
    flag_gaps: bool

    def features(self) -> list[Feature]:
        flag = [Feature(f"{self.column} is empty", "indicator")] * self.flag_gaps
        return [Feature(self.column, "number"), *flag]

    def encode(self, values: pl.Series) -> list[np.ndarray]:
        numbers = np.clip(values.to_numpy(), -1e30, 1e30)
        return [numbers, np.isnan(numbers)][: 1 + self.flag_gaps]


@dataclass(frozen=True)
class Date:
    column: str
    parts: list[str]

    def features(self) -> list[Feature]:
        return [Feature(f"{self.column} ({part})", "number") for part in self.parts]

    def encode(self, values: pl.Series) -> list[np.ndarray]:
        every = (days(values), values.dt.month(), values.dt.weekday(), values.dt.hour())
        named = dict(zip(DATE_PARTS, every, strict=True))
        return [named[part].cast(pl.Float64).to_numpy() for part in self.parts]


@dataclass(frozen=True)
class Indicators:
    """One yes-or-no feature for each of the commonest values."""

    column: str
    levels: list[str]

    def features(self) -> list[Feature]:
        return [Feature(f"{self.column} is {v or 'empty'}", "indicator") for v in self.levels]

    def encode(self, values: pl.Series) -> list[np.ndarray]:
        places = positions(values, self.levels)
        return [places == place for place in range(len(self.levels))]


@dataclass(frozen=True)
class LevelScores:
    """Each value's shrunken mean outcomes (zero for a new value), and how common it is."""

    column: str
    levels: list[str]
    counts: Any
    scores: Any

    def features(self) -> list[Feature]:
        common = Feature(f"how common the {self.column} is", "score")
        return [*_score_features(self.column, self.scores), common]

    def encode(self, values: pl.Series) -> list[np.ndarray]:
        table = np.column_stack([self.scores, np.log1p(self.counts)])
        return list(np.vstack([table, 0 * table[:1]])[positions(values, self.levels)].T)


@dataclass(frozen=True)
class Words:
    """The sum of each term's learned weight, and indicators for the first `n_flagged` terms."""

    column: str
    vocabulary: list[str]
    n_flagged: int
    scores: Any

    def features(self) -> list[Feature]:
        flagged = self.vocabulary[: self.n_flagged]
        flags = [Feature(f"{self.column} has “{term}”", "indicator") for term in flagged]
        return [*_score_features(f"the words in {self.column}", self.scores), *flags]

    def encode(self, values: pl.Series) -> list[np.ndarray]:
        matrix = term_matrix(values, self.vocabulary)
        return [*(unit_rows(matrix) @ np.asarray(self.scores)).T, *self.flags(matrix)]

    def flags(self, matrix: csr_array) -> list[np.ndarray]:
        return list(matrix[:, : self.n_flagged].astype(bool).toarray().T)


def _score_features(subject: str, scores: Any) -> list[Feature]:
    count = len(scores[0])
    numbers = [f" {number}" for number in range(1, count + 1)] if count > 1 else [""]
    return [Feature(f"learned score{number} for {subject}", "score") for number in numbers]


Encoding = Number | Date | Indicators | LevelScores | Words
ENCODINGS: dict[str, Any] = {
    "number": Number,
    "date": Date,
    "indicators": Indicators,
    "level_scores": LevelScores,
    "words": Words,
}
