"""Count the words, word pairs and letter groups of texts, as sparse matrices."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from scipy import sparse

from statloom.catalogues.texts import split_words

LETTER_GROUPS = (3, 4, 5)
LONGEST_WORD = 40


def count_terms(terms: pl.Series, pairs: bool = False) -> tuple[sparse.csr_array, pl.Series]:
    """How often each list holds each term, and perhaps each two in a row; and the terms."""
    long = terms.rename("term").to_frame().with_row_index("row").explode("term").drop_nulls()
    if pairs:
        joined = pl.concat_str("term", pl.col("term").shift(-1), separator=" ")
        adjacent = long.select("row", term=pl.when(pl.col("row").diff(-1) == 0).then(joined))
        long = pl.concat([long, adjacent.drop_nulls()])
    vocabulary = long["term"].unique(maintain_order=True)
    columns = long["term"].cast(pl.Enum(vocabulary)).to_physical().cast(pl.Int32).to_numpy()
    rows = long["row"].cast(pl.Int32).to_numpy()
    ones = np.ones(len(rows), dtype=np.float32)
    return sparse.csr_array((ones, (rows, columns)), (len(terms), len(vocabulary))), vocabulary


def count_letter_groups(texts: Sequence[str]) -> sparse.csr_array:
    """Runs of letters within words, which find the parts of compounds such as "Kitaplätze"."""
    words, vocabulary = count_terms(split_words(texts))
    padded = " " + vocabulary.str.head(LONGEST_WORD) + " "
    starts = padded.to_frame("word").with_row_index("row")
    starts = starts.with_columns(at=pl.int_ranges(pl.col("word").str.len_chars() - 2)).explode("at")
    groups = pl.concat(
        starts.filter(pl.col("at") + size <= pl.col("word").str.len_chars()).select(
            "row", term=pl.col("word").str.slice(pl.col("at"), size)
        )
        for size in LETTER_GROUPS
    )
    return (
        words @ count_terms(groups.group_by("row").agg("term").sort("row")["term"].list.sort())[0]
    )


def tf_idf(counts: sparse.csr_array, fitted_on: Iterable[int] | np.ndarray) -> sparse.csr_array:
    """Rows of unit length. Only the rows `fitted_on` decide how rare a term is."""
    known = counts[np.asarray(fitted_on)]
    holders = np.bincount(known.indices, minlength=counts.shape[1])
    rarity = (np.log((1 + known.shape[0]) / (1 + holders)) + 1) * (holders > 0)
    weighted = counts.copy()
    weighted.data = ((1 + np.log(counts.data)) * rarity[counts.indices]).astype(np.float32)
    lengths = np.sqrt(weighted.power(2).sum(axis=1))
    weighted.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(weighted.indptr))
    weighted.eliminate_zeros()
    return weighted
