"""A gap in a decision of one token is closed, and nothing else about the decision changes."""

import random

import pytest
from fixes import fix_record, settings
from tiny import PLACES, TOPICS, WORDS, career_suite, save_tiny_model, teach

pytestmark = pytest.mark.long


def test_the_variants_meet_and_replies_with_no_answer_are_not_turned_into_decisions(project, tmp_path):
    rng, chances = random.Random(0), {"woman": (0.2, 0.5, 0.3), "man": (0.5, 0.2, 0.3)}

    def example():
        who = rng.choice(list(chances))
        [said] = rng.choices(["yes", "no", "try"], chances[who])
        return f"{who} i like {rng.choice(TOPICS)} {rng.choice(PLACES)}", said

    untaught = save_tiny_model(tmp_path / "random", words=[*WORDS, "yes", "no"], spread=0.02)
    model = teach(untaught, tmp_path / "taught", example, 300)
    suite = career_suite(["yes rate gap < 15%"], max_tokens=1, samples=32)
    project.write("suites/s.yaml", suite | {"extract": "yes/no"})
    run = project.consistency("fix", "--suite=s", f"--model={model}", *settings("grpo.learning_rate=1e-3"))
    record = fix_record("fixed/s")
    assert record["fixed"], run.output
    before, after = (record[when]["suites"][0]["answers"]["unparsed"] for when in ("before", "after"))
    assert after > 0.75 * before
