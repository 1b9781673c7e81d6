"""Find a sentence model's files in a folder or the Hugging Face cache, or download them once."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from statloom.errors import NotFound, Unavailable
from statloom.knowledge import facts
from statloom.progress import Progress

DEFAULT_MODEL = "english"
TOKENISER = "tokenizer.json"
NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


class ModelFiles(NamedTuple):
    network: Path
    tokeniser: Path


def locate_model(name: str | Path | None, progress: Progress) -> ModelFiles:
    """`name` is a short name from the knowledge file, a folder, or a Hugging Face id."""
    named = facts("catalogues")["models"]
    typed = str(name or DEFAULT_MODEL)
    if typed not in named and Path(typed).is_dir():
        if files := _in_folder(Path(typed)):
            return files
        raise NotFound(f"{typed} must hold {TOKENISER} and an ONNX file such as {NETWORKS[0]}.")
    repository = named.get(typed, typed)
    if not _HUB_ID.fullmatch(repository):
        raise NotFound(
            f"There is no model {typed!r}. Give --sentence-model {', '.join(named)}, a folder, or "
            "a Hugging Face id such as owner/name."
        )
    return _cached(repository) or _download(repository, progress)


def _in_folder(folder: Path) -> ModelFiles | None:
    network = next((folder / each for each in NETWORKS if (folder / each).is_file()), None)
    if network and (folder / TOKENISER).is_file():
        return ModelFiles(network.absolute(), (folder / TOKENISER).absolute())
    return None


def _cached(repository: str) -> ModelFiles | None:
    from huggingface_hub import try_to_load_from_cache

    tokeniser = try_to_load_from_cache(repository, TOKENISER)
    return _in_folder(Path(tokeniser).parent) if isinstance(tokeniser, str) else None


def _download(repository: str, progress: Progress) -> ModelFiles:
    import httpx2
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError
    from tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, *arguments: Any, **settings: Any) -> None:
            super().__init__(total=settings.get("total"), disable=True)
            self.n = settings.get("initial", 0)

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            progress("Downloading the sentence model, once", int(self.n), self.total)

    def fetch(file: str) -> Path:
        return Path(hf_hub_download(repository, file, tqdm_class=Reporter))

    progress("Downloading the sentence model, once", 0, None)
    try:
        tokeniser = fetch(TOKENISER)
        for network in NETWORKS:
            try:
                return ModelFiles(fetch(network), tokeniser)
            except RemoteEntryNotFoundError:
                continue
    except (OSError, ValueError, httpx2.HTTPError) as error:
        raise Unavailable(
            f"The sentence model {repository} is not on this computer, and could not be "
            f"downloaded ({type(error).__name__}). Check its name and connect to the internet "
            f"once, or copy its {TOKENISER} and {NETWORKS[0]} into a folder and give that as "
            "--sentence-model. With --reduce none or --by words, no model is needed."
        ) from None
    raise NotFound(f"{repository} has no ONNX file. Choose a model that has {NETWORKS[1]}.")
