"""The study file's keys for judges."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from venire.spec.section import OneOrMore, Section, check_name, invalid_at
from venire.spec.study.request_options import RequestOptions
from venire.spec.text import Language, Text

LOCAL = "local"
INFERRED = "inferred"
MAX_JUDGES = 500
MAX_JUDGE_NAME = 200  # longer than other names, since a variant's name lists its conditions
MAX_REWORDINGS = 20
MAX_SAMPLES = 100
MAX_TRIAL_ITEMS = 1000
TIMEOUT_SECONDS = 600.0
# The only remote models that messages and the manual name. A test holds them to the SDKs' lists.
EXAMPLE_MODELS = (
    "openai/gpt-6.1-terra",
    "openai/gpt-6-luna",
    "anthropic/claude-sonnet-5-6",
    "gemini/gemini-3.8-flash",
)


def check_model_name(model: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_-]*/\w[\w.:@/+-]{0,200}", model) or ".." in model:
        raise ValueError(
            f"{model!r} is not provider/model, such as {EXAMPLE_MODELS[0]} or"
            " local/HuggingFaceTB/SmolVLM-256M-Instruct"
        )
    return model


def calls_at_once(model: str, concurrency: int) -> int:
    """Returns how many calls may run at once. A local model takes one batch at a time."""
    return 1 if model.startswith(f"{LOCAL}/") else concurrency


def _shorthand_for(key: str) -> BeforeValidator:
    return BeforeValidator(lambda given: {key: given} if isinstance(given, str | list) else given)


ModelName = Annotated[str, AfterValidator(check_model_name)]
Money = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Reading = Literal["logits", "samples", "reasons"]
Criteria = Literal["separately", "together"]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]


class Price(Section):
    """What a million tokens of one model cost, in US dollars."""

    input: Money
    """This is the price of a million tokens of input."""
    output: Money
    """This is the price of a million tokens of output."""
    cache_read: Money | None = None
    """This is the price of input that is read from the cache. By default it is that of `input`."""
    cache_write: Money | None = None
    """This is the price of input that is written to the cache. By default it is twice `input`."""


Prices = dict[ModelName, Price]


class DemonstrationsSpec(Section):
    """Rated items that a judge is shown as examples."""

    pool: str
    """The examples are shown with this pool's answers."""
    count: Annotated[int, Field(ge=1, le=32)] = 4
    """This many examples come before each item."""
    choose: Literal["random", "similar"] = "random"
    """`random` gives every item the same examples, and `similar` picks those most like the item."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """Another seed draws the examples again, from the ratings that there are by then."""


class NotesSpec(Section):
    """Background texts that a judge is shown passages of."""

    files: Annotated[OneOrMore, Field(min_length=1, max_length=50)]
    """These text files lie inside the study's folder. Blank lines divide them into passages."""
    passages: Annotated[int, Field(ge=1, le=20)] = 3
    """The judge is shown this many passages, those that best match the item."""


class GuidanceSpec(Section):
    """Further instructions for a judge, which `venire align` writes from a pool's ratings."""

    questions: dict[str, Annotated[str, Field(min_length=1, max_length=20_000)]]
    """The model reads this text with each of these questions. People never see it."""
    learned_from: dict[str, str] = {}
    """The guidance was learned from these items, so the judge is never scored on them. Each has a
    digest of its content, which finds it under another id too."""


def _expand_robustness(given: Any) -> Any:
    """Accepts `true`, `false`, and a question's one rewording without a list around it."""
    if isinstance(given, dict):
        return {name: each if isinstance(each, list) else [each] for name, each in given.items()}
    if given is None or str(given).lower() == "false":
        return None
    if str(given).lower() != "true":
        raise ValueError("give true, or rewordings by question, such as {appeal: [Is it tasty?]}")
    return {}


Robustness = Annotated[
    dict[str, Annotated[list[Text], Field(max_length=MAX_REWORDINGS)]] | None,
    BeforeValidator(_expand_robustness),
]
Demonstrations = Annotated[DemonstrationsSpec, _shorthand_for("pool")]
Notes = Annotated[NotesSpec, _shorthand_for("files")]


class Grid(Section):
    """Variants of a judge. Each key is tried as the judge has it and with each value here."""

    model: list[ModelName] = []
    """The same prompt is also put to each of these models."""
    reasoning_effort: list[Effort] = []
    """The judge is also run with each of these efforts."""
    persona: list[str] = []
    """The judge also answers as each of these pools, or as the one `inferred`."""
    demonstrations: list[Demonstrations] = []
    """The judge is also run with each of these sets of examples."""
    notes: list[Notes] = []
    """The judge is also run with each of these sets of notes."""
    context: list[OneOrMore] = []
    """The judge is also run with each of these columns. An inner list is one variant."""
    template: list[str] = []
    """The judge is also run with each of these templates."""
    images: list[bool] = []
    """With `false`, the judge is also run without the images."""
    instructions: list[bool] = []
    """With `false`, the judge is also run without the study's instructions."""
    language: list[Language] = []
    """The judge is also run in each of these languages."""
    reading: list[Reading] = []
    """The judge's answers are also read in each of these ways."""
    criteria: list[Criteria] = []
    """With `together`, the judge is also asked a question's criteria in one call."""
    reversed: list[bool] = []
    """With `true`, the judge is also run with the options in the opposite order."""
    rewording: list[dict[str, Text]] = []
    """The judge is also run with each of these rewordings, which are numbered from 1."""
    repeated: list[bool] = []
    """With `true`, the judge is also run a second time, unchanged."""

    @model_validator(mode="before")
    @classmethod
    def _wrap_single_values(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: each if isinstance(each, list) else [each] for key, each in given.items()}


class JudgeSpec(Section):
    """A model, with how it is asked and how its answers are read."""

    name: Annotated[str, AfterValidator(lambda name: check_name(name, limit=MAX_JUDGE_NAME))]
    """This name stands for the judge in tables and reports."""
    model: ModelName
    """This is the provider (`openai`, `anthropic`, `gemini`, `local` or one of your own), a slash,
    and the model's name."""
    models: dict[str, ModelName] = {}
    """These other models answer some questions, or single criteria such as `better.accuracy`."""
    origin: str = ""
    """This says where the model comes from, so that the report can compare tilt by origin."""
    persona: str = ""
    """The model is told to answer as this pool. With `inferred` it picks a pool for each item."""
    demonstrations: Demonstrations | None = None
    """Other items are shown first as examples, with one pool's answers."""
    notes: Notes | None = None
    """The model is shown the passages of your own notes that best match the item."""
    context: OneOrMore = []
    """The model also reads these columns of the item table, such as `location`."""
    template: str = ""
    """This text file lays out the prompt. It may hold `{persona}`, `{instructions}`, `{notes}`,
    `{item}` and `{question}`."""
    images: bool = True
    """The model sees the images. Turn this off as a control, or for a model without vision."""
    instructions: bool | None = None
    """The model reads the study's instructions, as people do, unless this is turned off."""
    guidance: GuidanceSpec | None = None
    """The model also reads these instructions of its own. `venire align` writes them."""
    language: Language = "en"
    """The model reads the instructions, items and questions in this language."""
    reading: Reading = "logits"
    """`logits` reads the answer from token probabilities, `samples` from several replies, and
    `reasons` from one reply that gives its reasons first."""
    samples: Annotated[int, Field(ge=2, le=MAX_SAMPLES)] = 5
    """With `reading: samples`, this many replies are drawn."""
    temperature: Annotated[float, Field(gt=0, le=2)] = 1
    """With `reading: samples`, replies are drawn at this temperature. All other calls use 0."""
    criteria: Criteria = "separately"
    """A question's criteria or options are asked `separately`, or `together` in one call."""
    both_orders: bool = True
    """A pairwise question is asked again with the responses swapped."""
    reversed: bool = False
    """The model reads each question's options in the opposite order."""
    rewording: dict[str, Text] = {}
    """The model is asked only these questions, and in these other words."""
    repeated: bool = False
    """The model is asked again where another judge has made the same request."""
    max_tokens: Annotated[int, Field(ge=1, le=100_000)] = 1024
    """A reply may be this many tokens long, hidden reasoning included."""
    system_prompt: Annotated[str, Field(max_length=20_000)] = ""
    """This text is sent before the conversation, in the system's role."""
    reasoning_effort: Effort | None = None
    """This sets how long the model thinks before it answers. By default the provider decides."""
    structured_output: bool = True
    """A written reply is held to a JSON schema, where the provider can do that."""
    options: RequestOptions = {}
    """These further fields go into each request, such as `seed` or `top_p`."""
    timeout: Annotated[float, Field(gt=0, le=3600)] = TIMEOUT_SECONDS
    """Venire waits this many seconds for a reply from an API."""
    concurrency: Annotated[int, Field(ge=1, le=256)] = 4
    """This many calls run at once, for a model behind an API."""
    baseline: str = ""
    """The report compares this judge with the judge of that name."""
    grid: Annotated[
        list[Grid], BeforeValidator(lambda given: [given] if isinstance(given, dict) else given)
    ] = []
    """A grid makes a variant of this judge for every combination of its values. Several grids are
    run side by side, and are not combined."""
    robustness: Robustness = None
    """With `true`, the judge is also run `reversed` and `repeated`, to see how often its verdict
    flips. With a list of other wordings for each question, it is run with those too."""

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        for main in (self.model, *(model for grid in self.grid for model in grid.model)):
            if sum(each.startswith(f"{LOCAL}/") for each in {main, *self.models.values()}) > 1:
                message = "a worker holds one local model at a time; use one a judge"
                raise invalid_at("models", message)
        cells = sum(math.prod(len(values) + 1 for _, values in grid) for grid in self.grid)
        if cells > MAX_JUDGES:
            raise invalid_at("grid", f"this makes {cells:,} judges; the limit is {MAX_JUDGES}")
        return self

    @property
    def all_models(self) -> list[str]:
        return list(dict.fromkeys([self.model, *self.models.values()]))

    @property
    def is_local(self) -> bool:
        return any(model.startswith(f"{LOCAL}/") for model in self.all_models)

    @property
    def is_free(self) -> bool:
        return all(model.startswith(f"{LOCAL}/") for model in self.all_models)

    @property
    def calls_at_once(self) -> int:
        return min(calls_at_once(model, self.concurrency) for model in self.all_models)

    def model_for(self, field: str) -> str:
        return self.models.get(field) or self.models.get(field.partition(".")[0]) or self.model

    def guidance_for(self, field: str) -> str:
        return self.guidance.questions.get(field.partition(".")[0], "") if self.guidance else ""
