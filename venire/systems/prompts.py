"""What the systems are asked: each item's own words and images, and nothing of ours."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from venire.annotation.images import BadImageError
from venire.judges.folders import ImageFile
from venire.judges.providers.base import Example, Request
from venire.problems import InputError
from venire.spec.study.item_reading import read_items
from venire.spec.study.item_turns import Turn, split_conversation
from venire.spec.study.items import MESSAGES, ItemSpec, images_in
from venire.spec.text import (
    ANY_LANGUAGE,
    LANGUAGES_BY_NAME,
    broader_languages,
    language_tag,
    translate,
)
from venire.stats.systems import SOURCE, SYSTEM

ADDED_COLUMNS = (SOURCE, SYSTEM, f"{SYSTEM}_b", "ending", "ending_b")


@dataclass(frozen=True)
class GenerationSettings:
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
    turns: Sequence[Turn] = ()
    """The conversation to continue. `text` is then its cell."""

    def request(self, image_side: int) -> Request:
        """Returns what a system is sent. An image that no turn shows goes with the first."""
        images = [image.for_model(image_side) for image in self.images]
        if not self.turns:
            return Request(self.text, images)
        system = [turn.text for turn in self.turns if turn.role == "system"]
        turns = self.turns[len(system) :]
        shown = [[images[part.image - 1] for part in turn.parts if part.image] for turn in turns]
        shown[0] += images[sum(map(len, shown)) :]
        earlier = [
            Example(turns[n].text, shown[n], turns[n + 1].text) for n in range(0, len(turns) - 1, 2)
        ]
        return Request(turns[-1].text, shown[-1], examples=earlier, system_prompt="\n".join(system))

    def key(self, model: str, sample: int, settings: GenerationSettings) -> str:
        """Returns the journal's key, which changes with anything that the model is sent."""
        side = settings.image_side if self.images else 0
        digests = [image.digest for image in self.images]
        sent = [self.text, digests, side, settings.temperature, settings.max_tokens]
        return hashlib.sha256(ascii([self.item.name, model, sample, sent]).encode()).hexdigest()


def read_prompts(path: Path, language: str | None, encoding: str) -> list[Prompt]:
    """Reads each row in `language`, or else its own. All are checked before any call is made."""
    table = read_items(path, path.parent, encoding)
    prompts, problems = [], list(table.problems)
    translated = {tag for item in table.items for tag in item.texts.get(_part_of(item), ())}
    for item in table.items:
        faults, images, turns, read_in = [], [], [], ANY_LANGUAGE
        try:
            read_in = _language_of(item, language, translated)
            turns = _turns_to_continue(item, read_in)
        except ValueError as error:
            faults.append(str(error))
        if "response" in item.texts:
            faults.append("the item already has a response; remove that column")
        for column in item.metadata:
            if column.lower() in ADDED_COLUMNS:
                faults.append(f"the new table has a column {column!r} of its own; rename this one")
        for image in images_in(item.images_by_column, read_in):
            try:
                images.append(ImageFile.checked(image.path))
            except BadImageError as error:
                faults.append(f"image {image.typed!r} {error}")
        problems += [table.problem(item, fault) for fault in faults]
        if not faults:
            text = translate(item.texts[_part_of(item)], read_in)
            prompts.append(Prompt(item, text, images, turns))
    if problems:
        raise InputError(problems)
    return prompts


def _part_of(item: ItemSpec) -> str:
    return MESSAGES if MESSAGES in item.texts else "prompt"


def _turns_to_continue(item: ItemSpec, language: str) -> list[Turn]:
    """Returns the item's conversation, if it has one, as every provider can take it."""
    turns, others = split_conversation({p: translate(t, language) for p, t in item.texts.items()})
    if turns and "prompt" in others:
        raise ValueError("the item has both a prompt and messages; make the prompt a turn")
    roles = " ".join(turn.role for turn in turns)
    has_other_parts = any(p.tool or (p.image and t.role != "user") for t in turns for p in t.parts)
    if turns and (has_other_parts or not re.fullmatch("(system )*(user assistant )*user", roles)):
        raise ValueError(
            "after any system turn, the user and the assistant must take turns, without tools,"
            " and the user must speak first and last"
        )
    return turns


def _language_of(item: ItemSpec, asked: str | None, translated: set[str]) -> str:
    """Returns the language asked for or named in the row, if the item is written in it.

    `translated` has the languages that the table has a column for.
    """
    if not (texts := item.texts.get(part := _part_of(item))):
        raise ValueError("the item has no prompt to answer")
    typed = next((cell for name, cell in item.metadata.items() if name.lower() == "language"), "")
    try:
        own = language_tag(LANGUAGES_BY_NAME.get(typed.lower(), typed)) if typed else None
    except ValueError:
        if set(texts) != {ANY_LANGUAGE}:
            raise
        own = None  # there is only one prompt to send, whatever the cell means
    if asked and own and asked not in broader_languages(own):
        raise ValueError(
            f"its language is {own}, so a response in {asked} would be reported under the wrong"
            " language; leave out --language, or this row"
        )
    language = own or asked or ("en" if len(texts) > 1 else next(iter(texts)))
    tags = set(broader_languages(language))
    # The plain column is the original. It never stands in for a translation that is missing.
    may_be_original = not tags & translated and (own or "en" in tags or not asked)
    if not (tags & set(texts) or (ANY_LANGUAGE in texts and may_be_original)):
        raise ValueError(f"the item has no {part} in {language}; fill in {part}.{language}")
    return language
