"""Says who pays for a run, and claims nothing that Waggle cannot know."""

import re

from waggle.executor import LOCAL, Readiness


def calls_no_provider(readiness: Readiness) -> bool:
    return readiness.auth_class == "none" and readiness.destination == LOCAL


def cost_line(readiness: Readiness) -> str:
    unbracketed = re.sub(r" \((.*)\)$", r", \1", readiness.billing_route)
    route = f" ({unbracketed})" if unbracketed else ""
    match readiness.auth_class:
        case "subscription":
            return f"Your subscription{route}: uses your existing allowance; remaining capacity unknown."
        case "api_key":
            return f"Billed per token to your API key{route}; the amount is unknown until the run ends."
        case "gateway":
            return f"Billed through your gateway{route}; its prices are unknown to Waggle."
        case "cloud_provider":
            return f"Billed to your cloud account{route}; the amount is unknown until the run ends."
        case "none" if calls_no_provider(readiness):
            return "No provider is called; it runs on this machine."
        case "none":
            return "No credential is sent; any cost falls to whoever runs the endpoint."
        case "unknown":
            return f"Waggle cannot tell who pays for this run{route}."
