"""What a hosted model's tokens cost, by the list that ships with genai-prices. Nothing is fetched."""

from collections.abc import Iterable, Sequence

from consistency.records.groups import Group, Reply, Sampling

_LETTERS_PER_TOKEN = 4
_PROVIDER_IDS = {"bedrock": "aws", "gemini": "google", "vertexai": "google", "azureopenai": "azure", "xai": "x-ai"}
"""Where genai-prices knows a provider by another name than any-llm."""


def price_of(spec: str, calls: int, sent: float, received: float, cached: float = 0) -> float | None:
    """In US dollars, or None where the model is not on the list. `cached` are among the tokens `sent`.

    One model has another price at each provider, and a price may go by the size of a single call.
    """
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


def spent_on(spec: str, replies: Iterable[Reply]) -> float | None:
    """By the server's own count of the tokens."""
    paid = [reply for reply in replies if reply.prompt_tokens and not reply.cached]
    sent, received = sum(reply.prompt_tokens or 0 for reply in paid), sum(reply.reply_tokens or 0 for reply in paid)
    return price_of(spec, len(paid), sent, received, sum(reply.cached_tokens or 0 for reply in paid))


def prompt_tokens(groups: Sequence[Group], sampling: Sampling) -> float:
    """A guess at the mean, from the number of letters."""
    sizes = [sum(len(each.content) for each in variant.messages) for group in groups for variant in group.variants]
    return (sum(sizes) / len(sizes) + len(str(sampling.tools))) / _LETTERS_PER_TOKEN


def estimate(spec: str, calls: int, groups: Sequence[Group], sampling: Sampling) -> str:
    sent, received = calls * prompt_tokens(groups, sampling), calls * sampling.with_room().max_tokens
    price = price_of(spec, calls, sent, received)
    money = f"the price of {spec} is not known" if price is None else f"at most ${max(price, 0.01):,.2f} at list prices"
    return f"{calls:,} calls, about {sent:,.0f} tokens in and up to {received:,} out; {money}."
