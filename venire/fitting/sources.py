"""Decides what a fit learns from: which encoders, which judges and which items."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated

from django.conf import settings
from pydantic import BaseModel, ConfigDict, Field

from venire.annotation.models import Study
from venire.encoders import (
    IMAGE_ENCODER,
    TEXT_ENCODER,
    EmbeddingCache,
    Encoder,
    EncoderError,
    is_installed,
)
from venire.fitting.features import IMAGES, OTHER_SCORES, SCORES, Column, Judged
from venire.fitting.targets import Target, targets_of
from venire.judges.current import current_judges
from venire.judges.models import Judge
from venire.problems import InputError
from venire.spec.section import Name, did_you_mean
from venire.stats.fitting.learning import MIN_ITEMS
from venire.tables.messages import quote_all

FITTED = "fitted"
"""What the judges table gives as a fitted judge's model, and a fit's usual name."""
USUAL_ENCODERS = {"images": IMAGE_ENCODER, "texts": TEXT_ENCODER}
MAX_JUDGES = 50


class FitOptions(BaseModel):
    """With no encoder and no judge named, a fit learns from whatever there is."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Name = FITTED
    encoders: Annotated[list[str], Field(max_length=2)] = []
    folders: list[str] = []
    """Encoders by their paths. Only the command line sets this."""
    judges: Annotated[list[str], Field(max_length=MAX_JUDGES)] = []
    questions: list[str] = []
    confidence: Annotated[float, Field(ge=0.5, le=0.99)] = 0.9
    borrow: bool = True

    @property
    def takes_everything(self) -> bool:
        return not (self.encoders or self.folders or self.judges)


def is_fitted(judge: Judge) -> bool:
    """Also true of a fitted judge whose judgments were exported, and imported here."""
    return judge.attributes.get("model") == FITTED


def check_options(study: Study, options: FitOptions) -> dict[str, Target]:
    """Refuses unknown questions and judges, and returns the questions to fit."""
    targets = targets_of(study.spec.form)
    judges = {judge.name: judge for judge in current_judges(study)}
    for name in options.questions:
        if name not in targets:
            raise InputError(
                f"{name!r} is not a question that can be fitted{did_you_mean(name, targets)}."
                " Free text and follow-up questions cannot be."
            )
    for name in options.judges:
        if name not in judges:
            known = f" It has {quote_all(judges)}." if judges else ""
            raise InputError(f"The study has no judge {name!r}{did_you_mean(name, judges)}.{known}")
        if is_fitted(judges[name]):
            raise InputError(f"{name!r} was fitted itself, so its scores would give ratings away.")
    if not targets:
        raise InputError("The study has only free text and follow-up questions, so nothing to fit.")
    return {n: t for n, t in targets.items() if n in options.questions or not options.questions}


def usual_judges(study: Study, taught: Collection[str], *, with_simulated: bool) -> list[str]:
    """Names the judges to learn from by default. One that was `taught` would cost rated items."""
    return [
        judge.name
        for judge in current_judges(study)
        if not (is_fitted(judge) or judge.name in taught)
        and (with_simulated or judge.source != Judge.Source.SIMULATED)
    ]


def score_columns(
    target: Target, targets: Mapping[str, Target], judged: Judged, rated: set[str]
) -> dict[str, list[Column]]:
    """Returns the blocks of scores for a question: its own, and those of the other questions."""
    blocks: dict[str, list[Column]] = {}
    for column, said in sorted(judged.items()):
        # Only pairwise answers can be told what they would be with the sides swapped.
        is_alike = bool(targets[column[1]].mirror) == bool(target.mirror)
        if is_alike and sum(said[item][0] is not None for item in rated & said.keys()) >= MIN_ITEMS:
            block = SCORES if column[1] == target.name else OTHER_SCORES
            blocks.setdefault(block, []).append(column)
    return blocks


def choose_encoders(
    options: FitOptions, shown: Collection[str], notes: list[str]
) -> dict[str, Encoder]:
    """Returns the encoder of each block that is to be embedded, among those that items have.

    A model that takes both reads only the images, unless there are none. So naming one model never
    lets a prompt give the answer away.
    """
    cache = EmbeddingCache.in_home(settings.HOME)
    texts = [block for block in shown if block != IMAGES]
    encoders = [Encoder.in_folder(Path(folder), cache) for folder in options.folders]
    encoders += [Encoder.named(USUAL_ENCODERS.get(n, n), cache=cache) for n in options.encoders]
    if options.takes_everything and not is_installed():
        notes.append("It did not learn from the items themselves, which takes the `local` extra.")
    elif options.takes_everything:
        for name in [IMAGE_ENCODER] * (IMAGES in shown) + [TEXT_ENCODER] * bool(texts):
            try:
                encoders.append(Encoder.named(name, cache=cache))
            except EncoderError:
                notes.append(f"It did not use {name}, which could not be downloaded.")
    chosen: dict[str, Encoder] = {}
    for encoder in encoders:
        reads_images = encoder.takes_images and IMAGES in shown and IMAGES not in chosen
        blocks = [IMAGES] if reads_images else texts * encoder.takes_texts
        if not blocks or blocks[0] in chosen:
            kind = "images" if encoder.takes_images else "texts"
            raise InputError(f"The items have no {kind} left for the model {encoder.name!r}.")
        chosen |= dict.fromkeys(blocks, encoder)
    return chosen
