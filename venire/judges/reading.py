"""From a model's reply to an answer. A reply that cannot be read is a failure, never a score."""

from dataclasses import dataclass

from venire.judges.models import Judgment
from venire.judges.providers.base import Reply
from venire.judges.token_probabilities import code_probabilities
from venire.spec.questions import Field, Value

# With less on valid answers, the model mostly meant to say something else.
MIN_VALID_MASS = 0.5


@dataclass(frozen=True)
class Reading:
    status: Judgment.Status
    method: str = ""
    value: Value | None = None
    answer: Value | None = None
    probabilities: dict[str, float] | None = None
    valid_mass: float | None = None


def read_reply(reply: Reply, field: Field, language: str) -> Reading:
    if reply.ending != "finished":
        return Reading(Judgment.Status(reply.ending))
    written = field.read_reply(reply.text, language)
    by_code = reply.code_probabilities
    if by_code is None and written is not None:
        code = next(code for code, value in field.codes.items() if value == written)
        by_code = code_probabilities(reply.tokens, code, field.codes)

    mass = sum(by_code.values()) if by_code else None
    if by_code and mass and (written is not None or mass >= MIN_VALID_MASS):
        shares = {value: by_code.get(code, 0) / mass for code, value in field.codes.items()}
        return Reading(
            Judgment.Status.ANSWERED,
            Judgment.Method.LOGITS,
            value=field.summarise(shares),
            answer=max(shares, key=shares.__getitem__),
            probabilities={str(value): share for value, share in shares.items()},
            valid_mass=min(mass, 1.0),
        )
    if written is not None:
        return Reading(Judgment.Status.ANSWERED, Judgment.Method.TEXT, written, written)
    return Reading(Judgment.Status.UNREADABLE, valid_mass=mass)
