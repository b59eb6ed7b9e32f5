"""Providers, one per file. Addresses and keys come from the installation, never from a study."""

import importlib
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from venire.judges.providers.base import Provider, SetupError
from venire.spec.study.judges import LOCAL

__all__ = ["LOCAL", "address_of", "open_provider", "provider_names", "variable_of"]

ENTRY_POINT_GROUP = "venire.providers"


@dataclass(frozen=True)
class Service:
    module: str
    provider: str
    url_variable: str
    key_variable: str


_SERVICES = {
    "openai": Service("openai", "OpenAIProvider", "OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "anthropic": Service(
        "anthropic", "AnthropicProvider", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"
    ),
    "gemini": Service("gemini", "GeminiProvider", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"),
}


def provider_names() -> list[str]:
    return list(dict.fromkeys([LOCAL, *_services(), *_plug_ins()]))


def variable_of(provider: str, setting: str) -> str:
    return f"VENIRE_PROVIDER_{provider.upper().replace('-', '_')}_{setting}"


def address_of(provider: str) -> str:
    """Empty for a provider's own service. One name on two servers may be two models."""
    service = _services().get(provider)
    return os.environ.get(service.url_variable, "") if service else ""


def open_provider(name: str, model: str) -> Provider:
    provider = _open(name, model)
    provider.name = name
    return provider


def _open(name: str, model: str) -> Provider:
    if name == LOCAL:
        return _imported(LOCAL, "LocalProvider")(model)
    if service := _services().get(name):
        url, key = address_of(name), os.environ.get(service.key_variable, "").strip()
        if not (url or key):
            raise SetupError(
                f"Set {service.key_variable}, or {service.url_variable}, where the worker runs."
            )
        if not (key.isascii() and key.isprintable()):
            raise SetupError(f"{service.key_variable} holds a character that no key has.")
        if url and not re.match(r"https?://\S+$", url):
            raise SetupError(f"{service.url_variable} must start with http:// or https://.")
        kind = _imported(service.module, service.provider)
        return kind(model, url=url or None, key=key)
    if name in _plug_ins():
        opened: Provider = _plug_ins()[name].load()(model)
        return opened
    raise SetupError(
        f"There is no provider {name!r}. Use one of {', '.join(provider_names())}, or set"
        f" {variable_of(name, 'URL')} to an OpenAI-compatible server where the worker runs."
    )


def _imported(module: str, name: str) -> Callable[..., Provider]:
    """Only when needed: each takes a second or more, and most are optional."""
    try:
        kind: Callable[..., Provider] = getattr(
            importlib.import_module(f"{__name__}.{module}"), name
        )
    except ImportError as error:
        raise SetupError(
            f"This model needs Venire's `{module}` extra ({error.name} is missing)."
            f" In the repository, run: pip install '.[{module}]'"
        ) from error
    return kind


def _services() -> dict[str, Service]:
    """Ours, and each OpenAI-compatible server that the installation names."""
    found = (re.fullmatch(r"(VENIRE_PROVIDER_(\w+))_URL", variable) for variable in os.environ)
    return _SERVICES | {
        match[2].lower().replace("_", "-"): Service(
            "openai", "OpenAIProvider", match[0], f"{match[1]}_KEY"
        )
        for match in found
        if match
    }


@cache
def _plug_ins() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=ENTRY_POINT_GROUP)}
