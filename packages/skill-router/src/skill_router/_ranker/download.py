"""Where the `[local]` extra's embedding model is, and how it gets there."""

import os
from pathlib import Path
from typing import NamedTuple

from typesafe_client import SettingsError

from .._settings import DEFAULT_MODEL, is_folder

TOKENIZER = "tokenizer.json"
# The first that is there is used. The quantized one is a quarter of the size, and loads sooner.
NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")


class ModelFiles(NamedTuple):
    """An embedding model on this machine."""

    network: Path
    tokenizer: Path

    def identity(self) -> str:
        """Changes when either file does."""
        return ascii([(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in self])


def has_extra() -> bool:
    """Whether `[local]` is installed."""
    from importlib.util import find_spec

    return all(map(find_spec, ["onnxruntime", "tokenizers", "numpy", "huggingface_hub"]))


def find_model(name: str | None, cache: Path) -> ModelFiles | None:
    """The model, if it is on this machine and can be run."""
    folder = _folder(name or DEFAULT_MODEL, cache)
    if os.path.isfile(folder / TOKENIZER) and has_extra():
        for network in NETWORKS:
            if os.path.isfile(folder / network):
                return ModelFiles(folder / network, folder / TOKENIZER)
    return None


def fetch_model(name: str | None, cache: Path) -> ModelFiles:
    """The model, downloaded if need be. Raises SettingsError."""
    name = name or DEFAULT_MODEL
    if not find_model(name, cache) and not is_folder(name):
        _download(name, _folder(name, cache))
    if model := find_model(name, cache):
        return model
    raise SettingsError(
        f"{name} is not an ONNX embedding model: it needs {TOKENIZER}, and one of "
        f"{', '.join(NETWORKS)}. Change the embedding_model setting"
    )


def _download(name: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        hf_hub_download(name, TOKENIZER, local_dir=folder)
        for network in NETWORKS:
            try:
                hf_hub_download(name, network, local_dir=folder)
            except RemoteEntryNotFoundError:
                continue
            return
    except Exception as error:  # The hub's client raises those of its HTTP library too.
        cause = str(error).strip().partition("\n")[0]
        raise SettingsError(
            f"{name} could not be downloaded ({cause}). Try again, or name a model's folder in "
            "the embedding_model setting"
        ) from None


def _folder(name: str, cache: Path) -> Path:
    return Path(name) if is_folder(name) else cache / "models" / name.replace("/", "--")
