"""One question to one model, with the only retries that there are."""

import random
import threading
from dataclasses import asdict

from venire.annotation.models import Item
from venire.judges.models import Judge, Judgment
from venire.judges.prompts import write_prompt
from venire.judges.providers.base import CallError, Provider, Reply, Request, TransientError
from venire.judges.reading import Reading, read_reply
from venire.spec.questions import Field

ATTEMPTS = 5
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 300.0


class AbandonedError(Exception):
    """The run ended while this call waited to be tried again."""


def ask_judge(
    provider: Provider, judge: Judge, item: Item, field: Field, ending: threading.Event
) -> Judgment:
    """Returns the judgment unsaved. It runs in a thread and does not touch the database."""
    recipe = judge.recipe
    prompt = write_prompt(
        persona=recipe["persona"],
        item=item,
        language=recipe["language"],
        question=recipe["questions"][field.name],
    )
    images = [image.read_for_model() for image in item.images]
    request = Request(prompt, images, list(field.codes), recipe["max_tokens"])
    try:
        reply = ask_with_retries(provider, request, ending)
        text, reading = reply.text, read_reply(reply, field, recipe["language"])
    except CallError as error:
        text, reading = str(error), Reading(Judgment.Status.ERROR)
    storable = text.encode(errors="replace").decode().replace("\0", "\ufffd")
    return Judgment(
        judge=judge,
        item=item,
        question=field.name,
        prompt=prompt,
        reply=storable,
        **asdict(reading),
    )


def ask_with_retries(provider: Provider, request: Request, ending: threading.Event) -> Reply:
    for attempt in range(ATTEMPTS - 1):
        try:
            return provider.ask(request)
        except TransientError as error:
            backoff = FIRST_WAIT_SECONDS * 2**attempt * random.uniform(1, 1.5)
            if ending.wait(min(error.retry_after or backoff, LONGEST_WAIT_SECONDS)):
                raise AbandonedError from error
    return provider.ask(request)
