"""The file of a fitted judge: one JSON document, which holds no code and no item.

It is stored data. A new key needs a default, and any other change takes the next format number,
beside a reader for the old one.
"""

import json
import re
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from venire.fitting.features import IMAGES, PARTS, Column
from venire.fitting.targets import Target
from venire.problems import InputError, Problem
from venire.stats.fitting.arrays import require_shape
from venire.stats.fitting.held_out import HeldOut
from venire.stats.fitting.limits import LabelSets
from venire.stats.fitting.predictor import Predictor
from venire.stats.fitting.similarity import Ranges, Region

FORMAT = 1
ENDING = ".venire"
MAX_BYTES = 200_000_000
MAX_VALUES = 1_000_000  # of JSON; an array of weights is one


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_inf_nan="strings")


class CardRow(Stored):
    """How good one pool's judge is on one question."""

    question: str
    pool: str
    summary: str
    ratings: int
    learned_from: list[str]
    borrows_from: list[str]
    held_out: HeldOut


class Card(Stored):
    """What a fitted judge is, for whoever has to decide whether to use it."""

    name: str
    study: str
    title: str
    fitted_at: datetime
    venire_version: str
    simulated: bool
    confidence: float
    pools: dict[str, str]
    """Who each pool's people are, as the study describes them."""
    needs: list[str]
    """The encoders and the judges that scoring takes."""
    rows: list[CardRow]
    limits: list[str]

    def __str__(self) -> str:
        heading = f"{self.name}, fitted on {self.fitted_at:%Y-%m-%d} to the study {self.study}"
        rows = (f"{row.question}, {row.pool}: {row.summary}" for row in self.rows)
        needs = [f"To score an item, it needs {' and '.join(self.needs)}."] * bool(self.needs)
        lines = [heading + " (simulated)" * self.simulated, "", *rows, "", *needs, *self.limits]
        # A file may come from anyone, and must not drive the terminal.
        return "\n".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line) for line in lines)


class Embedding(Stored):
    """The encoder of one block of features, and the parts of an item that it reads."""

    encoder: str
    revision: str = Field(pattern="^[0-9a-f]*$")
    is_folder: bool
    fingerprint: str
    parts: list[str] = Field(min_length=1, max_length=len(PARTS[IMAGES]))


class SourceJudge(Stored):
    """A judge whose scores are features. An imported one has no recipe."""

    version: int
    model: str
    recipe: dict[str, Any]
    """How it is asked: its template, its instructions and the words of each question."""
    notes: list[str]


class QuestionJudge(Stored):
    predictor: Predictor
    beats_control: bool
    columns: dict[str, list[Column]]
    """For each block of scores, whose they are."""
    ranges: dict[str, Ranges]


class PoolJudge(Stored):
    language: str
    regions: dict[str, Region]
    questions: dict[str, QuestionJudge]


class JudgeFile(Stored):
    venire_judge: Literal[1]
    card: Card
    study: dict[str, Any]
    """The part of the study file that judges read: the form, the instructions and the pools."""
    targets: dict[str, Target]
    embeddings: dict[Literal["images", "prompts", "responses"], Embedding]
    judges: dict[str, SourceJudge]
    pools: dict[str, PoolJudge] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_that_the_parts_fit(self) -> Self:
        try:
            for pool in self.pools.values():
                widths = {block: len(pool.regions[block].centre) for block in pool.regions}
                if not pool.regions.keys() <= self.embeddings.keys():
                    raise ValueError("a pool's features lack their encoder")
                for name, judge in pool.questions.items():
                    self._try_out(self.targets[name], judge, dict(widths))
        except (LookupError, TypeError) as error:
            raise ValueError(f"its parts do not fit together ({error})") from error
        return self

    def _try_out(self, target: Target, judge: QuestionJudge, widths: dict[str, int]) -> None:
        predictor = judge.predictor
        for block, columns in judge.columns.items():
            if any(name not in self.judges for name, _ in columns):
                raise ValueError("it lacks a judge that it needs")
            widths[block] = sum(self.targets[question].outputs for _, question in columns)
            require_shape(judge.ranges[block].low, max(widths[block], 1))
        for block, term in predictor.model.terms.items():
            require_shape(term.centre, widths[block])
        with np.errstate(all="ignore"):
            tried = predictor.predict({b: np.ones((1, n)) for b, n in (widths or {"": 1}).items()})
        require_shape(tried.values, 1, target.outputs)
        has_sets = isinstance(predictor.limits, LabelSets)
        is_usable = np.isfinite(tried.scores).all() and np.isfinite(tried.bounds).all()
        if not is_usable or has_sets != (target.kind == "labels") or predictor.span != target.span:
            raise ValueError(f"the weights for {target.name!r} do not suit it")


def has_too_many_values(content: bytes) -> bool:
    return sum(map(content.count, (b",", b"[", b"{"))) > MAX_VALUES


def read_judge_file(path: Path) -> JudgeFile:
    try:
        with path.open("rb") as stream:
            is_large = path.stat().st_size > MAX_BYTES
            content = b"" if is_large else stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(Problem(f"cannot be read: {error.strerror}", str(path))) from error
    if is_large or len(content) > MAX_BYTES:
        raise InputError(Problem(f"is larger than {MAX_BYTES // 10**6} MB", str(path)))
    return parse_judge_file(content, str(path))


def parse_judge_file(content: bytes, name: str) -> JudgeFile:
    """Reads a file's bytes, or raises an `InputError` that says what is wrong with them."""

    def refusal(message: str) -> InputError:
        return InputError(Problem(message, name))

    if has_too_many_values(content):
        raise refusal("is not a judge's file from `venire fit`: it has too many values")
    try:
        data = json.loads(content)
    except (ValueError, RecursionError):
        is_ours = b"venire_judge" in content[:100]
        raise refusal(
            "is damaged or cut off" if is_ours else "is not a judge's file from `venire fit`"
        ) from None
    if not isinstance(data, dict) or type(number := data.get("venire_judge")) is not int:
        raise refusal("is not a judge's file from `venire fit`")
    if number != FORMAT:
        raise refusal(f"has format {number}, and this Venire reads format {FORMAT}. Upgrade Venire")
    try:
        return JudgeFile.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = ascii(".".join(map(str, first["loc"])))[:100] if first["loc"] else "its top"
        cause = first["msg"].removeprefix("Value error, ")
        raise refusal(f"is damaged at {place}: {cause[:200]!a}") from None
