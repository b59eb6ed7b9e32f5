"""Finds a model's files, on the Hugging Face Hub or in a folder, and tells models apart."""

import hashlib
import json
import os
import re
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from venire.home import home_path
from venire.problems import InputError

IMAGE_ENCODER = "google/siglip2-base-patch16-224"
TEXT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NOT_INSTALLED = (
    "Embeddings need Venire's `local` extra. In the repository, run: pip install '.[local]'"
)
# Neither code nor pickles are ever fetched.
DOWNLOADED = ["*.json", "*.safetensors", "*.model", "*.txt"]
IMAGE_SETTINGS = ("preprocessor_config.json", "processor_config.json")
TEXT_SETTINGS = ("tokenizer_config.json", "tokenizer.json", "vocab.txt")
POOLING, TEXT_LENGTH = "1_Pooling/config.json", "sentence_bert_config.json"
SAMPLE_BYTES = 1024
MAX_HEADER_BYTES = 100_000_000  # the safetensors format's own limit
_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*")


class EncoderError(InputError):
    """A model that cannot be found, loaded or run."""


def is_installed() -> bool:
    return all(find_spec(name) for name in ("torch", "transformers"))


def check_model_name(name: str) -> None:
    if not _NAME.fullmatch(name) or len(name) > 200:
        raise EncoderError(
            f"{name!r} is not a model's name. Give a name on the Hugging Face Hub, or put the"
            " model in the folder VENIRE_MODELS."
        )


def find_model(name: str, revision: str = "") -> tuple[Path, str]:
    """Returns the folder of a model in `VENIRE_MODELS` or on the hub, and its revision there.

    No name reaches any other folder, so a name may come from a browser or a study file.
    """
    check_model_name(name)
    folder = Path(os.environ.get("VENIRE_MODELS") or home_path() / "models", name)
    if folder.is_dir():
        return folder, ""
    if not is_installed():
        raise EncoderError(NOT_INSTALLED)
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    download = partial(
        snapshot_download, name, revision=revision or None, allow_patterns=DOWNLOADED
    )
    # A model that is here already is used as it is, so no fit waits for a hub that is blocked.
    # Another program may have fetched it without the files that say how to prepare its input.
    with suppress(OSError, ValueError):
        folder = Path(download(local_files_only=True))
        is_prepared = any((folder / each).is_file() for each in (*IMAGE_SETTINGS, POOLING))
        if is_prepared and any(folder.glob("*.safetensors")):
            return folder, folder.name
    try:
        folder = Path(download())
    except Exception as error:  # its HTTP library's errors come through as they are
        raise EncoderError(
            f"The model {name!r} is not in the folder VENIRE_MODELS, and the Hugging Face Hub did"
            f" not give it: {first_words(error)}"
        ) from error
    return folder, folder.name


def fingerprint(folder: Path) -> str:
    """Digests a model's settings and the start of each tensor. A name can come to mean another."""
    digest, weights = hashlib.sha256(), sorted(folder.glob("*.safetensors"))
    if not (weights and (folder / "config.json").is_file()):
        raise ValueError("it needs a config.json, and weights in a .safetensors file")
    for name in ("config.json", *IMAGE_SETTINGS, POOLING, TEXT_LENGTH):
        if (folder / name).is_file():
            digest.update((folder / name).read_bytes())
    for path in weights:
        with path.open("rb") as stream:
            size = int.from_bytes(stream.read(8), "little")
            header = json.loads(stream.read(min(size, MAX_HEADER_BYTES)))
            header.pop("__metadata__", None)
            for start, end in sorted(tensor["data_offsets"] for tensor in header.values()):
                stream.seek(8 + size + start)
                digest.update(stream.read(min(end - start, SAMPLE_BYTES)))
    return digest.hexdigest()[:32]


def first_words(error: BaseException) -> str:
    return " ".join(str(error).split())[:300] or type(error).__name__
