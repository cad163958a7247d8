"""Finding a model's files from its Hugging Face name or its folder."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from taxo_platform.domain.errors import UnavailableError
from taxo_platform.progress import log

# Weights come as safetensors only: the other formats are pickles, which can run code.
_FILES = ["*.json", "*.txt", "*.jinja", "*.model", "model*.safetensors", "*/model.safetensors"]
_SKIPPED = ["onnx/*", "openvino/*", "runs/*"]


@dataclass(frozen=True)
class ModelFiles:
    name: str
    revision: str
    folder: Path

    @property
    def weights(self) -> list[Path]:
        return sorted(self.folder.glob("*.safetensors"))


def is_folder(name: str) -> bool:
    return os.path.isdir(os.path.expanduser(name))  # noqa: PTH111, PTH112 - these two never raise


def locate(name: str, revision: str | None = None) -> ModelFiles:
    """Use the copy on this machine if there is one, and download it otherwise."""
    files = _from_folder(Path(name).expanduser().resolve()) if is_folder(name) else _from_hub(name, revision)
    parts = {path.parent for path in files.folder.glob("*/pytorch_model.bin")}
    if not files.weights or not all((part / "model.safetensors").exists() for part in parts):
        raise UnavailableError(
            f"The model {name!r} lacks .safetensors weights. Other weight files are pickles, which are "
            "never loaded: convert them, or choose another model."
        )
    if revision and files.revision != revision:
        raise UnavailableError(f"The files of the model {name!r} changed since training. Train again.")
    return files


def _from_folder(folder: Path) -> ModelFiles:
    digest = hashlib.sha1(usedforsecurity=False)
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha1").digest())
    return ModelFiles(str(folder), digest.hexdigest(), folder)


def _from_hub(name: str, revision: str | None) -> ModelFiles:
    from huggingface_hub import errors, snapshot_download

    def snapshot(*, local: bool) -> ModelFiles:
        folder = snapshot_download(
            name, revision=revision, allow_patterns=_FILES, ignore_patterns=_SKIPPED, local_files_only=local
        )
        return ModelFiles(name, Path(folder).name, Path(folder))

    try:
        try:
            return snapshot(local=True)
        except errors.LocalEntryNotFoundError:
            log.info("Downloading the model %s", name)
            return snapshot(local=False)
    except (OSError, errors.HFValidationError, errors.HTTPError) as error:
        raise UnavailableError(
            f"The model {name!r} is not a folder, and could not be downloaded from Hugging Face "
            f"({str(error).strip().splitlines()[0]}). Check its name and your connection."
        ) from None
