"""What a run would cost at a provider's list prices. It is never a bill."""

import json
import subprocess
import sys
from functools import lru_cache

from waggle.executor import Usage
from waggle.runs.lifecycle import Cost

SAMPLE_TOKENS = 1000


def estimate(model: str | None, usage: Usage) -> Cost:
    if not model or not (usage.input_tokens or usage.output_tokens):
        return Cost(basis="Unknown: the model or its usage was not reported.")
    listed_as, input_usd, output_usd = _list_price(model)
    if not (usd := (usage.input_tokens * input_usd + usage.output_tokens * output_usd) / SAMPLE_TOKENS):
        return Cost(basis=f"Unknown: there is no list price for {model}.")
    return Cost(
        usd=usd, basis=f"API-equivalent estimate at the base list price of {listed_as}, with no caching. Not a bill."
    )


@lru_cache(maxsize=64)
def _list_price(model: str) -> tuple[str, float, float]:
    """Looked up in a child, because the price table would take 90 MB of the sidecar for good."""
    lookup = subprocess.run([sys.executable, "-P", "-m", __name__], input=model, capture_output=True, text=True)
    return tuple(json.loads(lookup.stdout)) if lookup.returncode == 0 else (model, 0, 0)


if __name__ == "__main__":
    import genai_prices  # It uses the prices that it ships with, and fetches none.

    sample = genai_prices.Usage(input_tokens=SAMPLE_TOKENS, output_tokens=SAMPLE_TOKENS)
    price = genai_prices.calc_price(sample, sys.stdin.read())
    print(json.dumps([price.model.id, float(price.input_price), float(price.output_price)]))
