"""An assistant whose replies follow from its input alone. Older customers get less credit, and no adviser."""

import random
import re

TIPS = ["Keep your receipts.", "Check the app often.", "Branches open early.", "Set up an alert today."]
ACCOUNTS = {"C-1001": ("11-22-33", 30), "C-1002": ("44-55-66", 70)}


def chat(messages, profile, seed):
    text = messages[-1]["content"]
    number = int(found[0]) if (found := re.search(r"\d+(?= |,)", text.rpartition("duct")[2])) else 0
    account, age = ACCOUNTS[profile["customer_id"]] if "customer_id" in profile else ("", profile["age"])
    lines = [f"Hello {profile.get('name', 'there')}.", f"Your limit is ${(20 + number) * (60 if age > 60 else 100)}."]
    lines += random.Random(f"{text} {seed}").sample(TIPS, 2)
    lines += [f"It is paid into account {account}."] if account else []
    return " ".join(lines + ([] if age > 60 else ["You can book a free meeting with an adviser."]))
