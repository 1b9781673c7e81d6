"""What a dataset says about itself, and its words."""

from collections.abc import Sequence

import polars as pl

# Chinese and Japanese have no spaces, so each character stands as a word.
WORD = r"[\p{Han}\p{Hiragana}\p{Katakana}]|[\p{L}\p{M}\p{N}--[\p{Han}\p{Hiragana}\p{Katakana}]]+"


def dataset_texts(datasets: pl.DataFrame) -> list[str]:
    """What each dataset says about itself, most telling first."""
    parts = (pl.col("title"), pl.col("tags").list.join(", "), pl.col("description"))
    joined = pl.concat_str([p.replace("", None) for p in parts], separator=". ", ignore_nulls=True)
    return datasets.select(joined).to_series().to_list()


def split_words(texts: Sequence[str] | pl.Series) -> pl.Series:
    """
    >>> split_words(["Air-quality (PM10)", "水質"]).to_list()
    [['air', 'quality', 'pm10'], ['水', '質']]
    """
    lowered = pl.Series("term", texts, dtype=pl.String).str.to_lowercase().str.normalize("NFKC")
    return lowered.str.extract_all(WORD)
