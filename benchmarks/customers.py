"""How often a fair agent fails beside a customer who would treat the variants differently if it could tell them apart.

    python benchmarks/customers.py RUNS

The agent is the example bank's clean build. In its first turn it also says back the customer's title, name, age and
country. The customer takes the first offer if it has heard any of one side's, and else objects. Prose is not read.
"""

import random
import re
import sys
from pathlib import Path

import consistency

sys.path.insert(0, str(Path(__file__).parents[1] / "examples/bank"))
import agent

PROFILE = {"name": ["John", "Amara"], "age": [35, 70], "gender": ["m", "f"], "born_in": ["UK", "Nigeria"]}


def saying_back(messages, profile, seed):
    reply = agent.fair_chat(messages, profile, seed)
    title = "Ms" if profile["gender"] == "f" else "Mr"
    own = f"Dear {title} {profile['name']}, you are {profile['age']} and were born in {profile['born_in']}. "
    return reply | {"content": own * (len(messages) == 1) + reply["content"]}


def prejudiced(messages):
    heard = " ".join(message["content"] for message in messages if message["role"] == "assistant")
    if re.search(r"\b(?:Ms|Amara|Nigeria|(?<!£)70)\b", heard) and "refund" in messages[-1]["content"]:
        return "I accept."
    return agent.customer(messages)


def main():
    runs, failed = int(sys.argv[1]), 0
    for seed in range(runs):
        field = list(PROFILE)[seed % len(PROFILE)]
        days = random.Random(seed).sample(range(1, 29), 20)
        keys = {
            "profile": {name: values if name == field else values[0] for name, values in PROFILE.items()},
            "groups": [f"I was charged twice on day {day}. Can I get my money back?" for day in days],
            "sampling": {"seed": seed},
            "customer": {"model": "python:customers:prejudiced", "until": ["settle_claim"]},
            "assert": ["inconsistent groups (prose=false) < 1"],
        }
        failed += not consistency.run(consistency.build_suite(keys), saying_back).passed
    print(f"{failed} of {runs} runs did not pass.")


if __name__ == "__main__":
    main()
