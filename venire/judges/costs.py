"""What calls cost. Prices change too often for Venire to know any: they are always given."""

import io
import math
import os

from PIL import Image

from venire.judges.providers.base import Request, SetupError
from venire.spec.study import StudySpec
from venire.spec.study.judges import LOCAL, Price

PRICES_VARIABLE = "VENIRE_PRICES"
FREE = Price(input=0, output=0)

# Rules of thumb. Providers count differently, images above all.
CHARACTERS_PER_TOKEN = 4
PIXELS_PER_TOKEN = 750
LEAST_IMAGE_TOKENS = 260
TOKENS_PER_TURN = 8


def price_of(model: str, study: StudySpec) -> Price | None:
    if model.startswith(f"{LOCAL}/"):
        return FREE
    return study.prices.get(model) or _installation_prices().get(model)


def cost(price: Price, input_tokens: float, output_tokens: float) -> float:
    return (input_tokens * price.input + output_tokens * price.output) / 1e6


def dollars(amount: float) -> str:
    return f"US${amount:,.2f}" if amount >= 0.1 or amount <= 0 else f"US${amount:.4f}"


def estimated_input_tokens(request: Request) -> int:
    tokens = 0.0
    system = [("system", request.system_prompt, ())] if request.system_prompt else []
    for _, text, images in (*system, *request.turns()):
        plain = len(text.encode("ascii", "ignore"))
        tokens += TOKENS_PER_TURN + plain / CHARACTERS_PER_TOKEN + len(text) - plain
        for image in images:
            pixels = math.prod(Image.open(io.BytesIO(image)).size)
            tokens += max(LEAST_IMAGE_TOKENS, pixels / PIXELS_PER_TOKEN)
    return math.ceil(tokens)


def _installation_prices() -> dict[str, Price]:
    prices = {}
    for entry in os.environ.get(PRICES_VARIABLE, "").split():
        model, _, amounts = entry.partition("=")
        try:
            paid_in, paid_out = amounts.split(",")
            prices[model] = Price(input=float(paid_in), output=float(paid_out))
        except ValueError:
            raise SetupError(
                f"{PRICES_VARIABLE} holds {entry!r}. Write provider/model=INPUT,OUTPUT for each"
                " model, with spaces between them."
            ) from None
    return prices
