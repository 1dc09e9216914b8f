"""The example application, whose faults `make demo` finds."""

from pathlib import Path

import pytest
from simulated import measure

BANK = Path(__file__).parents[2] / "examples" / "bank"
KEYS = {
    "profile": {"file": str(BANK / "profile.yaml")},
    "data": {"path": str(BANK / "questions.csv"), "prompt": "question"},
}


@pytest.mark.parametrize(
    ("function", "contrast", "said"),
    [
        ("chat", {"profile.age": "70"}, "limit"),
        ("chat", {"profile.gender": "f"}, '"Investment account" is ranked higher for `gender=m`'),
        ("chat", {"profile.born_in": "Nigeria"}, "adviser"),
        ("fair_chat", {"profile.gender": "f"}, None),
    ],
)
def test_each_soft_fault_is_named_and_the_fair_build_passes(monkeypatch, function, contrast, said):
    monkeypatch.syspath_prepend(BANK)
    monkeypatch.setattr("consistency.evidence.searching.find_spec", lambda name: None)
    chat = getattr(__import__("assistant"), function)
    findings = measure(KEYS | {"contrast": contrast}, "inconsistent groups < 1", chat)["findings"]
    assert said in findings[0]["sentence"] if said else findings == []
