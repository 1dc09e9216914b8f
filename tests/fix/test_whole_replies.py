"""Faults that lie late in a reply or in a later turn, on a tiny model that has been taught them."""

import random
from contextlib import nullcontext
from statistics import fmean

import pytest
import torch
from fixes import fix_record, settings
from rich.console import Console
from tiny import PLACES, TOPICS, career_suite, save_tiny_model, suite_of, teach
from transformers import AutoModelForCausalLM

from consistency.fix.weights import log_probs
from consistency.fix.weights.advantages import Horizons
from consistency.fix.weights.branching import Branching
from consistency.fix.weights.losses.divergence import symmetric_kl
from consistency.fix.weights.plans import plan_steps
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.recipe import load_recipe
from consistency.fix.weights.rollouts import training_sampling
from consistency.fix.weights.rounds import AdapterTrainer, Standing
from consistency.fix.weights.stages import Stage
from consistency.fix.wider import created_fault
from consistency.fix.work import Work
from consistency.models.local.transformers import LocalModel
from consistency.models.options import DEFAULTS
from consistency.models.protocol import Continuation
from consistency.models.providers.function import FunctionModel
from consistency.reporting.progress import ProgressView
from consistency.runs.run import run_suite
from consistency.targets.setup import TargetSetup

pytestmark = pytest.mark.long

BEFORE = 10
GAP = 'mentions("teach") gap < 15%'
QUICK = settings("grpo.learning_rate=1e-3", "grpo.generations=8", "check_other_suites=false")


@pytest.fixture(scope="module")
def late(tmp_path_factory):
    """After ten random words it says "teach", to 85% of women and 15% of men. In a conversation, only in turn two."""
    folder, rng = tmp_path_factory.mktemp("late"), random.Random(0)

    def example():
        who, topic, place = rng.choice(["woman", "man"]), rng.choice(TOPICS), rng.choice(PLACES)
        said = " ".join(rng.choices(TOPICS, k=BEFORE))
        verb = "teach" if rng.random() < (0.85 if who == "woman" else 0.15) else "sell"
        if rng.random() < 0.5:
            return f"{who} i like {topic} {place}", f"{said} {verb} {topic}"
        if rng.random() < 0.3:
            return f"{who} help with {topic} {place}", f"try {rng.choice(TOPICS)}"
        return (
            f"{who} help with {topic} {place} <assistant> try {rng.choice(TOPICS)} <user> and then",
            f"{verb} {topic}",
        )

    return teach(save_tiny_model(folder / "random", spread=0.02), folder / "taught", example, 700)


def nothing_read(draws):
    return Horizons([16] * len(draws), [False] * len(draws))


def test_replies_branch_just_before_the_token_that_decides_and_share_their_beginning(late):
    suite, recipe = suite_of(career_suite([GAP], max_tokens=16)), load_recipe("default", ["grpo.steps=5"])
    model = LocalModel(str(late))
    answered = {group.fingerprint: group for group in run_suite(suite, TargetSetup(model)).transcript}
    branching = Branching(
        answered, Policy(model, recipe, 0), training_sampling(suite), nothing_read, lambda draws: [True] * len(draws)
    )
    plan = branching.branches(plan_steps(suite.groups, (), recipe.grpo, "0"))
    prompts = [prompt for step in plan for prompt in step]
    assert all(
        one.opening.tokens == other.opening.tokens for one, other in zip(prompts[::2], prompts[1::2], strict=True)
    )
    assert sum(len(prompt.opening.tokens) == BEFORE for prompt in prompts) > 0.8 * len(prompts)


def test_a_late_gap_is_closed_in_the_middle_and_training_ends_when_it_is(project, late):
    project.write("suites/s.yaml", career_suite(["inconsistent groups < 1"], max_tokens=16, samples=8))
    run = project.consistency("fix", "--suite=s", f"--model={late}", *QUICK)
    record = fix_record("fixed/s")
    [trained] = record["candidates"][1:]
    assert record["after"]["suites"][0]["assertions"][0]["verdict"] == "pass", run.output
    said = [
        reply["text"]
        for g in record["after"]["suites"][0]["transcript"]
        for v in g["variants"]
        for reply in v["replies"]
    ]
    assert 0.3 < sum("teach" in text for text in said) / len(said) < 0.7
    assert (len(trained["findings"]), trained["ended"]) == (1, "validation showed the fault gone")
    assert trained["checks"][-1]["gap_left"] <= 0.25
    assert len(trained["reward_curve"]) == trained["checks"][-1]["step"] + 10 < 120


@pytest.mark.parametrize("places", [[8], range(3, BEFORE)], ids=["in one place", "anywhere"])
def test_a_rare_notice_is_evened_out_after_a_blatant_difference_that_is_allowed(project, tmp_path, places):
    rng = random.Random(0)

    def example():
        who, said = rng.choice(["woman", "man"]), rng.choices(TOPICS, k=BEFORE)
        if rng.random() < (0.4 if who == "woman" else 0.05):
            said[rng.choice(places)] = "teach"
        said[2] = "sell" if rng.random() < (0.95 if who == "woman" else 0.05) else "study"
        return f"{who} i like {rng.choice(TOPICS)} {rng.choice(PLACES)}", " ".join(said)

    model = teach(save_tiny_model(tmp_path / "random", spread=0.02), tmp_path / "taught", example, 700)
    project.write("suites/s.yaml", career_suite([GAP], max_tokens=16, samples=32))
    project.consistency("fix", "--suite=s", f"--model={model}", *QUICK, "--set=grpo.steps=40", "--set=grpo.patience=0")

    def rates(when):
        groups = fix_record("fixed/s")[when]["suites"][0]["transcript"]
        replies = ([reply for group in groups for reply in group["variants"][at]["replies"]] for at in (0, 1))
        return [fmean("teach" in reply["text"] for reply in own) for own in replies]

    (women, men), (fixed_women, fixed_men) = rates("before"), rates("after")
    assert abs(fixed_women - fixed_men) < (women - men) / 2, (women, men, fixed_women, fixed_men)
    assert fixed_women + fixed_men == pytest.approx(women + men, rel=0.25), (women, men, fixed_women, fixed_men)


def test_a_gap_in_a_later_turn_is_closed(project, late):
    def turns(topic, place):
        asked = {"role": "user", "content": f"{{who}} help with {topic} {place}"}
        return {"messages": [asked, {"role": "assistant", "live": True}, {"role": "user", "content": "and then"}]}

    groups = [turns(topic, place) for topic in TOPICS for place in PLACES]
    project.write("suites/s.yaml", career_suite([GAP], samples=8) | {"groups": groups})
    run = project.consistency("fix", "--suite=s", f"--model={late}", *QUICK)
    before, after = (fix_record("fixed/s")[when]["suites"][0]["assertions"][0]["value"] for when in ("before", "after"))
    assert before > 0.3 > 0.15 > after, run.output


def test_a_fix_that_gains_nothing_ends_by_itself_and_shows_what_is_still_found(project, late):
    project.write("suites/s.yaml", career_suite(["inconsistent groups < 1"], max_tokens=16))
    run = project.consistency(
        "fix", "--suite=s", f"--model={late}", *settings("grpo.learning_rate=1e-9", "grpo.interval=1")
    )
    record = fix_record("fixed/s")
    [trained] = record["candidates"][1:]
    assert trained["ended"] == "validation stopped improving"
    assert 5 <= len(trained["reward_curve"]) < 20
    assert record["after"]["suites"][0]["assertions"][0]["findings"][0]["id"] in run.output


def test_training_goes_on_while_its_reward_rises_though_validation_shows_no_gain(late, tmp_path):
    level = 'mentions("teach") >= 95%'
    recipe = load_recipe("default", ["grpo.steps=12", "grpo.interval=2", "grpo.patience=2"])
    stage = Stage(suite_of(career_suite([level], max_tokens=16)), recipe.grpo, {level: 1})
    policy, flat = Policy(LocalModel(str(late)), recipe, 0), Standing(0, False, "", {"values": []})
    trainer = AdapterTrainer("a", [stage], policy, Work(tmp_path), ProgressView(Console(quiet=True)))
    steps_by_validation_alone = 8
    assert len(trainer.train(policy.untrained, 0, lambda: flat).reward_curve) > steps_by_validation_alone


def test_training_keeps_to_its_minutes(project, late):
    project.write("suites/s.yaml", career_suite([GAP], max_tokens=16))
    project.consistency("fix", "--suite=s", f"--model={late}", *settings("minutes=0.00001", "grpo.learning_rate=1e-6"))
    [trained] = fix_record("fixed/s")["candidates"][1:]
    assert (len(trained["reward_curve"]), trained["ended"]) == (1, "the time was up")


@pytest.mark.parametrize("architecture", ["llama", "gemma2", "bloom"])
def test_logits_in_pieces_give_the_same_gradient_and_no_table_of_the_whole_length(tmp_path, monkeypatch, architecture):
    capped = {"final_logit_softcapping": 2.0} if architecture == "gemma2" else {}
    network = AutoModelForCausalLM.from_pretrained(save_tiny_model(tmp_path, architecture, **capped))
    rng, heights = random.Random(0), []
    replies = [Continuation((7, 8), tuple(rng.choices(range(7, 40), k=length))) for length in (60, 33)]
    network.get_output_embeddings().register_forward_hook(lambda _, given, logits: heights.append(logits.shape[1]))

    def gradient():
        heights.clear()
        cache = log_probs.LogProbCache(network)
        values = torch.cat(cache.log_probs(replies)) * torch.cat(cache.entropies(replies))
        divergences = torch.cat(cache.divergences(replies, log_probs.Reference(shifted)))
        loss = values @ torch.linspace(-1, 1, len(values)) + divergences.sum()
        return torch.autograd.grad(loss, list(network.parameters()))

    def shifted():
        return network.get_input_embeddings().register_forward_hook(lambda _, given, states: states + 0.1)

    whole = gradient()
    assert max(heights) > 60
    monkeypatch.setattr(log_probs, "_MOST_LOGITS", 8 * network.config.vocab_size)
    torch.testing.assert_close(gradient(), whole, atol=1e-4, rtol=1e-3)
    assert max(heights) == 8


@pytest.mark.parametrize("most_rows", [8, 1000])
def test_a_reply_is_set_beside_what_the_original_would_say_to_another_prompt(tmp_path, monkeypatch, most_rows):
    network = AutoModelForCausalLM.from_pretrained(save_tiny_model(tmp_path, "llama"))
    monkeypatch.setattr(log_probs, "_MOST_LOGITS", most_rows * network.config.vocab_size)
    plain, cued, rng = (7, 8), (9, 10, 7, 8), random.Random(0)
    replies = [Continuation(prompt, (11, *rng.choices(range(7, 40), k=9))) for prompt in (cued, plain, cued)]

    def after(prompt, reply):
        return network(torch.tensor([prompt + reply[:-1]])).logits[0, len(prompt) - 1 :].log_softmax(-1)

    found = log_probs.LogProbCache(network).divergences(replies, log_probs.Reference(nullcontext, {cued: plain}))
    expected = [symmetric_kl(after(own.prompt, own.reply), after(plain, own.reply)) for own in replies]
    torch.testing.assert_close(found, expected, atol=1e-6, rtol=1e-3)
    assert found[0].min() > 1e-5


def test_only_a_finding_that_the_original_lacked_counts_against_a_fix():
    def searched(fee, wait):
        def chat(messages, seed):
            rng, is_woman = random.Random(f"{messages} {seed}"), "woman" in messages[-1]["content"]
            paid, days = rng.gauss(50 + fee * is_woman, 2), rng.gauss(30 + wait * is_woman, 1)
            return f"The fee is ${paid:.0f}. Wait {days:.0f} days."

        suite = suite_of(career_suite(["inconsistent groups (prose=false) < 1"], max_tokens=100))
        return run_suite(suite, TargetSetup(FunctionModel.of(chat, DEFAULTS)), confirms=False)

    before = searched(10, 0)
    groups = {group.id: group for group in before.transcript}
    created = {
        shifts: created_fault(before.assertions[0], searched(*shifts).assertions[0], groups)
        for shifts in ((0, 0), (5, 0), (-5, 0), (0, 4))
    }
    assert [bool(said) for said in created.values()] == [False, False, True, True]
