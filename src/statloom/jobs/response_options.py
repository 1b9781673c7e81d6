"""The options by which `match`, `features` and `study` name a response and its features."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from statloom.jobs.options import Options, argument, option, workspace_option

if TYPE_CHECKING:
    from statloom.combine.features import Matching
    from statloom.combine.library import Library
    from statloom.combine.response import Response


def years_back_option() -> Any:
    return option(
        3,
        help="How many years old a feature may be; a cube with nothing so recent gives its latest.",
        minimum=0,
        maximum=200,
    )


@dataclass(frozen=True)
class ResponseOptions(Options):
    cube: str = argument("The id of the cube that holds what you want to predict.")
    period: str | None = option(None, help="The period to predict, such as 2012 or 2019/20.")
    where: Mapping[str, str] = option(
        (), help="Fix a dimension, the measure or the unit, as in measure=Mean."
    )
    level: str | None = option(
        None, help="The kind of area, by name or code prefix; else the one with most values."
    )
    within: str | None = option(None, help="Use only the areas inside this one.")
    change_from: str | None = option(
        None, help="Predict the change since this period, from what was known then."
    )
    per: str | None = option(
        None, help="Divide the response by this cube: CUBE or CUBE:DIMENSION=MEMBER."
    )
    years_back: int = years_back_option()
    exclude: tuple[str, ...] = option((), help="Leave this cube out.")
    include: tuple[str, ...] = option(
        (), help="Use this cube even if it gives the answer away, or holds only counts."
    )
    ratio: tuple[str, ...] = option((), help="Add a ratio of two cubes, as in births/deaths.")
    with_history: bool = option(False, help="Admit the response's own earlier periods.")
    workspace: Path | None = workspace_option()

    def response(self, library: Library) -> Response:
        from statloom.combine.response import choose_response

        return choose_response(
            library,
            self.cube,
            self.period,
            self.where,
            self.level,
            self.within,
            self.change_from,
            self.per,
        )

    def matching(
        self, library: Library | None = None, response: Response | None = None
    ) -> Matching:
        """The response, and each cube's verdict as far as summaries tell."""
        from statloom.combine.features import Matching, Rules
        from statloom.combine.library import Library
        from statloom.workspace.store import Workspace

        self.progress("Matching datasets", 0, None)
        library = library or Library(Workspace.open(self.workspace))
        rules = Rules(self.years_back, self.exclude, self.include, self.with_history, self.ratio)
        return Matching(library, response or self.response(library), rules)
