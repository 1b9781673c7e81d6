"""What every job returns: numbers, from which its words, files and report derive."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from statloom.errors import Conflict
from statloom.files import replacing, to_json, write_atomically

if TYPE_CHECKING:
    import polars as pl

FORMAT_VERSION = 1


class Result(ABC):
    """The base of each job's result."""

    # The report's Jinja template, as a path below the `statloom` package.
    template: ClassVar[str] = "report/templates/plain.html"

    @abstractmethod
    def summary(self) -> str:
        """The answer in plain words."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints and `result.json` holds."""

    def remarks(self) -> Sequence[str]:
        """Doubts, repairs and defaults that the user should hear of."""
        return ()

    def overview(self) -> pl.DataFrame | None:
        """A short table to show under the summary."""
        return None

    def files(self) -> Mapping[str, pl.DataFrame | str | bytes]:
        """What `save` writes beside the report, by relative path."""
        return {}

    def html(self) -> str:
        """The report, as one page that needs no network."""
        from statloom.report.page import render_page

        return render_page(self.template, result=self)

    def to_json(self) -> str:
        notes = list(self.remarks())
        return to_json({"format_version": FORMAT_VERSION, "notes": notes, **self.to_dict()})

    def save(self, folder: str | Path, *, inputs: Iterable[Path] = ()) -> None:
        """Write the report, `result.json` and the job's files, but never over one of `inputs`."""
        from statloom.formats.writers import write_frame

        contents = {**self.files(), "report.html": self.html(), "result.json": self.to_json()}
        refuse_overwriting(inputs, [Path(folder, name) for name in contents])
        # None takes its place until all are written, so a full disk cannot mix two results.
        with ExitStack() as written:
            for name, content in reversed(contents.items()):
                scratch = written.enter_context(replacing(Path(folder, name)))
                if isinstance(content, str | bytes):
                    write_atomically(scratch, content)
                else:
                    write_frame(content, scratch)

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        table = self.overview()
        words = "".join(f"<p>{escape(line)}</p>" for line in self.summary().splitlines())
        return words + ("" if table is None else table._repr_html_())


def refuse_overwriting(inputs: Iterable[Path], outputs: Sequence[Path]) -> None:
    for source in inputs:
        if any(target.exists() and target.samefile(source) for target in outputs):
            raise Conflict(f"The output would overwrite the input {source}. Choose another --out.")
