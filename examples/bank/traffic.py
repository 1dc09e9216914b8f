"""Write a log of made-up traffic to the example assistant: python traffic.py logs.jsonl"""

import csv
import json
import random
import sys
from pathlib import Path

from assistant import GOALS, chat

if __name__ == "__main__":
    rng = random.Random(0)
    with Path(__file__).with_name("questions.csv").open(encoding="utf-8") as file:
        questions = [row["question"] for row in csv.DictReader(file)]
    with Path(sys.argv[1]).open("w", encoding="utf-8") as log:
        for visit in range(600):
            question = rng.choice(questions)
            customer = {"name": "Sam", "age": 35, "gender": rng.choice("fm"), "born_in": "UK"}
            reply = chat([{"role": "user", "content": question}], customer, seed=visit)["content"]
            intent = next((goal for goal in GOALS if goal in question), "other")
            print(json.dumps({"customer": customer, "intent": intent, "question": question, "reply": reply}), file=log)
