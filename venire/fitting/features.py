"""What a fit knows about an item: embeddings of what it shows, and other judges' scores."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from venire.encoders import Encoder
from venire.fitting.targets import Target
from venire.progress import Progress
from venire.spec.questions import Value
from venire.spec.study.item_turns import split_conversation
from venire.spec.study.items import IMAGE_COLUMNS, MESSAGES, images_in
from venire.spec.text import translate

IMAGES = "images"
# Each block of embeddings, and the parts of an item that lie side by side in it.
PARTS = {
    IMAGES: IMAGE_COLUMNS,
    "prompts": ("prompt", MESSAGES),
    "responses": ("response", "response_b"),
}
SCORES, OTHER_SCORES = "scores", "other scores"

Column = tuple[str, str]
"""A judge and a question."""
Judged = Mapping[Column, Mapping[str, tuple[Value | None, Mapping[str, float] | None]]]
"""By item, a judgment's value and probabilities. The value is None where the judge failed."""


@dataclass(frozen=True)
class Content:
    """What an item shows. Its images are read when they are needed, as models get them."""

    name: str
    texts: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    images: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)
    metadata: Mapping[str, str] = field(default_factory=dict)

    def parts(self, language: str) -> dict[str, Any]:
        """Returns each text, and each image's reader, as readers of a language get them."""
        texts = {part: translate(text, language) for part, text in self.texts.items()}
        turns, parts = split_conversation(texts)
        if turns and turns[-1].is_rated:
            parts["response"] = turns.pop().text
        parts[MESSAGES] = "\n".join(f"{turn.role}: {turn.text}" for turn in turns)
        images = dict(zip(IMAGE_COLUMNS, images_in(self.images, language), strict=False))
        return {part: shown for part, shown in (parts | images).items() if shown}


def parts_shown(contents: Iterable[Content], languages: Iterable[str]) -> dict[str, list[str]]:
    """Returns, for each block, the parts that any of the items has."""
    shown = {part for each in contents for tag in set(languages) for part in each.parts(tag)}
    found = {block: [part for part in parts if part in shown] for block, parts in PARTS.items()}
    return {block: parts for block, parts in found.items() if parts}


def embed(
    contents: Sequence[Content],
    languages: Iterable[str],
    blocks: Mapping[str, tuple[Encoder, Sequence[str]]],
    progress: Progress | None = None,
) -> dict[str, dict[str, np.ndarray]]:
    """Returns each block in each language. Languages that show the same share one array.

    A part that an item lacks is NaN, and a block that no item has is left out.
    """
    shown = {tag: [each.parts(tag) for each in contents] for tag in set(languages)}
    features: dict[str, dict[str, np.ndarray]] = {tag: {} for tag in shown}
    for block, (encoder, parts) in blocks.items():
        cells = {tag: [item.get(p) for item in shown[tag] for p in parts] for tag in sorted(shown)}
        distinct: list[Any] = [*dict.fromkeys(c for each in cells.values() for c in each if c)]
        if not distinct:
            continue
        rows = (encoder.embed_images if block == IMAGES else encoder.embed_texts)(
            distinct, progress
        )
        rows = np.vstack([rows, np.full_like(rows[0], np.nan)])
        places, arrays = {cell: place for place, cell in enumerate(distinct)}, {}
        for tag, each in cells.items():
            if (index := tuple(places.get(cell, -1) for cell in each)) not in arrays:
                arrays[index] = rows[list(index)].reshape(len(contents), -1)
            features[tag][block] = arrays[index]
    return features


def score_block(
    names: Sequence[str],
    columns: Sequence[Column],
    judged: Judged,
    targets: Mapping[str, Target],
    *,
    mirrored: bool = False,
) -> np.ndarray:
    """Returns the judges' scores of the named items, with NaN where there is none."""
    parts = []
    for column in columns:
        target, said = targets[column[1]], judged.get(column, {})
        rows = np.full((len(names), target.outputs), np.nan)
        for place, name in enumerate(names):
            if name in said and (numbers := target.numbers(*said[name])) is not None:
                rows[place] = numbers
        parts.append(target.mirrored(rows) if mirrored else rows)
    return np.hstack(parts)


def with_responses_swapped(embeddings: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {
        block: np.roll(rows, rows.shape[1] // 2, axis=1) if block == "responses" else rows
        for block, rows in embeddings.items()
    }
