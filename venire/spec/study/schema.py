"""The keys of a study file, and their defaults."""

from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Annotated

from pydantic import Field, field_validator

from venire.spec.questions import AnyQuestion, Form
from venire.spec.questions.options import Options, OptionSpec
from venire.spec.section import Name, OneOrMore, Section
from venire.spec.strings import StringOverrides
from venire.spec.study.crowd import CareSpec, CheckSpec, ConsentSpec, PanelSpec, QualitySpec
from venire.spec.study.derived_judges import CalibrationSpec, EnsembleSpec
from venire.spec.study.item_headers import can_be_metadata
from venire.spec.study.judge_variants import Judges
from venire.spec.study.judges import Money, Prices
from venire.spec.text import Language, Text

FORMAT_VERSION = 1
QUESTION_LISTS = ("questions", "screening", "questionnaire")
# These keys say where the items once came from, which means nothing for a stored study.
ITEM_SOURCE_KEYS = ("items", "items_encoding")
DOMAINS = ("dress", "etiquette", "family", "food", "history", "religion", "rituals", "symbols")


class PoolSpec(Section):
    """A group of annotators who share a culture, with a language and a quota of its own."""

    name: Name
    """A short name, such as `us`, stands for the pool in tables and reports."""
    language: Language = "en"
    """The pool's pages are in this language, whatever the browser asks for."""
    ratings_per_item: Annotated[int, Field(ge=1, le=1000)] = 3
    """This many of the pool's people rate each item. No other pool affects this quota."""
    items_per_annotator: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    """One person rates at most this many items. By default there is no limit."""
    description: str = ""
    """This says who the people are, such as "adults in mainland China". Judges' personas use it."""
    requires: dict[str, OneOrMore] = {}
    """For each screening question that the pool is asked, these answers let a person in."""
    panel: PanelSpec | None = None
    """This service supplies the pool's people. Without one, anyone with the entry link can rate."""
    bonus_per_item: Annotated[Decimal, Field(ge=0, le=1000, decimal_places=4)] = Decimal(0)
    """The payment list gives each person this amount for every rating."""
    pay_per_hour: Annotated[Decimal, Field(ge=0, le=1_000_000, decimal_places=4)] | None = None
    """This hourly pay gives the cost that is left, and the reward of a draft on Prolific."""

    @property
    def screening_questions(self) -> set[str]:
        """Names the screening questions that the pool is asked: those that `requires` names."""
        return {field.partition(".")[0] for field in self.requires}


class WritingSpec(Section):
    """How the team writes and confirms items of its own."""

    domains: Options = [OptionSpec(value=domain) for domain in DOMAINS]
    """These are the subjects that items are about. Each item has one."""
    confirmations: Annotated[int, Field(ge=1, le=10)] = 2
    """This many people other than its author must confirm an item."""
    harm_check: bool = True
    """Text and image must each be harmless alone, and harmful together."""
    translate_into: Annotated[list[Language], Field(max_length=100)] | None = None
    """Items are translated into these languages, by default every pool's. An item goes to the pools
    that can read it."""


class DecisionsSpec(Section):
    """How the report decides which judge to use."""

    bar: Annotated[float, Field(gt=0, lt=100)] = 1
    """A judge is used only if it is shown to be worth this many of a pool's annotators."""
    recall: Annotated[float, Field(gt=0, lt=1)] = 0.9
    """On a question with two answers, the report finds the threshold that gives this recall."""
    costs: dict[str, Money] = {}
    """For each judge named, a thousand items cost this many US dollars. Venire works that out for
    the judges that it runs with a price."""


class StudySpec(Section):
    """A whole study file."""

    venire: int
    """This is the version of the study file's format, which is 1."""
    name: Name
    """This name stands for the study in commands and addresses."""
    title: Text = {}
    """Annotators see this title on the study's pages."""
    instructions: Text = {}
    """People read this before the first item, and so do judges. A blank line starts a paragraph."""
    items: str = "items.csv"
    """This is the path of the item table, inside the study file's folder."""
    items_encoding: str = ""
    """The item table is read in this encoding, such as `gb18030`. By default it is UTF-8."""
    metadata_columns: Annotated[list[str], Field(max_length=200)] = []
    """These columns of the item table are metadata, though they are named like something that
    annotators see, such as `messages` or `image.id`. Left out, a stored study keeps its list."""
    markdown: bool = False
    """People see the Markdown in responses and turns as formatting. Judges read it as typed."""
    questions: Annotated[list[AnyQuestion], Field(min_length=1, max_length=50)]
    """People and judges answer these questions about each item."""
    pools: Annotated[list[PoolSpec], Field(min_length=1, max_length=100)]
    """These groups of annotators rate the items. Their ratings are never merged."""
    sample_share: Annotated[float, Field(gt=0, le=1)] = 1
    """People rate a random sample of this share of the items, such as `0.1`, while judges answer
    about them all. Related items, such as the responses to one prompt, are drawn together."""
    judges: Judges = []
    """These models fill in the same form as the annotators."""
    ensembles: Annotated[list[EnsembleSpec], Field(max_length=50)] = []
    """Each ensemble combines several judges, and answers only where they agree."""
    calibration: Annotated[list[CalibrationSpec], Field(max_length=50)] = []
    """Each entry predicts every pool's mean answer to one question from a judge's answer."""
    decisions: DecisionsSpec = DecisionsSpec()
    """These keys set how the report decides which judge to use."""
    prices: Prices = {}
    """For each model, this is what a million tokens of input and of output cost, in US dollars."""
    budget: Money | None = None
    """All the study's judges together may spend at most this many US dollars."""
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    """This number fixes the order in which all pools work through the items, and the sample."""
    lease_minutes: Annotated[float, Field(gt=0, le=7 * 24 * 60)] = 10
    """An unanswered item is held for this many minutes before it is offered to others."""
    language_fallback: bool = False
    """A pool may open although translations are missing or outdated, and sees English where one is
    missing. Consent must always be translated."""
    strings: StringOverrides = {}
    """These replace Venire's own words on the annotator pages, or supply another language."""
    consent: ConsentSpec | None = None
    """People must agree to this text before they take part."""
    screening: Annotated[list[AnyQuestion], Field(max_length=50)] = []
    """These questions decide who may join. A pool is asked only those that its `requires` names."""
    questionnaire: Annotated[list[AnyQuestion], Field(max_length=50)] = []
    """Everyone is asked these optional questions, which the report can slice by. `standard` asks
    about age, gender, education, and where people grew up and have lived."""
    checks: Annotated[list[CheckSpec], Field(max_length=1000)] = []
    """These items have known answers, and serve as practice, attention checks or gold items."""
    quality: QualitySpec = QualitySpec()
    """These keys set how often people are checked, and who is flagged as too fast."""
    care: CareSpec = CareSpec()
    """These keys protect annotators from upsetting or tiring work."""
    writing: WritingSpec = WritingSpec()
    """These keys set how the team writes and confirms items of its own."""

    @field_validator("venire")
    @classmethod
    def _is_known_format(cls, version: int) -> int:
        if version != FORMAT_VERSION:
            raise ValueError(f"this Venire reads format {FORMAT_VERSION}, not {version}")
        return version

    @field_validator("metadata_columns")
    @classmethod
    def _can_be_metadata(cls, columns: list[str]) -> list[str]:
        if fixed := [column for column in columns if not can_be_metadata(column)]:
            raise ValueError(f"{fixed[0]!r} cannot be metadata; give that column another name")
        return columns

    @staticmethod
    @lru_cache(maxsize=64)
    def from_json(text: str) -> "StudySpec":
        return StudySpec.model_validate_json(text)

    @cached_property
    def form(self) -> Form:
        return Form(self.questions)

    def pool(self, name: str) -> PoolSpec:
        return next(pool for pool in self.pools if pool.name == name)

    def checks_for(self, pool: str) -> list[CheckSpec]:
        return [check for check in self.checks if pool in check.pools or not check.pools]
