"""OpenAI's chat completions, and any server that speaks them."""

import base64
import math
import re
from contextlib import suppress
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from venire.judges.providers.base import (
    CallError,
    Provider,
    Reply,
    Request,
    SetupError,
    Token,
    TransientError,
)

TIMEOUT_SECONDS = 120


class OpenAIProvider(Provider):
    def __init__(self, model: str, *, url: str | None, key: str) -> None:
        self._model, self._key = model, key
        # The SDK insists on a key, and would otherwise send OpenAI's to any server.
        self._client = openai.OpenAI(
            base_url=url, api_key=key or "none", max_retries=0, timeout=TIMEOUT_SECONDS
        )
        self._options: dict[str, Any] = {"temperature": 0, "logprobs": True, "top_logprobs": 20}
        self._limit_name = "max_tokens"

    def ask(self, request: Request) -> Reply:
        messages: list[Any] = [
            {"role": role, "content": _content(text, images)}
            for role, text, images in request.turns()
        ]
        while True:
            options: dict[str, Any] = self._options | {self._limit_name: request.max_tokens}
            if "temperature" in options:
                options["temperature"] = request.temperature
            if not request.codes:
                options = {k: v for k, v in options.items() if "logprobs" not in k}
            try:
                completion = self._client.chat.completions.create(
                    model=self._model,
                    messages=messages,
                    **options,
                )
            except openai.APIStatusError as error:
                if error.status_code in (400, 403, 422) and self._give_way(options, error.message):
                    continue
                if error.code in ("content_policy_violation", "content_filter"):
                    return Reply(self._describe(error), "refused")
                raise self._classify(error, request) from None
            except openai.APIConnectionError as error:
                raise TransientError(f"The server did not answer: {error.message}") from None
            except ValueError:
                raise TransientError("The server's answer is not valid JSON.") from None
            return _read(completion)

    def _give_way(self, sent: dict[str, Any], complaint: str) -> bool:
        """Stops sending what the server objects to, for the rest of the run."""
        if "max_completion_tokens" in complaint and "max_tokens" in sent:
            self._limit_name = "max_completion_tokens"
        elif "logprobs" in complaint and sent.get("top_logprobs", 0) > 5:
            self._options = self._options | {"top_logprobs": 5}
        elif "logprobs" in complaint and "logprobs" in sent:
            self._options = {k: v for k, v in self._options.items() if "logprobs" not in k}
        elif "temperature" in complaint and "temperature" in sent:
            self._options = {k: v for k, v in self._options.items() if k != "temperature"}
        else:
            return False
        return True

    def _classify(self, error: openai.APIStatusError, request: Request) -> Exception:
        status, said = error.status_code, self._describe(error)
        if status == 402 or "insufficient_quota" in (error.code, error.type):
            return SetupError(f"The account has run out of credit. {said}")
        if status in (401, 403):
            return SetupError(f"The key was not accepted. {said}")
        blind = re.search(r"(?i)image|vision|multi-?modal", said) and re.search(
            r"(?i)(?:not|only|n't) (?:\w+ )?support|not a multi", said
        )
        if request.images and blind:
            return SetupError(f"The model {self._model!r} does not take images. {said}")
        if status == 404:
            return SetupError(f"The server has no model {self._model!r} at this address. {said}")
        if status in (408, 409, 429) or status >= 500:
            return TransientError(said, _retry_after(error))
        return CallError(said)

    def _describe(self, error: openai.APIStatusError) -> str:
        said = str(error.body.get("message") or error.body) if isinstance(error.body, dict) else ""
        said = said or error.message
        if self._key:
            said = said.replace(self._key, "[key]")
        return f"The server said ({error.status_code}): {said[:500]}"


def _content(text: str, images: Any) -> Any:
    return [*map(_image_part, images), {"type": "text", "text": text}] if images else text


def _image_part(jpeg: bytes) -> dict[str, Any]:
    url = "data:image/jpeg;base64," + base64.b64encode(jpeg).decode()
    return {"type": "image_url", "image_url": {"url": url}}


def _retry_after(error: openai.APIStatusError) -> float | None:
    with suppress(KeyError, ValueError):
        return float(error.response.headers["retry-after"])
    return None


def _read(completion: ChatCompletion) -> Reply:
    # The SDK does not check what a server sends, so any part may be missing.
    choices = getattr(completion, "choices", None)
    if not choices or choices[0].message is None:
        raise TransientError("The server's answer is not a chat completion.")
    choice = choices[0]
    text = str(choice.message.content or "")
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return Reply(choice.message.refusal or text, "refused")
    if choice.finish_reason == "length":
        return Reply(text, "truncated")
    places = (choice.logprobs and choice.logprobs.content) or []
    tokens = [
        Token(place.token, [(top.token, math.exp(top.logprob)) for top in place.top_logprobs or []])
        for place in places
    ]
    return Reply(text, tokens=tokens)
