"""Providers, one per file. Addresses and keys come from the installation, never from a study."""

import os
import re

from venire.judges.providers.base import Provider, SetupError

LOCAL = "local"


def provider_names() -> list[str]:
    return [LOCAL, "openai", *sorted(_named_servers())]


def open_provider(name: str, model: str) -> Provider:
    # Imported here because each takes a second or more, and torch may not be installed.
    if name == LOCAL:
        try:
            from venire.judges.providers.local import LocalProvider
        except ImportError as error:
            raise SetupError(
                f"Local models need Venire's `local` extra ({error.name} is missing)."
                " In the repository, run: pip install '.[local]'"
            ) from error
        return LocalProvider(model)

    from venire.judges.providers.openai import OpenAIProvider

    if name == "openai":
        url, key = os.environ.get("OPENAI_BASE_URL"), os.environ.get("OPENAI_API_KEY", "")
        if not (url or key):
            raise SetupError("Set OPENAI_API_KEY, or OPENAI_BASE_URL, where the worker runs.")
        return OpenAIProvider(model, url=url or None, key=key)
    variable = _named_servers().get(name)
    if variable is None:
        wanted = f"VENIRE_PROVIDER_{name.upper().replace('-', '_')}_URL"
        raise SetupError(
            f"There is no provider {name!r}. Use one of {', '.join(provider_names())}, or set"
            f" {wanted} to an OpenAI-compatible server where the worker runs."
        )
    key = os.environ.get(f"{variable}_KEY", "")
    return OpenAIProvider(model, url=os.environ[f"{variable}_URL"], key=key)


def _named_servers() -> dict[str, str]:
    """Each OpenAI-compatible server's name, and the stem of its variables."""
    found = (re.fullmatch(r"(VENIRE_PROVIDER_(\w+))_URL", variable) for variable in os.environ)
    return {match[2].lower().replace("_", "-"): match[1] for match in found if match}
