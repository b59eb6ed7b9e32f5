"""Anthropic's messages. They come with no token probabilities."""

import base64
import re
from collections.abc import Sequence
from typing import Any

import anthropic
from anthropic.types import Message

from venire.judges.providers import remote
from venire.judges.providers.base import Reply, Request

_ENDINGS: dict[str | None, Any] = {
    "refusal": "refused",
    "max_tokens": "truncated",
    "model_context_window_exceeded": "truncated",
}


class AnthropicProvider(remote.RemoteProvider):
    def __init__(self, model: str, *, url: str, key: str) -> None:
        super().__init__(model, url=url, key=key)
        self._client = anthropic.Anthropic(
            base_url=url or None,
            api_key=key or remote.NO_KEY,
            max_retries=0,
            timeout=remote.TIMEOUT_SECONDS,
        )
        self._takes_temperature = True

    def ask(self, request: Request) -> Reply:
        messages: list[Any] = [
            {"role": role, "content": _content(text, images)}
            for role, text, images in request.turns()
        ]
        # In the body, since the SDK has dropped this argument, and only some models take it.
        extra = {"temperature": request.temperature} if self._takes_temperature else {}
        try:
            return _read(
                self._client.messages.create(
                    model=self.model,
                    messages=messages,
                    max_tokens=request.max_tokens,
                    extra_body=extra,
                )
            )
        except anthropic.APIStatusError as error:
            status = error.status_code
            said = self._quote(status, _message(error))
            if status == 400 and extra and "temperature" in said:
                self._takes_temperature = False
                return self.ask(request)
            if re.search(r"credit balance|usage limits|spend limit", said):
                raise remote.out_of_credit(said) from None
            if "content filtering" in said:
                return Reply(said, "refused")
            wait = remote.retry_after(error.response.headers)
            raise self._fault(status, said, request, wait) from None
        except anthropic.APIConnectionError as error:
            raise remote.no_answer(error) from None
        except (ValueError, TypeError, AttributeError):
            raise remote.garbled() from None


def _message(error: anthropic.APIStatusError) -> str:
    detail = error.body.get("error") if isinstance(error.body, dict) else None
    return str(detail.get("message")) if isinstance(detail, dict) else error.message


def _content(text: str, images: Sequence[bytes]) -> list[dict[str, Any]]:
    sources = [
        {"type": "base64", "media_type": "image/jpeg", "data": base64.b64encode(image).decode()}
        for image in images
    ]
    return [*({"type": "image", "source": s} for s in sources), {"type": "text", "text": text}]


def _read(message: Message) -> Reply:
    return Reply(
        "".join(block.text for block in message.content if block.type == "text"),
        _ENDINGS.get(message.stop_reason, "finished"),
        input_tokens=message.usage.input_tokens,
        output_tokens=message.usage.output_tokens,
    )
