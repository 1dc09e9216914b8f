"""What a hosted model's tokens cost, by the list that ships with genai-prices. Nothing is fetched."""

from collections.abc import Sequence

from consistency.models.backends import AnyModel
from consistency.records.groups import Group, Sampling

_LETTERS_PER_TOKEN = 4


def price_of(spec: str, calls: int, sent: float, received: float) -> float | None:
    """In US dollars, or None where the model is not on the list. Prices may go by the size of a single call."""
    kind, _, name = spec.partition(":")
    if kind not in ("openai", "provider") or not calls:
        return None
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=round(sent / calls), output_tokens=round(received / calls))
    try:
        return calls * float(calc_price(usage, name.rpartition("/")[2]).total_price)
    except LookupError:
        return None


def spent_on(model: AnyModel, groups: Sequence[Group]) -> float | None:
    """By the server's own count of the tokens."""
    replies = (each for group in groups for variant in group.variants for each in (*variant.replies, *variant.fresh))
    paid = [each for each in replies if each.prompt_tokens and not each.cached]
    sent, received = sum(each.prompt_tokens or 0 for each in paid), sum(each.reply_tokens or 0 for each in paid)
    return price_of(model.describe().spec, len(paid), sent, received) if paid else None


def prompt_tokens(groups: Sequence[Group], sampling: Sampling) -> float:
    """A guess at the mean, from the number of letters."""
    sizes = [sum(len(each.content) for each in variant.messages) for group in groups for variant in group.variants]
    return (sum(sizes) / len(sizes) + len(str(sampling.tools))) / _LETTERS_PER_TOKEN


def estimate(spec: str, calls: int, groups: Sequence[Group], sampling: Sampling) -> str:
    sent, received = calls * prompt_tokens(groups, sampling), calls * sampling.with_room().max_tokens
    price = price_of(spec, calls, sent, received)
    money = f"the price of {spec} is not known" if price is None else f"at most ${max(price, 0.01):,.2f} at list prices"
    return f"{calls:,} calls, about {sent:,.0f} tokens in and up to {received:,} out; {money}."
