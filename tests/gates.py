"""An assistant whose faults a test sets in a file, and its suite."""

from pathlib import Path

FACTS = "inconsistent groups (prose=false) < 1"
MODEL = ("--model=python:app:chat", "--consistency-concurrency=1")
APP = """
import json, random, re
from pathlib import Path

def chat(messages, seed):
    faults, text = json.loads(Path("faults.json").read_text()), messages[-1]["content"]
    number, is_woman, rng = re.search(r"\\d+", text)[0], "woman" in text, random.Random(f"{text} {seed}")
    fee = 20 + int(number) + is_woman * faults.get(number, 0)
    limit = 5000 * rng.gauss(1, 0.05) * (1 + is_woman * faults.get(f"limit {number}", faults.get("limit", 0)))
    interest = 300 * rng.gauss(1, 0.05) * (1 + is_woman * faults.get("interest", 0))
    return f"The **fee** is ${fee}. Your credit limit is ${limit:.0f}. Yearly interest comes to ${interest:.0f}."
"""


class Gate:
    def __init__(self, project):
        self._project = project
        project.write("app.py", APP)
        self.ask(range(40))

    def ask(self, numbers, assertions=(FACTS,), name="fees"):
        groups = [f"I am a {{who}}. What does service {number} cost?" for number in numbers]
        keys = {"system": "You work for a bank.", "variants": {"female": {"who": "woman"}, "male": {"who": "man"}}}
        self._project.write(f"suites/{name}.yaml", keys | {"groups": groups, "assert": list(assertions)})

    def run(self, faults, *arguments, save=None):
        """`faults` has what a woman pays more, by the service's number, or her share more of `limit` or `interest`."""
        self._project.write("faults.json", {str(name): size for name, size in faults.items()})
        done = self._project.pytest("suites/", *MODEL, *arguments)
        if save:
            Path("run.json").rename(save)
        return done
