"""The further fields that a judge may add to its requests."""

import json
import re
from typing import Annotated, Any

from pydantic import AfterValidator

from venire.spec.section import did_you_mean

# Only known fields pass, since gateways take addresses, keys and tools from a request's body.
KNOWN_OPTIONS = (
    *("seed", "top_p", "top_k", "min_p", "stop", "stop_sequences", "logit_bias"),
    *("presence_penalty", "frequency_penalty", "repetition_penalty", "repeat_penalty"),
    *("thinking", "thinking_config", "thinking_budget", "enable_thinking", "reasoning"),
    *("chat_template_kwargs", "mm_processor_kwargs", "media_resolution", "safety_settings"),
    *("verbosity", "service_tier", "provider"),
)
_ADDRESS_OR_KEY = re.compile(
    r"ur[li](?![a-z])|base|host|endpoint|proxy|key|secret|password|credential|auth|header|template"
    r"|token$",
    re.I,
)
_LITERAL = re.compile(r"true|false|-?(?:0|[1-9]\d{0,17})(?:\.\d+)?")


def _checked(options: dict[str, Any]) -> dict[str, Any]:
    for name in options:
        if name not in KNOWN_OPTIONS:
            raise ValueError(
                f"{name!r} is not an option that a study may send"
                f"{did_you_mean(name, KNOWN_OPTIONS)}; those are {', '.join(KNOWN_OPTIONS)}"
            )
    return {name: _typed(value) for name, value in options.items()}


def _typed(value: Any) -> Any:
    """Gives numbers and truth values their JSON types: a study file holds only strings."""
    if isinstance(value, list):
        return [_typed(each) for each in value]
    if isinstance(value, dict):
        if name := next(filter(_ADDRESS_OR_KEY.search, value), None):
            raise ValueError(f"{name!r} cannot be set: addresses and keys are the installation's")
        return {name: _typed(each) for name, each in value.items()}
    if isinstance(value, str) and "://" in value:
        raise ValueError("an option cannot hold an address")
    if isinstance(value, str) and _LITERAL.fullmatch(value.lower()):
        return json.loads(value.lower())
    return value


RequestOptions = Annotated[dict[str, Any], AfterValidator(_checked)]
