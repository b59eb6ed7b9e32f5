"""How well free-text answers are grouped: `python -m benchmarks.taxonomy`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from venire.encoders import TEXT_ENCODER, Encoder, is_installed
from venire.taxonomy.grouping import Embed, group_texts

ACROSS = "across languages"


def labelled(name: str) -> list[tuple[str, str, str]]:
    """Each answer's language, label and text. A stray answer is its own label."""
    sets = yaml.safe_load(Path(__file__).with_name(f"{name}.yaml").read_text("utf-8"))
    return [
        (language, text if label == "stray" else label, text)
        for language, categories in sets.items()
        for label, texts in categories.items()
        for text in texts
    ]


def measure(
    answers: list[tuple[str, str, str]], embed: Embed | None = None
) -> Iterator[dict[str, Any]]:
    """All languages are grouped at once, as in a study. Pairs are scored by their languages."""
    languages, labels, texts = map(np.array, zip(*answers, strict=True))
    group = -1 - np.arange(len(texts))
    for number, members in enumerate(group_texts(texts.tolist(), embed)):
        group[[index for index, _ in members]] = number
    first, second = np.triu_indices(len(texts), 1)
    joined, alike = group[first] == group[second], labels[first] == labels[second]
    is_mixed = languages[first] != languages[second]
    for language in [*dict.fromkeys(languages), ACROSS]:
        own = (languages == language) | (language == ACROSS)
        pairs = own[first] & (is_mixed == (language == ACROSS))
        yield {
            "language": str(language),
            "proposals": len(set(group[own & (group >= 0)])),
            "grouped": np.mean(group[own] >= 0),
            "precision": (joined & alike)[pairs].sum() / max(joined[pairs].sum(), 1),
            "by chance": alike[pairs].mean(),
            "recall": joined[pairs & alike].mean(),
        }


if __name__ == "__main__":
    ways: dict[str, Embed | None] = {"words": None}
    if is_installed():
        ways["meaning"] = Encoder.named(TEXT_ENCODER).embed_texts
    for name in ("tuning", "held_out"):
        for way, embed in ways.items():
            print(f"{name}, by {way}")
            for row in measure(labelled(name), embed):
                cells = (
                    f"{k} {v:.0%}" if isinstance(v, float) else f"{k} {v}" for k, v in row.items()
                )
                print(" ", ", ".join(cells))
