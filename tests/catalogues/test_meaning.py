import os
import subprocess
import sys

import huggingface_hub
import numpy as np
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from statloom.catalogues.meaning import SentenceModel, sentence_model
from statloom.errors import NotFound, Unavailable, Unreadable
from tests.catalogues.samples import model


def test_a_text_is_encoded_once_and_alike_in_any_company(tmp_path, monkeypatch):
    monkeypatch.setenv("STATLOOM_CACHE", str(tmp_path))
    fresh, encoded = SentenceModel(model().files), []
    monkeypatch.setattr(
        fresh, "encode", lambda texts: encoded.extend(texts) or model().encode(texts)
    )

    first = fresh.embed(["bus", "a much longer text about schools", "bus"], jobs=2)
    again = fresh.embed(["bus", "tram"], jobs=1)

    assert encoded == ["bus", "a much longer text about schools", "tram"]
    assert np.array_equal(first[2], again[0])
    assert np.array_equal(first[0], model().encode(["bus"])[0])


def test_a_folder_can_be_the_model(tmp_path):
    with pytest.raises(NotFound, match="must hold"):
        sentence_model(tmp_path)
    (tmp_path / "tokenizer.json").symlink_to(model().files.tokeniser)
    (tmp_path / "model.onnx").write_bytes(b"cut short")
    with pytest.raises(Unreadable, match="cannot be loaded"):
        sentence_model(tmp_path).encode(["bus"])
    (tmp_path / "model_quantized.onnx").symlink_to(model().files.network)

    assert np.array_equal(sentence_model(tmp_path).encode(["bus"]), model().encode(["bus"]))


def test_the_runtime_keeps_no_telemetry(tmp_path):
    (tmp_path / "tokenizer.json").symlink_to(model().files.tokeniser)
    (tmp_path / "model.onnx").symlink_to(model().files.network)
    script = "from statloom.catalogues.meaning import *; sentence_model('.').encode(['bus'])"
    home = {"HOME": str(tmp_path / "home"), "PATH": os.environ["PATH"]}
    (tmp_path / "home").mkdir()

    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=home, check=True)

    assert list((tmp_path / "home").iterdir()) == []


def test_offline_the_message_says_what_to_do(monkeypatch):
    def offline(*arguments, **settings):
        raise LocalEntryNotFoundError("no connection")

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *arguments: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)

    with pytest.raises(Unavailable, match=r"paraphrase-multilingual.*into a folder"):
        sentence_model("multilingual")
