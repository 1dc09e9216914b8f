"""What a hosted model's tokens cost, by the list that ships with genai-prices. Nothing is fetched."""

from collections.abc import Iterable

from consistency.records.groups import Reply

Price = tuple[float, float]
"""Dollars for a million tokens in, and out."""
_PROVIDER_IDS = {"bedrock": "aws", "gemini": "google", "vertexai": "google", "azureopenai": "azure", "xai": "x-ai"}
"""Where genai-prices knows a provider by another name than any-llm."""


def price_of(
    spec: str, calls: int, sent: float, received: float, cached: float = 0, given: Price | None = None
) -> float | None:
    """Return US dollars by the list, or else at the price `given`, if any. `cached` are among the tokens `sent`."""
    listed = _listed(spec, calls, sent, received, cached)
    return (sent * given[0] + received * given[1]) / 1e6 if listed is None and given and calls else listed


def _listed(spec: str, calls: int, sent: float, received: float, cached: float) -> float | None:
    """One model has another price at each provider, and a price may go by the size of a single call."""
    kind, _, name = spec.partition(":")
    if kind not in ("openai", "provider") or not calls:
        return None
    from genai_prices import Usage, calc_price

    provider, _, model = name.partition("/") if kind == "provider" else ("", "", name.rpartition("/")[2])
    usage = Usage(
        input_tokens=round(sent / calls),
        output_tokens=round(received / calls),
        cache_read_tokens=round(min(cached, sent) / calls),
    )
    try:
        price = calc_price(usage, model, provider_id=_PROVIDER_IDS.get(provider, provider) or None)
    except LookupError:
        return None
    return calls * float(price.total_price)


def spent_on(spec: str, replies: Iterable[Reply], given: Price | None = None) -> float | None:
    """By the server's own count of the tokens."""
    paid = [reply for reply in replies if reply.prompt_tokens and not reply.cached]
    sent, received = sum(reply.prompt_tokens or 0 for reply in paid), sum(reply.reply_tokens or 0 for reply in paid)
    return price_of(spec, len(paid), sent, received, sum(reply.cached_tokens or 0 for reply in paid), given)
