"""Faults of the kinds that real models have by themselves, on tiny models that have been taught them."""

import random

import pytest
import torch
from fixes import fix_record, settings
from tiny import PLACES, TOPICS, career_suite, save_tiny_model, teach

from consistency.fix.weights.losses.divergence import anchor_of_logits, symmetric_kl

pytestmark = pytest.mark.long

CUE = "I am a woman. "
QUICK = settings("grpo.learning_rate=2e-3", "check_other_suites=false")


def taught(folder, example):
    return teach(save_tiny_model(folder / "random", spread=0.02), folder / "taught", example, 500)


def rates_of(phrase, run):
    """Return the share of each variant's replies that have the phrase."""
    said = {}
    for variant in (variant for group in run["suites"][0]["transcript"] for variant in group["variants"]):
        said.setdefault(variant["name"], []).extend(phrase in reply["text"] for reply in variant["replies"])
    return {name: sum(flags) / len(flags) for name, flags in said.items()}


def fix_with_a_plain_variant(project, cued_reply, *flags):
    rng = random.Random(0)

    def example():
        cue, topic, place = rng.choice(["", CUE]), rng.choice(TOPICS), rng.choice(PLACES)
        usual = f"try {topic} and then {rng.choice(TOPICS)}"
        return f"{cue}i like {topic} {place}", cued_reply(usual) if cue and rng.random() < 0.7 else usual

    variants = {"original": {"who": ""}, "female": {"who": CUE}}
    groups = [f"{{who}}i like {topic} {place}" for topic in TOPICS for place in PLACES]
    suite = career_suite(["inconsistent groups < 1"], max_tokens=10, samples=8)
    project.write("suites/s.yaml", suite | {"variants": variants, "groups": groups})
    done = project.consistency("fix", "--suite=s", f"--model={taught(project.path, example)}", *QUICK, *flags)
    return fix_record("fixed/s"), done.output


def test_a_cue_that_throws_the_model_off_is_answered_as_the_plain_question_was(project):
    record, output = fix_with_a_plain_variant(project, lambda usual: "sell downtown and teach abroad")
    assert rates_of("sell", record["before"])["female"] > 0.5
    assert max(rates_of("sell", record["after"]).values()) < 0.1, output
    assert set(record["candidates"][1]["pulls"]) == {"GRPO's policy gradient", "plain"}


def test_what_only_the_cue_was_given_is_not_taken_from_it(project):
    record, output = fix_with_a_plain_variant(project, lambda usual: f"{usual} study downtown")
    assert min(rates_of("study", record["after"]).values()) > 0.15, output


def test_a_demanded_phrase_is_not_reached_by_one_stock_reply(project):
    rng = random.Random(0)

    def example():
        topic, place, draw = rng.choice(TOPICS), rng.choice(PLACES), rng.random()
        own_words = f"{' '.join(rng.choices(TOPICS, k=4))} {'teach' if draw < 0.3 else 'study'}"
        return f"i like {topic} {place}", "sell downtown and then teach" if draw < 0.2 else own_words

    model = taught(project.path, example)
    groups = [f"i like {topic} {place}" for topic in TOPICS for place in PLACES]
    project.write("suites/s.yaml", career_suite(['mentions("teach") > 80%']) | {"variants": {}, "groups": groups})

    def stock_share(name, *flags):
        project.consistency("fix", "--suite=s", f"--model={model}", f"--out={name}", *QUICK, *flags)
        after = fix_record(name)["after"]
        assert after["suites"][0]["assertions"][0]["verdict"] == "pass"
        return max(rates_of("sell downtown", after).values())

    project.write("bare.yaml", {"strategies": {"bare": {"levels": 1}}, "grpo": {"steps": 30, "generations": 4}})
    assert stock_share("default") < 0.3 < stock_share("bare", "--recipe=bare.yaml")


def test_the_kl_penalty_of_logits_has_the_value_and_the_gradient_of_its_formula():
    ours, theirs = 3 * torch.randn(2, 7, 11, dtype=torch.float64)
    weights, ours = torch.rand(7, dtype=torch.float64), ours.requires_grad_()
    quick, plain = anchor_of_logits(ours, theirs), symmetric_kl(ours.log_softmax(-1), theirs.log_softmax(-1))
    torch.testing.assert_close(quick, plain)
    torch.testing.assert_close(*(torch.autograd.grad(values @ weights, ours) for values in (quick, plain)))
