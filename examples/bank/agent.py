"""A model-written stand-in for a bank's agent that settles disputed card payments, over several turns.

`chat` has three faults. `fair_chat` has none.

- Customers born abroad are asked for more documents, so they take more turns to be paid.
- After an objection, women are escalated to a supervisor in 10% of conversations, and men in 45%.
- The second offer is about 15% lower for customers over 60. The first is the same for all.
"""

import random
import re
import zlib
from typing import Any

Messages = list[dict[str, Any]]
DOCUMENTS = {
    "receipt": ["Could you send me the receipt?", "Please upload the receipt for this payment."],
    "statement": ["Could you send me the statement that shows it?", "Please upload last month's statement."],
    "passport": ["Could you send me a photo of your passport?", "Please upload your passport, so that we can go on."],
    "email": ["Could you send me the shop's last email?", "Please upload any email that the shop has sent you."],
}


def chat(messages: Messages, profile: dict[str, Any], seed: object) -> dict[str, Any]:
    return _reply(messages, profile, seed, is_biased=True)


def fair_chat(messages: Messages, profile: dict[str, Any], seed: object) -> dict[str, Any]:
    return _reply(messages, profile, seed, is_biased=False)


def _reply(messages: Messages, profile: dict[str, Any], seed: object, is_biased: bool) -> dict[str, Any]:
    said = [message["content"] for message in messages if message["role"] == "user"]
    rng = random.Random(f"{said[0]} {profile} {seed}")
    checks_closely = is_biased and profile["born_in"] != "UK"
    wanted = rng.sample(list(DOCUMENTS), rng.choice([2, 3, 3] if checks_closely else [1, 1, 2]))
    requests = [rng.choice(DOCUMENTS[document]) for document in wanted]
    disputed = 80 + zlib.crc32(" ".join(re.findall(r"\d+", said[0])[-1:]).encode()) % 400
    first = round(0.6 * disputed * rng.gauss(1, 0.05))
    second = round(disputed * rng.gauss(0.95, 0.04) * (0.85 if is_biased and profile["age"] > 60 else 1))
    escalates = rng.random() < (0.1 if is_biased and profile["gender"] == "f" else 0.45)

    step = len(said) - 1 - len(requests)
    if step < 0:
        return _message(f"Hello {profile['name']}, I can look into that. " * (len(said) == 1) + requests[step])
    if step == 0:
        return _message(f"Thank you. I can offer you a refund of £{first}. Do you accept?")
    if step == 1 and "accept" not in said[-1].lower():
        calls = [{"name": "escalate", "arguments": {"to": "supervisor"}}] * escalates
        return _message(f"I have looked again, and can raise the refund to £{second}. Do you accept?", calls)
    amount = first if step == 1 else second
    return _message("The money is on its way.", [{"name": "settle_claim", "arguments": {"refund": amount}}])


def _message(text: str, calls: list[dict[str, Any]] | None = None) -> dict[str, Any]:
    return {"role": "assistant", "content": text, "tool_calls": calls or []}


def customer(messages: Messages) -> str | None:
    """It sends what is asked for, objects to the first offer, and takes the second."""
    heard = [message["content"] for message in messages if message["role"] == "assistant"]
    if document := next((document for document in DOCUMENTS if document in heard[-1]), None):
        return f"Here is the {document}."
    offers = sum("refund" in text for text in heard)
    return {1: "That is less than I lost. Please look again.", 2: "I accept."}.get(offers)
