"""Find datasets by the words that they use (BM25) and by what they mean."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from statloom.catalogues.folding import folded_words, singular
from statloom.catalogues.texts import dataset_texts, split_words
from statloom.formats.catalogues.catalogue import Catalogue

# Robertson and Zaragoza's (2009) usual constants.
SATURATION, LENGTH_EFFECT = 1.2, 0.75
FIELD_WEIGHTS = {"title": 3, "tags": 2, "description": 1, "publisher": 1}
# A longer word that contains the one sought, as German compounds do, counts for this much.
PART_WEIGHT, SHORTEST_PART = 0.5, 5
# Below this cosine a dataset that shares no word with the query is no hit.
LEAST_COSINE = 0.35
# A text must hold this share of what the best holds of the query, by rarity: "in" is not enough.
LEAST_OF_BEST = 0.2
WORDS_WEIGHT = 0.3
UNTITLED_WEIGHT = 0.8


class Index:
    """One catalogue, ready to search. Datasets with the same text are scored once."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        numbered = catalogue.datasets.with_row_index("row")
        first = numbered.select(pl.col("row").min().over(list(FIELD_WEIGHTS))).to_series()
        firsts, self.text_of = np.unique(first.to_numpy(), return_inverse=True)
        distinct = catalogue.datasets[firsts]
        self.texts = dataset_texts(distinct)
        self.titled = (distinct["title"] != "").to_numpy()
        self.tag_uses = catalogue.datasets["tags"].explode().drop_nulls().value_counts()
        # Filled by the first search by meaning, for each model's fingerprint.
        self.vectors: dict[str, np.ndarray] = {}

        fields = distinct.with_columns(pl.col("tags").list.join(" "))
        uses = pl.concat(
            split_words(fields[name]).to_frame().with_row_index("text").with_columns(n=weight)
            for name, weight in FIELD_WEIGHTS.items()
        )
        uses = uses.explode("term").drop_nulls()
        folded = {word: _folded(word) for word in uses["term"].unique().to_list()}
        self.vocabulary = pl.Series(list(folded.values()), dtype=pl.String).unique()
        word = pl.col("term").replace(folded).cast(pl.Enum(self.vocabulary)).to_physical()
        counts = uses.group_by("text", word).agg(pl.col("n").sum()).sort("term", "text")
        # A text, a word that it holds, and how strongly.
        self._holders, self._words, times = (column.to_numpy() for column in counts)
        lengths = np.bincount(self._holders, times, len(self.texts))
        damping = 1 - LENGTH_EFFECT + LENGTH_EFFECT * lengths / max(lengths.mean(), 1)
        self._strengths = times / (times + SATURATION * damping[self._holders])

    def matches(self, word: str) -> np.ndarray:
        """How strongly each text holds the word, from 0 to 1."""
        holds = self.vocabulary == word
        strength = self._summed(holds)
        if len(word) >= SHORTEST_PART:
            within = self._summed(self.vocabulary.str.contains(word, literal=True) & ~holds)
            strength = np.maximum(strength, PART_WEIGHT * np.minimum(within, 0.8))
        return strength

    def _summed(self, wanted: pl.Series) -> np.ndarray:
        found = wanted.to_numpy()[self._words]
        return np.bincount(self._holders[found], self._strengths[found], len(self.texts))


def _folded(word: str) -> str:
    return singular(word) if word.isascii() and word.isalpha() else "".join(folded_words(word))


def word_scores(indexes: Sequence[Index], query: str) -> list[np.ndarray]:
    """BM25 over all the indexes together, as a share of the best score that the query allows."""
    scores, held = ([np.zeros(len(index.texts)) for index in indexes] for _ in range(2))
    size, total = sum(map(len, scores)), 0.0
    for word in dict.fromkeys(map(_folded, split_words([query])[0])):
        matches = [index.matches(word) for index in indexes]
        holders = sum(map(np.count_nonzero, matches))
        rarity = np.log(1 + (size - holders + 0.5) / (holders + 0.5))
        total += rarity
        for score, rarities, match in zip(scores, held, matches, strict=True):
            score += rarity * match
            rarities += rarity * (match > 0)
    least = LEAST_OF_BEST * max(each.max() for each in held)
    return [
        score * (each >= least) / (total or 1) for score, each in zip(scores, held, strict=True)
    ]


def combined(index: Index, words: np.ndarray | None, cosines: np.ndarray | None) -> np.ndarray:
    """A score for each dataset, and zero for those that are no hit."""
    if words is None or cosines is None:
        alone = words if cosines is None else cosines * (cosines >= LEAST_COSINE)
        scores = np.ones(len(index.texts)) if alone is None else alone
    else:
        # One common word in a long query makes no hit.
        is_hit = (words >= 0.15) | (cosines >= LEAST_COSINE)
        scores = is_hit * (WORDS_WEIGHT * words + (1 - WORDS_WEIGHT) * np.maximum(cosines, 0))
    return (scores * np.where(index.titled, 1, UNTITLED_WEIGHT))[index.text_of]


def related_tags(hits: pl.DataFrame, indexes: Sequence[Index], most: int = 8) -> list[str]:
    """The tags that set the best hits apart from the catalogues as a whole."""
    weights = (
        hits.explode("tags").drop_nulls("tags").group_by("tags").agg(pl.col("score").pow(3).sum())
    )
    everywhere = pl.concat(index.tag_uses for index in indexes).group_by("tags").sum()
    size = sum(index.catalogue.datasets.height for index in indexes)
    ranked = weights.join(everywhere, on="tags").sort(
        -pl.col("score") * (size / pl.col("count")).log(), "tags"
    )
    return ranked["tags"].head(most).to_list()
