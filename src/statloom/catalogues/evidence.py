"""Gather, for each dataset and category, what the words, their meaning and the lattice say."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from statloom.catalogues.concept_votes import ConceptVotes
from statloom.catalogues.duplicates import near_duplicates
from statloom.catalogues.mapping import reduced
from statloom.catalogues.reduction import Embed
from statloom.catalogues.ridge import View, ridge_scores
from statloom.catalogues.terms import count_letter_groups, count_terms, tf_idf
from statloom.catalogues.texts import dataset_texts, split_words
from statloom.errors import TooLarge
from statloom.formats.catalogues.catalogue import Catalogue
from statloom.progress import Progress

FIELDS = ("title", "description", "tags", "publisher")
# The regression holds a square matrix of this side: 576 MB.
MOST_EXAMPLES = 12_000
MOST_SCORES = 20_000_000
MOST_CHARACTERS = 5000
LETTER_CHARACTERS = 1200

Signals = dict[str, np.ndarray]


@dataclass(frozen=True)
class Lesson:
    """Which examples to learn from. Groups lie together, in random order."""

    known: np.ndarray
    # The last so many are also scored, each without its own group.
    n_checked: int

    @property
    def checked(self) -> np.ndarray:
        return self.known[len(self.known) - self.n_checked :]


class Examples:
    """One portal's datasets. Those that agree in every field and category are one example."""

    def __init__(self, catalogue: Catalogue, titles: pl.Series | None = None) -> None:
        """`titles` are what near copies are known by, where the catalogue's own are hidden."""
        titles = catalogue.datasets["title"] if titles is None else titles
        keys = [*FIELDS, "categories", "known_by"]
        numbered = catalogue.datasets.with_row_index("row").with_columns(known_by=titles)
        # For each dataset, its example.
        first = numbered.select(pl.col("row").min().over(keys)).to_series().to_numpy()
        firsts, self.of_dataset, self.copies = np.unique(first, False, True, True)
        self.frame = catalogue.datasets[firsts]
        self.categories = catalogue.distinct("categories")
        self.labels = [catalogue.label(each) for each in self.categories]
        if len(firsts) * len(self.categories) > MOST_SCORES:
            raise TooLarge(
                f"{len(firsts):,} datasets in {len(self.categories):,} categories is past the "
                f"limit of {MOST_SCORES:,} pairs. Check which column was read as categories."
            )
        places = {category: place for place, category in enumerate(self.categories)}
        self.truth = np.zeros((len(firsts), len(places)), dtype=bool)
        for row, categories in enumerate(self.frame["categories"].to_list()):
            self.truth[row, [places[each] for each in categories]] = True
        self.texts = dataset_texts(self.frame)
        self.groups = near_duplicates(titles.gather(firsts).to_list(), self.texts)

    def lesson(self, rows: np.ndarray, seed: int, most_checked: int = MOST_EXAMPLES) -> Lesson:
        """Learn from these examples, or past the limit from a sample that spares small groups."""
        random = np.random.default_rng(seed)
        rows = random.permutation(rows)
        turn = pl.DataFrame({"group": self.groups[rows]}).select(
            pl.row_index().rank().over("group")
        )
        rows = rows[np.argsort(turn.to_series().to_numpy(), kind="stable")[:MOST_EXAMPLES]]
        order = random.permutation(self.groups.max() + 1)[self.groups[rows]]
        known = rows[np.argsort(order, kind="stable")]
        starts = np.flatnonzero(np.diff(self.groups[known], prepend=-1))
        first = starts[starts <= max(len(known) - most_checked, 0)][-1]
        return Lesson(known, len(known) - int(first))

    def weights(self, rows: np.ndarray) -> np.ndarray:
        """A series of near copies says more than one dataset, and less than as many others."""
        return np.bincount(self.groups[rows])[self.groups[rows]] ** -0.5


class TextEvidence:
    def __init__(self, examples: Examples, embed: Embed) -> None:
        self.examples = examples
        frame = examples.frame
        publishers = frame["publisher"].to_list()
        whole = [
            f"{who} {text[:MOST_CHARACTERS]}"
            for who, text in zip(publishers, examples.texts, strict=True)
        ]
        names = [" ".join(words) for words in split_words(examples.labels).to_list()]
        letters = count_letter_groups(
            [*(text[:LETTER_CHARACTERS] for text in examples.texts), *names]
        )
        self._words = count_terms(split_words(whole), pairs=True)[0]
        self._letters = letters[: frame.height]
        self.headline = count_letter_groups(
            (frame["title"] + " " + frame["tags"].list.join(" ")).to_list()
        )
        self._publisher = count_terms(frame.select(pl.concat_list("publisher")).to_series())[0]
        self.vectors = embed(examples.texts)
        self._name_meaning = self.vectors @ embed(names).T
        # The share of a category's name that a dataset spells out.
        name_letters = tf_idf(letters, np.arange(letters.shape[0]))[frame.height :].power(2)
        self._name_words = (self._letters.sign() @ name_letters.T).toarray() ** 2

    def signals(self, lesson: Lesson, unknown: np.ndarray, progress: Progress) -> Signals:
        """Scores for the lesson's checked examples, and then for the unknown ones."""
        known, examples = lesson.known, self.examples
        centred = self.vectors - self.vectors[known].mean(axis=0)
        centred /= np.linalg.norm(centred, axis=1, keepdims=True) + 1e-6
        letters = sparse.hstack(
            [tf_idf(each, known) for each in (self._letters, self.headline)], "csr"
        )
        views = {
            "words": View(tf_idf(self._words, known), penalty=0.2),
            "letters": View(letters * np.float32(0.5**0.5), penalty=0.25),
            "meaning": View(self._publisher * np.float32(0.26), penalty=0.2, vectors=centred),
        }
        signals = {}
        for done, (name, view) in enumerate(views.items()):
            progress("Learning the categories", done, len(views))
            signals[name], signals[f"nearest {name}"] = ridge_scores(
                view,
                known,
                examples.truth[known],
                examples.groups[known],
                lesson.n_checked,
                unknown,
            )
        rows = np.concatenate([lesson.checked, unknown])
        signals["name meaning"] = self._name_meaning[rows] - self._name_meaning[known].mean(axis=0)
        signals["name words"] = self._name_words[rows]
        return signals


class LatticeEvidence:
    def __init__(self, examples: Examples, merges: Mapping[str, str]) -> None:
        self.examples = examples
        self.votes = ConceptVotes(reduced(examples.frame["tags"].to_list(), merges))

    def signals(self, lesson: Lesson, unknown: np.ndarray) -> Signals:
        examples, weights = self.examples, np.zeros(len(self.examples.groups))
        weights[lesson.known] = examples.weights(lesson.known)
        rows = np.concatenate([lesson.checked, unknown])
        best, typical = self.votes.scores(examples.truth, weights, examples.groups, rows)
        return {"best concept": best, "typical concept": typical}


def size_signal(examples: Examples, lesson: Lesson, unknown: Sequence[int] | np.ndarray) -> Signals:
    """How large each category is, as seen from outside a dataset's own group."""
    known, groups = lesson.known, examples.groups
    by_group = np.zeros((groups.max() + 1, len(examples.categories)), dtype=np.float32)
    np.add.at(by_group, groups[known], examples.truth[known] * examples.weights(known)[:, None])
    others = by_group.sum(axis=0) - by_group[groups[np.concatenate([lesson.checked, unknown])]]
    others = np.maximum(others, 0) + 0.3
    return {"size": np.log(others / others.sum(axis=1, keepdims=True))}
