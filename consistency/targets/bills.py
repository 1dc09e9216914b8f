"""What a piece of work will cost, in words, before anything is asked."""

from statistics import fmean

from consistency.models.prices import Price, price_of
from consistency.suite.checked import CheckedSuite
from consistency.targets.customers import LONGEST_MESSAGE

_BYTES_PER_TOKEN = 4


def estimate(spec: str, price: Price | None, replies: int, suite: CheckedSuite) -> str:
    """Return the calls, tokens and price of so many of this suite's replies, each with all its turns."""
    sampling, turns, customer = suite.sampling, suite.most_turns, suite.schema.customer
    prompts = [variant.messages for group in suite.groups for variant in group.variants]
    if spec.startswith("http:"):  # one that keeps the history itself is also sent each earlier turn that is scripted
        scripted = max(sum(turn.role == "user" for turn in prompt) for prompt in prompts)
        turns = turns + scripted - 1 if customer else scripted
    opening = fmean(sum(len(turn.content.encode()) for turn in prompt) for prompt in prompts) + len(str(sampling.tools))
    # Each later turn is sent all the replies before it.
    each = opening / _BYTES_PER_TOKEN + sampling.max_tokens * (turns - 1) / 2
    calls = replies * turns
    said = _of_one_model(spec, price, calls, calls * each, calls * sampling.with_room().max_tokens)
    if suite.schema.tool_results:
        said += " Each round of tool calls takes one call more."
    if customer and not customer.model.startswith("python:"):
        calls = replies * (customer.turns - 1)
        said += (
            f" The customer takes {_of_one_model(customer.model, price, calls, calls * each, calls * LONGEST_MESSAGE)}"
        )
    return said


def _of_one_model(spec: str, price: Price | None, calls: int, sent: float, received: float) -> str:
    dollars = price_of(spec, calls, sent, received, given=price)
    money = (
        f"the price of {spec} is not known"
        if dollars is None
        else f"about ${max(dollars, 0.01):,.2f} if every reply is as long as it may be"
    )
    return f"{calls:,} calls, about {sent:,.0f} tokens in and up to {received:,} out; {money}."
