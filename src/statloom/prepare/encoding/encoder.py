"""Learn how to encode a frame of numbers, dates and text.

Categories with many values, and text, become scores learned from the target. A training row's
own scores come from the other folds, so that they mislead a model no more than a new row's do.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from statloom.learn.folds import Split
from statloom.prepare.encoding import columns as encodings
from statloom.prepare.encoding.columns import EMPTY, Encoding, Feature

FEW_LEVELS = 12
MOST_INDICATORS = 40
MOST_TERMS = 20_000
# Terms and their weights are learned from this many texts at most.
MOST_TEXTS = 100_000
# Indicators are rationed so that the matrix stays near this many cells.
CELL_BUDGET = 60_000_000
# A value's own mean counts as much as the overall mean once it has this many rows.
PRIOR_ROWS = 3.0
WORD_PENALTY = 0.7

Learned = tuple[Encoding, list[np.ndarray]]


@dataclass(frozen=True)
class Encoder:
    columns: list[str]
    parts: list[Encoding]

    @cached_property
    def features(self) -> list[Feature]:
        return [feature for part in self.parts for feature in part.features()]

    @cached_property
    def sources(self) -> np.ndarray:
        """The column that each feature comes from."""
        place = {name: number for number, name in enumerate(self.columns)}
        return np.array([place[part.column] for part in self.parts for _ in part.features()])

    def encode(self, frame: pl.DataFrame) -> np.ndarray:
        return _matrix([each for part in self.parts for each in part.encode(frame[part.column])])

    def to_dict(self) -> dict[str, Any]:
        names = {kind: name for name, kind in encodings.ENCODINGS.items()}
        parts = [{"type": names[type(part)], **vars(part)} for part in self.parts]
        return {"columns": self.columns, "parts": parts}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        parts = [dict(part) for part in stored["parts"]]
        return cls(stored["columns"], [encodings.ENCODINGS[p.pop("type")](**p) for p in parts])


def learn_encoder(
    frame: pl.DataFrame, outcomes: np.ndarray, folds: list[Split]
) -> tuple[Encoder, np.ndarray]:
    """The encoder for new rows, and the features of these rows.

    `outcomes` has a column for each quantity to score by; `folds` must test every row once.
    """
    texts = [column for column in frame if column.dtype == pl.String]
    learned = [_plain(column) for column in frame if column.dtype != pl.String]
    ration = int(np.clip(CELL_BUDGET / frame.height / max(len(texts), 1) / 2, 4, MOST_INDICATORS))
    centred = outcomes - outcomes.mean(axis=0)
    scored = [column for column in texts if column.n_unique() > min(FEW_LEVELS, ration)]
    names = {column.name for column in scored}
    counts = {column.name: _commonest(column.fill_null(EMPTY)) for column in texts}
    learned += [_indicators(c, counts[c.name], 1, ration) for c in texts if c.name not in names]
    if scored:
        # What the rest leaves unexplained tells a dear make from one whose cars are merely new.
        rest = _unexplained([each for _, features in learned for each in features], centred)
    for column in sorted(scored, key=pl.Series.n_unique):
        learned.append(_indicators(column, counts[column.name], 5, ration))
        learned += _scores(column, counts.pop(column.name)["value"], centred, rest, folds, ration)
    encoder = Encoder(frame.columns, [part for part, _ in learned])
    return encoder, _matrix([each for _, features in learned for each in features])


def _matrix(features: list[np.ndarray]) -> np.ndarray:
    return np.stack(features, axis=1, dtype=np.float32, casting="unsafe")


def _plain(column: pl.Series) -> Learned:
    part: Encoding = encodings.Number(column.name, column.null_count() >= 3)
    if column.dtype.is_temporal():
        every = encodings.Date(column.name, list(encodings.DATE_PARTS)).encode(column)
        varies = [pl.Series(values).drop_nans().n_unique() > 1 for values in every]
        parts = [name for name, kept in zip(encodings.DATE_PARTS, varies, strict=True) if kept]
        part = encodings.Date(column.name, parts or [encodings.DATE_PARTS[0]])
    return part, part.encode(column)


def _unexplained(numbers: list[np.ndarray], outcomes: np.ndarray) -> np.ndarray:
    """Residuals of a ridge regression on the numbers, with their extremes pulled in."""
    if not numbers or len(numbers) > len(outcomes) / 5:
        return outcomes.copy()
    X = _matrix(numbers)
    for values in X.T:
        known = values[np.isfinite(values)]
        low, middle, high = np.quantile(known, [0.01, 0.5, 0.99]) if len(known) else (0, 0, 0)
        values[:] = (np.nan_to_num(values, nan=middle).clip(low, high) - middle) / (high - low or 1)
    X -= X.mean(axis=0, dtype=np.float64)
    gram = (X.T @ X).astype(np.float64) + 1e-4 * len(X) * np.eye(X.shape[1])
    return outcomes - X @ np.linalg.solve(gram, X.T @ outcomes.astype(np.float32)).astype("f4")


def _indicators(column: pl.Series, counts: pl.DataFrame, fewest_rows: int, ration: int) -> Learned:
    common = counts.head(min(counts.filter(pl.col("count") >= fewest_rows).height or 1, ration))
    # The second of two values says all that the first does.
    levels = (counts.tail(1) if counts.height <= 2 else common)["value"].to_list()
    part = encodings.Indicators(column.name, levels)
    return part, part.encode(column)


def _scores(
    column: pl.Series,
    levels: pl.Series,
    outcomes: np.ndarray,
    rest: np.ndarray,
    folds: list[Split],
    ration: int,
) -> Iterator[Learned]:
    """Scores for the column's values and words. What they explain is taken out of `rest`."""
    explained = np.zeros(len(rest))
    repeats = len(levels) < 0.9 * len(column)
    if repeats:
        both = np.hstack([outcomes, rest]) if outcomes.shape[1] == 1 else outcomes
        part, features = _level_scores(column, levels.to_list(), both, folds)
        explained = features[1]
        yield part, features
    texts = levels.gather_every(1 + len(levels) // MOST_TEXTS)
    found = encodings.terms(texts)
    if found.height > 1.5 * len(texts) or not repeats:
        # A term that only one value holds adds nothing to that value's own score.
        shared = _commonest(found["term"]).filter(pl.col("count") >= 2)
        if shared.height:
            vocabulary = shared["value"].head(MOST_TERMS).to_list()
            part, features = _words(column, vocabulary, rest, folds, ration)
            explained = features[0]
            yield part, features
    if rest.shape[1] == 1:
        rest[:, 0] -= explained


def _commonest(values: pl.Series) -> pl.DataFrame:
    counts = values.rename("value").value_counts()
    return counts.sort("count", "value", descending=[True, False])


def _level_scores(
    column: pl.Series, levels: list[str], outcomes: np.ndarray, folds: list[Split]
) -> Learned:
    places = encodings.positions(column, levels)

    def summarise(rows: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        counts = np.bincount(places[rows], minlength=len(levels))
        # Centring on these rows alone keeps a fold's own mean out of its scores.
        centred = outcomes[rows] - outcomes[rows].mean(axis=0)
        sums = [np.bincount(places[rows], each, len(levels)) for each in centred.T]
        return counts, np.column_stack(sums) / (counts + PRIOR_ROWS)[:, None]

    features = np.empty((len(column), outcomes.shape[1] + 1))
    for train, test in folds:
        counts, scores = summarise(train)
        features[test, :-1] = scores[places[test]]
    counts, scores = summarise(slice(None))
    # A new row's value was seen `counts` times; a training row's, once less than that.
    features[:, -1] = np.log1p(counts[places] - 1)
    return encodings.LevelScores(column.name, levels, counts, scores), list(features.T)


def _words(
    column: pl.Series, vocabulary: list[str], outcomes: np.ndarray, folds: list[Split], ration: int
) -> Learned:
    from scipy.sparse.linalg import lsqr

    matrix = encodings.term_matrix(column, vocabulary)
    order = np.argsort(-matrix.sum(axis=0), kind="stable")
    matrix, vocabulary = csr_array(matrix[:, order]), [vocabulary[place] for place in order]
    scaled = encodings.unit_rows(matrix)

    def weights(rows: np.ndarray) -> np.ndarray:
        rows = rows[:: 1 + len(rows) // MOST_TEXTS]
        texts, centred = scaled[rows], outcomes[rows] - outcomes[rows].mean(axis=0)
        solutions = [lsqr(texts, each, WORD_PENALTY, iter_lim=30)[0] for each in centred.T]
        return np.column_stack(solutions)

    features = np.empty(outcomes.shape)
    for train, test in folds:
        features[test] = scaled[test] @ weights(train)
    n_flagged = min(int((matrix.sum(axis=0) >= 5).sum()), ration)
    part = encodings.Words(column.name, vocabulary, n_flagged, weights(np.arange(len(column))))
    return part, [*features.T, *part.flags(matrix)]
