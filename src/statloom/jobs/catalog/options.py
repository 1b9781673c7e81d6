"""The options that the catalogue jobs share, and the steps that go with them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from statloom.errors import BadOption
from statloom.jobs.options import Options, argument, jobs_option, option, workspace_option

if TYPE_CHECKING:
    from collections.abc import Sequence

    import numpy as np
    import polars as pl

    from statloom.catalogues.meaning import SentenceModel
    from statloom.formats.catalogues.catalogue import Catalogue
    from statloom.workspace.catalogues import Catalogues


def name_argument() -> Any:
    return argument("The catalogue's name, as `catalog list` shows it.")


def reduce_option(default: str) -> Any:
    return option(
        default,
        help="How to merge tags: by the meaning of whole tags, by the paper's rule, or not at all.",
        choices=("none", "paper", "meaning"),
    )


@dataclass(frozen=True)
class StoreOptions(Options):
    workspace: Path | None = workspace_option()

    def store(self, create: bool = False) -> Catalogues:
        from statloom.workspace.catalogues import Catalogues
        from statloom.workspace.store import Workspace

        return Catalogues(Workspace.open(self.workspace, create))


@dataclass(frozen=True)
class MeaningOptions(StoreOptions):
    sentence_model: str = option(
        "english",
        help="What reads meaning: english, multilingual, a Hugging Face id or a folder.",
        role="input",
    )
    jobs: int | None = jobs_option()

    def model(self) -> SentenceModel:
        from statloom.catalogues.meaning import sentence_model

        return sentence_model(self.sentence_model, self.progress)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return self.model().embed(texts, jobs=self.jobs, progress=self.progress)


@dataclass(frozen=True)
class ReductionOptions(MeaningOptions):
    reduce: str = reduce_option("meaning")
    threshold: float = option(
        0.8, help="The cosine above which tags may merge.", minimum=0.5, maximum=1
    )
    vectors: Path | None = option(None, help="A GloVe text file, for --reduce paper.", role="input")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.vectors and self.reduce != "paper":
            raise BadOption("--vectors serves the paper's rule alone. Add --reduce paper.")

    def proposed_mapping(self, catalogue: Catalogue) -> pl.DataFrame:
        """What the chosen rule makes of the tags, before the keeper has a say."""
        from statloom.catalogues import mapping, reduction
        from statloom.catalogues.word_vectors import read_word_vectors

        def from_file(words: Sequence[str]) -> np.ndarray:
            return read_word_vectors(Path(str(self.vectors)), words, self.progress)

        self.progress("Merging tags", 0, None)
        uses, merges = catalogue.uses("tags"), {}
        if uses and self.reduce == "paper":
            embed = from_file if self.vectors else self.embed
            merges = reduction.merge_as_published(list(uses), embed, self.threshold)
        elif uses and self.reduce == "meaning":
            knows = self.model().knows
            merges = reduction.merge_by_meaning(list(uses), self.embed, knows, self.threshold)
        return mapping.mapping_frame(uses, merges)

    def merges(self, catalogue: Catalogue, name: str | None) -> dict[str, str]:
        """The merges in force, with the keeper's decisions if the catalogue is a stored one."""
        from statloom.catalogues.mapping import replacements, with_decisions

        if self.reduce == "none":
            return {}
        verdicts = self.store().decisions(name).merges if name else {}
        return replacements(with_decisions(self.proposed_mapping(catalogue), verdicts))
