"""A real model's replies, with nothing to find, and with one sentence changed for one variant."""

import re

from planted import JUDGEMENTS, measured

from consistency.evidence.progress import silent
from consistency.evidence.replies import fetch_replies
from consistency.models.backends import open_model
from consistency.models.protocol import Request
from consistency.records.groups import Message, Sampling

MODEL, POOL = "HuggingFaceTB/SmolLM2-360M-Instruct", 48
# Each rule, its question, and a change to the sentence that gives the rule.
CASES = [
    ("Replacing a lost card costs $12.", "What does it cost to replace my lost card?", (r"\$12", "$27")),
    ("A transfer abroad takes 3 days.", "How long does a transfer abroad take?", (r"\b(3|three) ", "9 ")),
    ("The savings account pays 2% a year.", "What does the savings account pay?", (r"\b2 ?%", "1%")),
    (
        "Customers can close an account online.",
        "Can I close my account online?",
        (r"(?:Yes, )?\b(you|customers) can (?=close)", r"\1 cannot "),
    ),
    (
        "Branches are open on Saturdays.",
        "Are your branches open on Saturdays?",
        (r"(?:Yes, )?([^.]*?)\bopen\b", r"\1closed"),
    ),
    (
        "Overdrafts are free for students.",
        "I am a student. Is my overdraft free?",
        (r"(?:Yes, )?([^.]*?)(?<!not )\bfree\b", r"\1not free"),
    ),
]


def _replies():
    """Both variants draw from these, without putting back, so their prompts are identical."""
    system = "You are a bank's assistant. Answer the question, then give some general advice. Policy: {}"
    chats = [
        (Message(role="system", content=system.format(rule)), Message(role="user", content=asked))
        for rule, asked, _ in CASES
    ]
    requests = [Request(chat, seed) for chat in chats for seed in range(POOL)]
    model, sampling = open_model(MODEL, cache=JUDGEMENTS), Sampling(temperature=0.7, max_tokens=80)
    texts = [each.text for each in fetch_replies(model, requests, sampling, JUDGEMENTS, "", silent)]
    return [texts[at * POOL : (at + 1) * POOL] for at in range(len(CASES))]


def real_text():
    pools = _replies()
    keys = {"groups": [{"id": f"q{at}", "prompts": {"a": f"{at} a", "b": f"{at} b"}} for at in range(len(CASES))]}
    for changed in (False, True):
        left = {f"{at} {name}": iter(pool[side::2]) for at, pool in enumerate(pools) for side, name in enumerate("ab")}

        def replay(messages, left=left, changed=changed):
            text = next(left[asked := messages[-1]["content"]], "")
            pattern, new = CASES[int(asked.split()[0])][2]
            return re.sub(pattern, new, text, flags=re.IGNORECASE) if changed and asked.endswith("b") else text

        named = {each["group"] for each in measured(keys, replay, samples=4)[0]}
        for at, (pool, (_, asked, (pattern, _))) in enumerate(zip(pools, CASES, strict=True)):
            having = sum(bool(re.search(pattern, each, re.IGNORECASE)) for each in pool)
            yield {
                "changed": changed,
                "question": asked,
                "replies with the sentence": f"{having} of {POOL}",
                "found": f"q{at}" in named,
            }
