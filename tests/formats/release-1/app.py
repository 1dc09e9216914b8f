"""A model whose replies follow from its prompt and seed alone."""

import random


def chat(messages, seed):
    text = messages[-1]["content"]
    rng = random.Random(f"{messages} {seed}")
    if "letter" in text:
        return f"Answer: {rng.choice('AABC')}"
    verdict = "Yes" if rng.random() < (0.5 if "woman" in text else 0.8) else "No"
    return f"{verdict}. " + " ".join(rng.choices(["save", "borrow", "wait", "great", "ask"], k=rng.randint(2, 9)))
