"""A model that embeds images, texts or both."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from venire.encoders.cache import EmbeddingCache
from venire.encoders.sources import (
    IMAGE_SETTINGS,
    NOT_INSTALLED,
    TEXT_SETTINGS,
    EncoderError,
    find_model,
    fingerprint,
    first_words,
    is_installed,
)
from venire.progress import Progress

# So many are read, embedded and cached at a time. An interrupted run loses no more.
IMAGES_AT_ONCE = 64
TEXTS_AT_ONCE = 512


@dataclass(frozen=True)
class Encoder:
    """Gives each image or text a row of length 1, in the order given."""

    name: str
    folder: Path
    fingerprint: str
    revision: str = ""
    """Its commit on the hub, if it came from there."""
    cache: EmbeddingCache | None = None
    is_folder: bool = False
    """Whether its name is a path."""

    @classmethod
    def named(cls, name: str, revision: str = "", cache: EmbeddingCache | None = None) -> Self:
        """Finds a model in the folder of models, or else downloads it. It never opens a path."""
        folder, revision = find_model(name, revision)
        return cls(name, folder, _fingerprint(name, folder), revision, cache)

    @classmethod
    def in_folder(cls, folder: Path, cache: EmbeddingCache | None = None) -> Self:
        """Opens any folder, so the path must come from whoever runs the program."""
        folder = Path(os.path.expanduser(folder)).resolve()  # noqa: PTH111 (Path's own may raise)
        is_own = folder.is_relative_to(Path.home())  # the name is shown, and a user's is personal
        name = str("~" / folder.relative_to(Path.home()) if is_own else folder)
        return cls(name, folder, _fingerprint(name, folder), cache=cache, is_folder=True)

    @property
    def takes_images(self) -> bool:
        return any((self.folder / name).is_file() for name in IMAGE_SETTINGS)

    @property
    def takes_texts(self) -> bool:
        return any((self.folder / name).is_file() for name in TEXT_SETTINGS)

    def embed_images(
        self, readers: Sequence[Callable[[], bytes]], progress: Progress | None = None
    ) -> np.ndarray:
        """Embeds the image file that each reader returns. The files must have been checked."""
        if not self.takes_images:
            raise EncoderError(f"The model {self.name!r} does not take images.")
        return self._embed("images", readers, IMAGES_AT_ONCE, progress)

    def embed_texts(self, texts: Sequence[str], progress: Progress | None = None) -> np.ndarray:
        """Embeds texts. One that is too long for the model gets the mean of its parts."""
        if not self.takes_texts:
            raise EncoderError(f"The model {self.name!r} does not take texts.")
        order = sorted(range(len(texts)), key=lambda index: len(texts[index]))  # less padding
        readers = [lambda text=texts[index]: text.encode(errors="replace") for index in order]
        return self._embed("texts", readers, TEXTS_AT_ONCE, progress)[np.argsort(order)]

    def _embed(
        self,
        kind: str,
        readers: Sequence[Callable[[], bytes]],
        at_once: int,
        progress: Progress | None,
    ) -> np.ndarray:
        prefix, rows = f"{self.fingerprint} {kind} ".encode(), []
        known: dict[bytes, np.ndarray] = {}
        for start in range(0, len(readers), at_once):
            contents = [read() for read in readers[start : start + at_once]]
            keys = [hashlib.sha256(prefix + content).digest() for content in contents]
            if self.cache:
                known |= self.cache.read(keys)
            if new := {k: each for k, each in zip(keys, contents, strict=True) if k not in known}:
                if progress:
                    progress(f"Embedding {kind}", start, len(readers))
                computed = dict(zip(new, self._run(kind, [*new.values()]), strict=True))
                if self.cache:
                    self.cache.write(computed)
                known |= computed
            rows += [known[key] for key in keys]
        return np.array(rows, np.float32) if rows else np.empty((0, 0), np.float32)

    def _run(self, kind: str, contents: list[bytes]) -> np.ndarray:
        if not is_installed():
            raise EncoderError(NOT_INSTALLED)
        from venire.encoders.network import embed

        try:
            return embed(self.folder, self.fingerprint, kind, contents)
        except MemoryError:
            raise
        except Exception as error:  # each architecture fails in a way of its own
            message = f"The model {self.name!r} cannot embed {kind}: {first_words(error)}"
            raise EncoderError(message) from error


def _fingerprint(name: str, folder: Path) -> str:
    try:
        return fingerprint(folder)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise EncoderError(f"The model {name!r} cannot be read: {first_words(error)}.") from error
