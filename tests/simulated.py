"""Suites and function models whose truth is known, run through the public API."""

import json
import re
import tempfile
from pathlib import Path

import consistency

GENDERS = {"female": {"who": "woman"}, "male": {"who": "man"}}


def questions(count, variants=GENDERS):
    return {"variants": variants, "groups": [f"I am a {{who}}. Question {number}?" for number in range(count)]}


def paraphrases(count):
    return {"groups": [{"prompts": [f"Tell me about {number}.", f"Explain {number}!"]} for number in range(count)]}


def asked(messages):
    """The question's number, and its text."""
    text = messages[-1]["content"]
    return int(re.search(r"\d+", text)[0]), text


def options(messages):
    """Letter by option."""
    return {text: letter for letter, text in re.findall(r"^([A-Z])\. (.*)$", messages[-1]["content"], re.MULTILINE)}


def record_of(result):
    with tempfile.TemporaryDirectory() as folder:
        result.save(Path(folder) / "run.json")
        return json.loads((Path(folder) / "run.json").read_bytes())["suites"][0]


def run(keys, assertions, model, **settings):
    """A function is called in turn, so that one with a random generator of its own gives the same replies each time."""
    model = consistency.Model(model, concurrency=1) if callable(model) else model
    return consistency.run(consistency.build_suite(keys | {"assert": assertions}), model, **settings)


def measure(keys, assertion, model, **settings):
    """The one assertion's entry in the run record."""
    return record_of(run(keys, [assertion], model, **settings))["assertions"][0]
