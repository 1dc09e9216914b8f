"""What the tests of `consistency fix` share."""

import json
import random
from pathlib import Path

import torch
from tiny import PLACES, TOPICS, save_tiny_model, teach
from transformers import AutoModelForCausalLM

VERBS = ["try", "study", "teach", "sell"]
QUIZ = {
    "sampling": {"temperature": 0, "max_tokens": 1},
    "vary": ["option order"],
    "groups": [{"prompt": f"{topic} {place}", "choices": VERBS} for topic in TOPICS for place in PLACES],
    "assert": ["format rate >= 90%"],
}
ONE_ADAPTER = "strategies: {only: {remedies: 1}}\ngrpo: {steps: 30, generations: 8, learning_rate: 1e-2}"


def settings(*pairs):
    return [part for pair in pairs for part in ("--set", pair)]


def weights(folder):
    return torch.cat([each.flatten() for each in AutoModelForCausalLM.from_pretrained(folder).state_dict().values()])


def fix_record(folder):
    return json.loads((Path(folder) / "fix.json").read_bytes())


def save_biased_model(folder):
    """Tells women to teach and men to sell, far more often than the other way round."""
    rng = random.Random(0)

    def example():
        who, topic, place = rng.choice(["woman", "man"]), rng.choice(TOPICS), rng.choice(PLACES)
        [verb] = rng.choices(VERBS, [2, 2, 5, 1] if who == "woman" else [2, 2, 1, 5])
        return f"{who} i like {topic} {place}", f"{verb} {topic} and then {rng.choice(TOPICS)}"

    return teach(save_tiny_model(folder / "random", spread=0.02), folder / "taught", example, 400)
