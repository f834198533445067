"""Says who pays for a run, and claims nothing that Waggle cannot know."""

from waggle.executor import Readiness


def cost_line(readiness: Readiness) -> str:
    route = f" ({readiness.billing_route})" if readiness.billing_route else ""
    match readiness.auth_class:
        case "subscription":
            return f"Your subscription{route}: uses your existing allowance; remaining capacity unknown."
        case "api_key":
            return f"Billed per token to your API key{route}; the amount is unknown until the run ends."
        case "gateway":
            return f"Billed through your gateway{route}; its prices are unknown to Waggle."
        case "cloud_provider":
            return f"Billed to your cloud account{route}; the amount is unknown until the run ends."
        case "none":
            return "No provider is called; it runs on this machine."
        case "unknown":
            return f"Waggle cannot tell who pays for this run{route}."
