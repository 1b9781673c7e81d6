"""Turn texts into vectors whose cosine says how alike their meanings are.

Each text passes through the model alone. A quantised model rescales by the whole batch, so
batching would make a text's vector, and every result, depend on its neighbours.
"""

import hashlib
import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cache, cached_property, partial
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np

from statloom.catalogues.model_files import ModelFiles, locate_model
from statloom.errors import Unreadable
from statloom.files import cache_folder, file_hash
from statloom.parallel import run_all
from statloom.progress import Progress, silent

# Time grows with the tokens read, and twice as many make the suggestions no better.
MOST_TOKENS = 64
# Far more than fills the tokens; it spares the tokeniser the rest of a long description.
MOST_CHARACTERS = 750
TEXTS_A_TASK = 64
KEYS_A_QUERY = 500


class SentenceModel:
    """An ONNX sentence model with mean pooling, behind a cache on disk."""

    def __init__(self, files: ModelFiles) -> None:
        self.files = files
        self.fingerprint = f"{file_hash(files.network)[:24]}-{MOST_TOKENS}"

    @cached_property
    def _runtime(self) -> tuple[Any, Any, set[str]]:
        # Its official builds would otherwise report their use to their maker.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = settings.inter_op_num_threads = 1
        settings.log_severity_level = 4
        try:
            tokeniser = Tokenizer.from_file(str(self.files.tokeniser))
            session = onnxruntime.InferenceSession(
                str(self.files.network), settings, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # noqa: BLE001 - neither library has a narrower base class
            raise Unreadable(
                f"The model at {self.files.network} cannot be loaded ({error}). "
                "Download it again, or choose another with --sentence-model."
            ) from None
        tokeniser.padding, tokeniser.truncation = None, Truncation(MOST_TOKENS)
        return tokeniser.compile(), session, {each.name for each in session.get_inputs()}

    def knows(self, word: str) -> bool:
        """Whether the model has learnt this word, and does not piece it together from letters."""
        tokeniser = self._runtime[0]
        pieces = len(tokeniser.encode(word, add_special_tokens=False))
        return pieces == 1 or (pieces == 2 and len(word) >= 7)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors straight from the model, at the precision in which they are cached."""
        tokeniser, session, wanted = self._runtime
        vectors = []
        for text in texts:
            ids = np.array([tokeniser.encode(text[:MOST_CHARACTERS]).ids], dtype=np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            states = session.run(None, {name: inputs[name] for name in wanted})[0][0]
            vector = states.mean(axis=0) if states.ndim == 2 else states
            vectors.append(vector / np.linalg.norm(vector))
        return np.array(vectors, dtype=np.float16)

    def embed(
        self, texts: Sequence[str], *, jobs: int | None = None, progress: Progress = silent
    ) -> np.ndarray:
        """A unit vector for each text. Each distinct text is encoded once, ever."""
        places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
        keys = {hashlib.blake2b(text.encode(), digest_size=16).digest(): text for text in places}
        path = cache_folder() / f"meanings-{self.fingerprint}.sqlite"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(path, timeout=120)) as store:
                found = self._through_cache(store, keys, jobs, progress)
        except (sqlite3.DatabaseError, OSError) as error:
            raise Unreadable(
                f"The cache {path} cannot be used ({error}). Delete it, or set STATLOOM_CACHE "
                "to a folder that you can write to."
            ) from None
        if not found:
            return np.zeros((0, 1), dtype=np.float32)
        rows = np.frombuffer(b"".join(found[key] for key in keys), dtype=np.float16)
        return rows.reshape(len(keys), -1).astype(np.float32)[[places[text] for text in texts]]

    def _through_cache(
        self,
        store: sqlite3.Connection,
        texts: dict[bytes, str],
        jobs: int | None,
        progress: Progress,
    ) -> dict[bytes, bytes]:
        store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        found: dict[bytes, bytes] = {}
        for keys in batched(texts, KEYS_A_QUERY, strict=False):
            marks = ",".join("?" * len(keys))
            found.update(store.execute(f"SELECT * FROM vectors WHERE key IN ({marks})", keys))
        missing = [key for key in texts if key not in found]
        if not missing:
            return found
        self._runtime  # noqa: B018 - loaded once, before the threads start
        tasks = list(batched(missing, TEXTS_A_TASK, strict=False))
        encoded = run_all((partial(self.encode, [texts[k] for k in keys]) for keys in tasks), jobs)
        fresh: dict[bytes, bytes] = {}
        for done, (keys, vectors) in enumerate(zip(tasks, encoded, strict=True), start=1):
            fresh.update(zip(keys, map(np.ndarray.tobytes, vectors), strict=True))
            # Saved as it goes, so that an interrupted run resumes where it stopped.
            if done % 8 == 0 or done == len(tasks):
                with store:
                    store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", fresh.items())
                found |= fresh
                fresh = {}
            progress("Reading meanings", min(done * TEXTS_A_TASK, len(missing)), len(missing))
        return found


def sentence_model(name: str | Path | None = None, progress: Progress = silent) -> SentenceModel:
    """The model of that name, Hugging Face id or folder, downloaded if need be."""
    files = locate_model(name, progress)
    return _loaded(files, files.network.stat().st_mtime_ns)


@cache
def _loaded(files: ModelFiles, _modified: int) -> SentenceModel:
    return SentenceModel(files)
