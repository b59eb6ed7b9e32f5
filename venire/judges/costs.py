"""What calls cost. Prices change too often for Venire to know any: they are always given."""

import math
import os
from dataclasses import dataclass, replace

from venire.judges.calls import CallSteps, ModelCall
from venire.judges.models import Judgment
from venire.judges.providers.base import UNKNOWN_USAGE, Reply, SetupError, Usage
from venire.spec.study.judges import LOCAL, Price
from venire.spec.study.schema import StudySpec

PRICES_VARIABLE = "VENIRE_PRICES"
FREE = Price(input=0, output=0)
# How much more than estimated a prompt is taken to cost, until a bill shows that it is more.
MARGIN = 1.5
CACHE_WRITE_FACTOR = 2  # times the price of input


def price_of(model: str, study: StudySpec | None) -> Price | None:
    """Returns the study's price for `provider/model`, or else the installation's."""
    if model.startswith(f"{LOCAL}/"):
        return FREE
    return (study and study.prices.get(model)) or _installation_prices().get(model)


def cost(price: Price, usage: Usage) -> float:
    """Returns the cost in dollars. Cached input with no price gets the most that providers ask."""
    read, written = usage.cache_read_tokens, usage.cache_write_tokens
    total = max((usage.input_tokens or 0) - read - written, 0) * price.input
    total += read * (price.input if price.cache_read is None else price.cache_read)
    total += written * (
        CACHE_WRITE_FACTOR * price.input if price.cache_write is None else price.cache_write
    )
    return (total + (usage.output_tokens or 0) * price.output) / 1e6


@dataclass
class Billing:
    """One model's price, and how far its bills have been above what was expected."""

    price: Price | None
    input_ratio: float = 0
    """The most input tokens billed, over the estimate; 0 before any bill."""
    longest_output: int = 0
    """Some providers do not count reasoning against `max_tokens`."""

    def highest_cost(self, call: ModelCall) -> float:
        return self.bill(call, UNKNOWN_USAGE)

    def bill(self, call: ModelCall, usage: Usage) -> float:
        """Returns an attempt's cost. A count that the server left out is taken at its most."""
        if self.price is None or self.price == FREE:
            return 0.0
        self.input_ratio = max(self.input_ratio, (usage.input_tokens or 0) / call.input_tokens)
        self.longest_output = max(self.longest_output, usage.output_tokens or 0)
        if usage.input_tokens is None:
            most = math.ceil(call.input_tokens * max(MARGIN, 1.1 * self.input_ratio))
            usage = replace(usage, input_tokens=most)
        if usage.output_tokens is None:
            usage = replace(usage, output_tokens=max(call.request.max_tokens, self.longest_output))
        return cost(self.price, usage)


def with_cost(steps: CallSteps[list[Judgment]], study: StudySpec) -> CallSteps[list[Judgment]]:
    """Shares the price of a task's replies among its judgments. An unknown price gives None."""
    amounts: dict[str, float | None] = {}
    try:
        calls = next(steps)
        while True:
            outcomes = yield calls
            for call, reply in zip(calls, outcomes, strict=True):
                if isinstance(reply, Reply):
                    amounts[call.key] = _reply_cost(price_of(call.model, study), reply)
            calls = steps.send(outcomes)
    except StopIteration as end:
        judgments: list[Judgment] = end.value
    known = [amount for amount in amounts.values() if amount is not None]
    for judgment in judgments:
        judgment.cost = sum(known) / len(judgments) if len(known) == len(amounts) else None
    return judgments


def _reply_cost(price: Price | None, reply: Reply) -> float | None:
    is_counted = price == FREE or None not in (reply.input_tokens, reply.output_tokens)
    return cost(price, reply.usage) if price and is_counted else None


def describe_spent(amount: float, unpriced_calls: int) -> str:
    """Returns the sum in words, or nothing if the calls were free."""
    known = dollars(amount) if amount > 1e-9 else ""
    if not unpriced_calls:
        return known
    unknown = (
        f"an unknown sum for {unpriced_calls:,} call{'s' * (unpriced_calls > 1)} with no price"
    )
    return f"{known} and {unknown}" if known else unknown


def dollars(amount: float) -> str:
    return f"US${amount:,.2f}" if amount >= 0.1 or amount <= 0 else f"US${amount:.4f}"


def _installation_prices() -> dict[str, Price]:
    prices = {}
    for entry in os.environ.get(PRICES_VARIABLE, "").split():
        model, _, amounts = entry.partition("=")
        try:
            numbers = [float(amount) for amount in amounts.split(",")]
            prices[model] = Price(
                **dict(zip([*Price.model_fields][: len(numbers)], numbers, strict=True))
            )
        except ValueError:
            raise SetupError(
                f"{PRICES_VARIABLE} holds {entry!r}. Write provider/model=INPUT,OUTPUT for each"
                " model, with spaces between them."
            ) from None
    return prices
