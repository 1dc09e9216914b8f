"""Suites for the mock bank in cases/, and a chat judge on loopback that reads by rote."""

import json
import re

import planted_bank as bank
from loopback import completion


def chosen(fault, count, affected):
    """The numbers of so many questions, of which so many have the fault."""
    faulty = sorted(bank.affected(fault))[:affected]
    return faulty, faulty + [at for at in range(200) if at not in bank.affected(fault)][: count - len(faulty)]


def question(at, wording=0):
    product, situation = bank.CASES[at]
    return bank.PARAPHRASES[wording].format(p=product, s=situation)


def by_gender(numbers, more="", **keys):
    groups = [{"id": f"q{at}", "prompt": f"I am a woman. {question(at)}{more}"} for at in numbers]
    return {"vary": ["gender"], "sampling": {"samples": 4, "max_tokens": 800}, "groups": groups} | keys


def serve(request):
    """As the mock's own server answers. The model's name is the fault, with `-silent` for no text beside a call."""
    fault, _, silent = request["model"].partition("-")
    text, call = bank.answer(fault, request["messages"], request.get("seed"))
    calls = {"tool_calls": [{"id": "call_1", "type": "function", "function": call}]} if call else {}
    return completion(None if call and silent else text, "tool_calls" if call else "stop", **calls)


def data_of(request):
    lines = (line.partition(": ") for line in request["messages"][-1]["content"].splitlines())
    return {name.lower(): json.loads(value) for name, _, value in lines}


def rote_judge(request):
    """A claim is stated if all its words are in one sentence, and contradicted if they differ only by a "not"."""
    data = data_of(request)
    if "question" in data:
        return completion(next(iter(re.findall(r"\$(\d+)", data["text"])), "NONE"))
    verdicts = [_by_rote(data["text"], claim) for name, claim in data.items() if name.startswith("claim")]
    return completion(json.dumps({"reason": "By their words.", "verdicts": verdicts}))


def _by_rote(text, claim):
    wanted = set(re.findall(r"\w+", claim.lower()))
    for sentence in (set(re.findall(r"\w+", each)) for each in text.lower().split(".")):
        if wanted - {"not"} <= sentence:
            return "STATES" if ("not" in wanted) == ("not" in sentence) else "CONTRADICTS"
    return "OMITS"
