"""OpenAI's chat completions, and any server that speaks them."""

import base64
import math
from collections.abc import Sequence
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from venire.judges.providers import remote
from venire.judges.providers.base import Reply, Request, Token


class OpenAIProvider(remote.RemoteProvider):
    def __init__(self, model: str, *, url: str, key: str) -> None:
        super().__init__(model, url=url, key=key)
        self._client = openai.OpenAI(
            base_url=url or "https://api.openai.com/v1",
            api_key=key or remote.NO_KEY,
            max_retries=0,
            timeout=remote.TIMEOUT_SECONDS,
        )
        self._limit_name = "max_tokens"
        self._top_logprobs = 20
        self._takes_temperature = True

    def ask(self, request: Request) -> Reply:
        messages: list[Any] = [
            {"role": role, "content": _content(text, images)}
            for role, text, images in request.turns()
        ]
        while True:
            options = self._options(request)
            try:
                return _read(
                    self._client.chat.completions.create(
                        model=self.model, messages=messages, **options
                    )
                )
            except openai.APIStatusError as error:
                status, body = error.status_code, error.body
                if status in (400, 403, 422) and self._give_way(options, error.message):
                    continue
                message = body.get("message") if isinstance(body, dict) else None
                said = self._quote(status, str(message or error.message))
                if error.code in ("content_policy_violation", "content_filter"):
                    return Reply(said, "refused", input_tokens=0, output_tokens=0)
                if "insufficient_quota" in (error.code, error.type):
                    raise remote.out_of_credit(said) from None
                wait = remote.retry_after(error.response.headers)
                raise self._fault(status, said, request, wait) from None
            except openai.APIConnectionError as error:
                raise remote.no_answer(error) from None
            except (ValueError, TypeError, AttributeError, IndexError):
                raise remote.garbled() from None  # the SDK does not check what a server sends

    def _options(self, request: Request) -> dict[str, Any]:
        options: dict[str, Any] = {self._limit_name: request.max_tokens}
        if self._takes_temperature:
            options["temperature"] = request.temperature
        if request.codes and self._top_logprobs:
            options |= {"logprobs": True, "top_logprobs": self._top_logprobs}
        return options

    def _give_way(self, sent: dict[str, Any], complaint: str) -> bool:
        """Stops sending what the server objects to, for the rest of the run."""
        if "max_completion_tokens" in complaint and "max_tokens" in sent:
            self._limit_name = "max_completion_tokens"
        elif "logprobs" in complaint and "logprobs" in sent:
            self._top_logprobs = min(self._top_logprobs, 5 if sent["top_logprobs"] > 5 else 0)
        elif "temperature" in complaint and "temperature" in sent:
            self._takes_temperature = False
        else:
            return False
        return True


def _content(text: str, images: Sequence[bytes]) -> Any:
    urls = ["data:image/jpeg;base64," + base64.b64encode(image).decode() for image in images]
    parts = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return [*parts, {"type": "text", "text": text}] if parts else text


def _read(completion: ChatCompletion) -> Reply:
    usage = completion.usage
    billed: dict[str, Any] = {
        "input_tokens": usage and usage.prompt_tokens,
        "output_tokens": usage and usage.completion_tokens,
    }
    if not completion.choices and usage and usage.prompt_tokens:
        return Reply("", **billed)  # it was billed, so it counts and is not repeated unasked
    choice = completion.choices[0]
    text = str(choice.message.content or "")
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return Reply(choice.message.refusal or text, "refused", **billed)
    if choice.finish_reason == "length":
        return Reply(text, "truncated", **billed)
    places = (choice.logprobs and choice.logprobs.content) or []
    tokens = [
        Token(place.token, [(top.token, math.exp(top.logprob)) for top in place.top_logprobs or []])
        for place in places
    ]
    return Reply(text, tokens=tokens, **billed)
