"""What the systems are asked: each item's own prompt and images, and nothing of ours."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from venire.annotation.images import BadImageError
from venire.judges.folders import ImageFile
from venire.spec.problems import InputError
from venire.spec.study.items import ItemSpec, read_items
from venire.spec.text import translate
from venire.stats.systems import SOURCE, SYSTEM

ADDED_COLUMNS = (SOURCE, SYSTEM, f"{SYSTEM}_b", "ending", "ending_b")


@dataclass(frozen=True)
class Settings:
    models: Sequence[str]
    samples: int
    temperature: float
    max_tokens: int
    image_side: int


@dataclass(frozen=True)
class Prompt:
    item: ItemSpec
    text: str
    images: Sequence[ImageFile]

    def key(self, model: str, sample: int, settings: Settings) -> str:
        """Changes with anything that the model is sent."""
        side = settings.image_side if self.images else 0
        digests = [image.digest for image in self.images]
        sent = [self.text, digests, side, settings.temperature, settings.max_tokens]
        return hashlib.sha256(ascii([self.item.name, model, sample, sent]).encode()).hexdigest()


def read_prompts(path: Path, language: str) -> list[Prompt]:
    """Every row and image is checked before any call is paid for."""
    table = read_items(path, path.parent, "")
    prompts, problems = [], list(table.problems)
    for item in table.items:
        faults, images = [], []
        if "prompt" not in item.texts:
            faults.append("the item has no prompt to answer")
        if "response" in item.texts:
            faults.append("the item already has a response; remove that column")
        for column in item.metadata:
            if column.lower() in ADDED_COLUMNS:
                faults.append(f"the new table has a column {column!r} of its own; rename this one")
        for image in item.images:
            try:
                images.append(ImageFile.checked(image.path))
            except BadImageError as error:
                faults.append(f"image {image.typed!r} {error}")
        problems += [table.problem(item, fault) for fault in faults]
        if not faults:
            prompts.append(Prompt(item, translate(item.texts["prompt"], language), images))
    if problems:
        raise InputError(problems)
    return prompts
