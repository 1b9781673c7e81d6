"""Take a lookup or boundaries out of the workspace."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from statloom.cubes.names import slug
from statloom.errors import Ambiguous, NotFound, choices_hint
from statloom.jobs.job import job
from statloom.jobs.options import Options, argument, option, workspace_option
from statloom.jobs.result import Result
from statloom.workspace.store import Workspace


@dataclass(frozen=True)
class RemoveAreasOptions(Options):
    id: str = argument("The name that it is kept under, as `areas list` gives it.")
    kind: str | None = option(
        None,
        help="Which to remove, where a lookup and boundaries share the name.",
        choices=("lookup", "boundaries"),
    )
    workspace: Path | None = workspace_option()


@dataclass(frozen=True, repr=False)
class RemoveAreasResult(Result):
    removed: str
    kind: str

    def summary(self) -> str:
        return f"Removed the {self.kind} {self.removed} from the workspace."

    def to_dict(self) -> dict[str, Any]:
        return {"removed": self.removed, "kind": self.kind}


@job(RemoveAreasOptions)
def remove_areas(options: RemoveAreasOptions) -> RemoveAreasResult:
    """Remove a lookup or boundaries. The file that it came from is left alone."""
    from statloom.workspace.areas import KINDS, remove, stored_ids

    workspace, id = Workspace.open(options.workspace), slug(options.id)
    stored = {k: stored_ids(workspace, k) for k in KINDS if options.kind in (None, KINDS[k])}
    kinds = [kind for kind, ids in stored.items() if id in ids]
    if not kinds:
        hint = choices_hint(id, (each for ids in stored.values() for each in ids))
        raise NotFound(f"The workspace has no lookup or boundaries named {options.id!r}. {hint}")
    if len(kinds) > 1:
        raise Ambiguous(f"A lookup and boundaries are both named {id!r}. Choose with --kind.")
    remove(workspace, kinds[0], id)
    return RemoveAreasResult(id, KINDS[kinds[0]])
