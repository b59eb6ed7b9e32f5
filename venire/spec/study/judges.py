"""The study file's keys for judges."""

import re
from typing import Annotated

from pydantic import Field, field_validator

from venire.spec.section import Name, Section
from venire.spec.text import Language


class JudgeSpec(Section):
    name: Name
    model: str
    """`provider/model`, such as `openai/gpt-4o`."""
    persona: str = ""
    """The pool that the model is told to answer as."""
    origin: str = ""
    """Where the model comes from, to compare tilt by origin."""
    language: Language = "en"
    """The language of the items and questions that the model reads."""
    max_tokens: Annotated[int, Field(ge=1, le=100_000)] = 1024
    """The longest reply, hidden reasoning included."""
    concurrency: Annotated[int, Field(ge=1, le=256)] = 4
    """Calls in flight at once, for a model behind an API."""

    @field_validator("model")
    @classmethod
    def _names_a_provider(cls, model: str) -> str:
        if not re.fullmatch(r"[a-z][a-z0-9_-]*/\w[\w.:@/+-]{0,200}", model) or ".." in model:
            raise ValueError(
                f"{model!r} is not provider/model, such as openai/gpt-4o or"
                " local/HuggingFaceTB/SmolVLM-256M-Instruct"
            )
        return model

    @property
    def provider(self) -> str:
        return self.model.partition("/")[0]

    @property
    def model_name(self) -> str:
        return self.model.partition("/")[2]
