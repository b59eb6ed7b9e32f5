"""The study file's keys for working with a crowd: consent, panels, checks and care."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote

from pydantic import Field, field_validator, model_validator

from venire.spec.questions import Answers
from venire.spec.section import Name, OneOrMore, Section, invalid_at
from venire.spec.strings import fill
from venire.spec.text import Text

Outcome = Literal["complete", "stopped", "screened_out", "no_consent", "full"]

_PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc={code}"


def meets(answers: Answers, wanted: Mapping[str, list[str]]) -> bool:
    return all(name in answers and str(answers[name]) in values for name, values in wanted.items())


class ConsentSpec(Section):
    version: Name = "1"
    """Change it with the text, and everyone who is still rating is asked again."""
    text: Text


class PanelSpec(Section):
    kind: Literal["prolific", "other", "invitation"] = "other"
    name: str = ""
    """Pools whose panels have the same name cannot share a person."""
    id_parameter: str = ""
    """The parameter of the entry link that holds the annotator's id."""
    parameters: OneOrMore = []
    """Further parameters to keep, for the payment list and the return URLs."""
    codes: dict[Outcome, str] = {}
    return_urls: dict[Outcome, str] = {}
    """`{id}`, `{code}` and the kept parameters are filled in."""

    @model_validator(mode="before")
    @classmethod
    def _with_defaults(cls, given: Any) -> Any:
        given = {"kind": given} if isinstance(given, str) else given
        if not isinstance(given, dict):
            return given
        kind = given.get("kind", "other")
        defaults: dict[str, Any] = {
            "name": given.get("id_parameter", "") if kind == "other" else kind
        }
        if kind == "prolific":
            codes = given.get("codes")
            defaults |= {
                "id_parameter": "PROLIFIC_PID",
                "parameters": ["STUDY_ID", "SESSION_ID"],
                "return_urls": dict.fromkeys(
                    codes if isinstance(codes, dict) else (), _PROLIFIC_RETURN
                ),
            }
        return defaults | given

    @field_validator("return_urls")
    @classmethod
    def _are_web_addresses(cls, urls: dict[Outcome, str]) -> dict[Outcome, str]:
        for outcome, url in urls.items():
            if not re.fullmatch(r"https?://[^\s/{}]+([/?]\S*)?", url):
                raise invalid_at(outcome, "should be an address that starts with https://")
        return urls

    @model_validator(mode="after")
    def _people_can_be_paid(self) -> Self:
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
    item: str
    expect: dict[str, OneOrMore] = {}
    """For each question, the answers that pass."""
    pools: OneOrMore = []
    """Every pool, unless given. A gold item must name its pools."""
    feedback: Text = {}
    """Shown after a practice item."""

    @model_validator(mode="after")
    def _can_be_marked(self) -> Self:
        if self.kind != "practice" and not self.expect:
            raise invalid_at("expect", "say which answers pass, such as {appeal: [4, 5]}")
        if self.kind == "gold" and not self.pools:
            raise invalid_at("pools", "name the pools whose own people gave this answer")
        return self


class QualitySpec(Section):
    repeated_items: Annotated[int, Field(ge=0, le=100)] = 0
    """How many items each annotator is shown a second time."""
    check_every: Annotated[int, Field(ge=1, le=10_000)] | None = None
    """One check in this many items. By default they are spread over a person's share."""
    min_seconds: Annotated[float, Field(ge=0, le=3600)] = 1.0
    """A median time per item below this is flagged."""


class CareSpec(Section):
    content_warning: Text = {}
    blur: bool = False
    """Images stay blurred until they are clicked."""
    skip: bool = True
    break_every: Annotated[int, Field(ge=1, le=10_000)] | None = None
