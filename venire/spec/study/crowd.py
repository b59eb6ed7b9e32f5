"""The study file's keys for working with a crowd: consent, panels, checks and care."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote

from pydantic import Field, field_validator, model_validator

from venire.spec.questions import Answers
from venire.spec.section import Name, OneOrMore, Section, invalid_at
from venire.spec.strings import fill
from venire.spec.text import Text

Outcome = Literal["complete", "stopped", "screened_out", "no_consent", "full"]

_PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc={code}"


def answers_match(answers: Answers, wanted: Mapping[str, list[str]]) -> bool:
    """Tells whether each question in `wanted` has one of the answers listed for it."""
    return all(name in answers and str(answers[name]) in values for name, values in wanted.items())


class ConsentSpec(Section):
    """The text that people agree to before they take part."""

    version: Name = "1"
    """Change this when the text changes, and everyone who is still rating is asked again."""
    text: Text
    """People agree to this text. It must be written in every pool's language."""


class PanelSpec(Section):
    """A service that finds and pays a pool's annotators."""

    kind: Literal["prolific", "other", "invitation"] = "other"
    """`prolific` sets up Prolific's link, `invitation` gives each person a link of their own, and
    `other` serves any other panel."""
    name: str = ""
    """One person cannot join two pools whose panels have the same name. By default it is the
    `kind`, or for `other` the `id_parameter`."""
    id_parameter: str = ""
    """This parameter of the entry link holds the annotator's id."""
    parameters: OneOrMore = []
    """These further link parameters are kept, for the payment list and the return URLs."""
    codes: dict[Outcome, str] = {}
    """For each outcome, people get this code to hand to the panel."""
    return_urls: dict[Outcome, str] = {}
    """For each outcome, people are sent back to this address. It may hold `{id}`, `{code}` and the
    kept parameters. Prolific's addresses are built from its codes."""
    minutes: Annotated[int, Field(ge=1, le=1440)] | None = None
    """One person's part takes about this long. On Prolific, the reward is this much time at the
    pool's `pay_per_hour`."""
    countries: Annotated[OneOrMore, Field(max_length=300)] = []
    """Prolific sends only people who live in these countries, such as `United States`."""
    screened_out_reward: Annotated[Decimal, Field(gt=0, le=1000, decimal_places=2)] | None = None
    """Prolific pays this amount to each person who is screened out."""

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, given: Any) -> Any:
        given = {"kind": given} if isinstance(given, str) else given
        if not isinstance(given, dict):
            return given
        kind = given.get("kind", "other")
        defaults = {"name": given.get("id_parameter", "") if kind == "other" else kind}
        if kind == "prolific":
            codes = given["codes"] if isinstance(given.get("codes"), dict) else ()
            defaults |= {
                "id_parameter": "PROLIFIC_PID",
                "parameters": ["STUDY_ID", "SESSION_ID"],
                "return_urls": dict.fromkeys(codes, _PROLIFIC_RETURN),
            }
        return defaults | given

    @field_validator("return_urls")
    @classmethod
    def _check_urls(cls, urls: dict[Outcome, str]) -> dict[Outcome, str]:
        for outcome, url in urls.items():
            if not re.fullmatch(r"https?://[^\s/{}]+([/?]\S*)?", url):
                raise invalid_at(outcome, "should be an address that starts with https://")
        return urls

    @model_validator(mode="after")
    def _require_id_and_code(self) -> Self:
        for key in ("minutes", "countries", "screened_out_reward"):
            if getattr(self, key) and self.kind != "prolific":
                raise invalid_at(key, "only a panel of the kind `prolific` uses this")
        if self.kind == "invitation":
            return self
        if not self.id_parameter:
            raise invalid_at("id_parameter", "name the link's parameter for the annotator's id")
        if "complete" not in self.codes | self.return_urls:
            raise invalid_at("codes", "give a `complete` code or return URL, so people get paid")
        for outcome, url in self.return_urls.items():
            known = {"id", *self.parameters, *(["code"] if outcome in self.codes else [])}
            for name in set(re.findall(r"\{(\w+)\}", url)) - known:
                raise invalid_at("return_urls", f"nothing fills {{{name}}} for {outcome}")
        return self

    def return_url(self, outcome: Outcome, panel_id: str, parameters: Mapping[str, str]) -> str:
        values = dict.fromkeys(self.parameters, "") | dict(parameters)
        values |= {"id": panel_id, "code": self.codes.get(outcome, "")}
        quoted = {name: quote(value, safe="") for name, value in values.items()}
        return fill(self.return_urls.get(outcome, ""), **quoted)


class CheckSpec(Section):
    """An item of the item table with known answers. It is kept out of the quota and the report."""

    kind: Literal["practice", "attention", "gold"]
    """A `practice` item comes first and gives feedback, an `attention` item says what to answer,
    and a `gold` item has an answer that a pool should agree on."""
    item: str
    """This is the id of the item in the item table."""
    expect: dict[str, OneOrMore] = {}
    """For each question, these answers pass. Only a practice item may have none."""
    pools: OneOrMore = []
    """Only these pools get the check. By default all do, but a gold item must name its pools."""
    feedback: Text = {}
    """This text is shown after a practice item."""

    @model_validator(mode="after")
    def _require_answers_and_pools(self) -> Self:
        if self.kind != "practice" and not self.expect:
            raise invalid_at("expect", "say which answers pass, such as {appeal: [4, 5]}")
        if self.kind == "gold" and not self.pools:
            raise invalid_at("pools", "name the pools whose own people gave this answer")
        return self


class QualitySpec(Section):
    """How annotators' work is checked."""

    repeated_items: Annotated[int, Field(ge=0, le=100)] = 0
    """Each person is shown this many items a second time. Only the first rating counts."""
    check_every: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """One item in this many is a check. By default the checks are spread over a person's share."""
    min_seconds: Annotated[float, Field(ge=0, le=3600)] = 1.0
    """A person whose median time per item is below this many seconds is flagged."""


class CareSpec(Section):
    """How annotators are protected from upsetting or tiring work."""

    content_warning: Text = {}
    """This warning is shown before consent and with the instructions."""
    blur: bool = False
    """Images stay blurred until they are clicked."""
    skip: bool = True
    """People may skip an item, which then goes to others."""
    break_every: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """People are asked to pause after this many screens."""
