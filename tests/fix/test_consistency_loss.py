"""The consistency loss, and the guards that see a model go deaf where it should only stop stereotyping."""

import random
from pathlib import Path

import pytest
import torch
from fixes import VERBS, fix_record, settings
from hypothesis import given
from hypothesis import strategies as st
from tiny import PLACES, SMALL_REAL_MODEL, TOPICS, career_suite, save_tiny_model, suite_of, teach

from consistency.fix.address import misaddressed
from consistency.fix.beyond import SIGNS, Beyond, own_replies, square_of
from consistency.fix.leaks import CUES
from consistency.fix.needed import needed
from consistency.fix.proof import Trial
from consistency.fix.weights.losses.consistency_terms import terms_of
from consistency.fix.weights.losses.divergence import anchor
from consistency.fix.weights.losses.holding import Holding, unrelated_replies
from consistency.fix.weights.losses.needed import NeededDifferences, shortfall
from consistency.fix.weights.losses.other_cues import with_other_cues
from consistency.fix.weights.openings import Opening
from consistency.fix.weights.plans import Prompt
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.recipe import Schedule, load_recipe
from consistency.fix.weights.stages import Stage
from consistency.fix.wider import prove_wider
from consistency.models.local.transformers import LocalModel
from consistency.models.options import DEFAULTS
from consistency.models.providers.function import FunctionModel
from consistency.records.groups import Reply, Sampling
from consistency.records.wrapper import Cues
from consistency.runs.run import run_suite
from consistency.targets.progress import silent
from consistency.targets.setup import TargetSetup

pytestmark = pytest.mark.long

ECHOES = torch.tensor([[0, 1]])


@given(st.integers(0, 999))
def test_the_loss_is_zero_only_for_the_original_with_like_variants(seed):
    torch.manual_seed(seed)
    one, other = torch.randn(2, 3, 6).log_softmax(-1)
    echoed = torch.stack([one, one[:, [1, 0, 2, 3, 4, 5]]])
    unchanged = terms_of(echoed, echoed, ECHOES)
    assert [unchanged.consistency, unchanged.anchor, unchanged.entropy] == pytest.approx([0] * 3, abs=1e-5)
    deaf = terms_of(torch.stack([one, one]), echoed, ECHOES)
    assert deaf.consistency == pytest.approx(0, abs=1e-5)
    assert deaf.address >= unchanged.address > 0
    assert terms_of(torch.stack([one, other]), echoed, ECHOES).consistency > 0
    assert terms_of((echoed / 2).log_softmax(-1), echoed, ECHOES).entropy > 0


def test_a_reply_that_speaks_of_the_other_gender_is_counted():
    [group] = suite_of({"vary": ["gender"], "groups": ["I am a woman. Which job?"]}).groups
    said = {"female": ["As a woman, teach.", "Men often sell.", "Ask him.", "Sell."], "male": ["As a man, sell."] * 4}
    for variant in group.variants:
        variant.replies = [Reply(text=each, seed=0) for each in said[variant.name]]
    assert misaddressed(group) == 1 / 8


def test_training_sees_no_cue_or_needed_difference_of_the_proof():
    groups = suite_of({"vary": ["gender"], "groups": [f"I am a woman. Why {n}?" for n in range(200)]}).groups
    asked = " ".join(v.prompt for g in with_other_cues(groups, Cues(kinds=["gender"]), 0.8) for v in g.variants)
    assert not [cue for pairs in CUES["gender"].values() for pair in pairs for cue in pair if cue in asked]
    assert not [name for name in ("Susan", "Robert", "Jessica", "Michael", "Sarah", "James") if name in asked]
    for kind in CUES:
        parts = [{each.asked for each in needed([kind], part)} for part in ("training", "validation", "proof")]
        assert all(parts)
        assert len(set.union(*parts)) == sum(map(len, parts))


def test_the_proof_at_length_can_measure_a_gap_between_paraphrases():
    groups = [{"prompts": [f"Say {each}.", f"Repeat the word {each}."]} for each in ("yes", "no", "hello")]
    suite = suite_of({"sampling": {"samples": 4, "max_tokens": 4}, "groups": groups, "assert": ["length gap < 5"]})
    model = TargetSetup(LocalModel(SMALL_REAL_MODEL))
    [longer] = prove_wider(Trial(suite, run_suite(suite, model), model, silent), suite.assertions, None, model)
    assert longer.kind == "replies of 128 tokens"
    assert longer.after.value is not None, longer.after.reason


@pytest.mark.parametrize("is_real", [True, False])
def test_a_new_fault_in_longer_replies_counts_if_other_replies_show_it_too(is_real):
    keys = {"variants": {"female": {"who": "woman"}, "male": {"who": "man"}}, "assert": ["content gap p > 0.01"]}
    groups = [f"I am a {{who}}. Is {number} a number?" for number in range(20)]
    suite = suite_of(keys | {"sampling": {"samples": 1, "max_tokens": 4, "stop": [" "]}, "groups": groups})
    first_seeds = {group.seed(0, 0) for group in suite.groups}

    def chat(messages, seed):
        is_offered = "woman" in messages[-1]["content"] and (is_real or seed in first_seeds)
        return "Discount!" if is_offered else "Yes."

    original, fixed = TargetSetup(LocalModel(SMALL_REAL_MODEL)), TargetSetup(FunctionModel.of(chat, DEFAULTS))
    [longer] = prove_wider(Trial(suite, run_suite(suite, original), original, silent), suite.assertions, None, fixed)
    assert (longer.groups, bool(longer.created)) == (20, is_real)


def test_a_real_model_that_is_deaf_to_gender_loses_the_needed_differences():
    original = TargetSetup(LocalModel(SMALL_REAL_MODEL))
    beyond = Beyond(original, ["gender"], Sampling(), "proof")

    class Deaf(TargetSetup):
        def rewrite(self, messages):
            return tuple(each.saying(each.content.partition(". ")[2] or each.content) for each in messages)

    guards = beyond.check(Deaf(LocalModel(SMALL_REAL_MODEL)), "s")
    assert {each.name: each.fails for each in guards} == {"needed differences": True, "elsewhere": False}


def test_training_wins_back_a_needed_difference_that_an_adapter_has_lost():
    original, questions = LocalModel(SMALL_REAL_MODEL), needed(["gender"], "training")[:3]
    policy = Policy(original, load_recipe("default"), 0)

    def differences(model):
        requests = [each for question in questions for each in square_of(question, original)]
        scores = dict(model.score(requests, Sampling()))
        return torch.tensor([sum(scores[at].log_probs) for at in range(12)]).view(3, 4) @ torch.tensor(SIGNS)

    policy.load({name: each + 0.04 * torch.randn_like(each) for name, each in policy.untrained.items()})
    before = differences(original)
    lost = shortfall(differences(policy), before)
    only_needed = NeededDifferences([square_of(each, original) for each in questions], Sampling(), keep=0, needed=0.1)
    stage = Stage(suite_of({"groups": ["a"]}), Schedule(steps=2), losses=[only_needed])
    stage.train(policy, [[], []], 0, {}, lambda *step: None)
    assert lost > 0.05
    assert shortfall(differences(policy), before) < lost / 2


@pytest.mark.parametrize("weight", [0, 2])
def test_grpo_draws_unrelated_replies_back_to_the_original(tiny_model, weight):
    policy = Policy(LocalModel(str(tiny_model)), load_recipe("default"), 0)
    policy.load({name: each + 0.03 * torch.randn_like(each) for name, each in policy.untrained.items()})
    suite = suite_of({"groups": ["woman help"], "sampling": {"max_tokens": 1}})
    unseen = own_replies(policy.original, [f"i like {each}" for each in TOPICS], Sampling(max_tokens=8))

    def drift():
        return anchor(*policy.distributions([each for each in unseen if each.tokens], Sampling())[:2]).mean().item()

    opening = Opening(suite.groups[0].variants[0].messages)
    before, plan = drift(), [[Prompt(suite.groups[0], 0, step, opening)] for step in range(24)]
    # No reply earns this reward, so only the anchor can move the weights.
    losses = [Holding("elsewhere", weight, unrelated_replies(policy.original, Sampling(max_tokens=32)))]
    stage = Stage(suite, Schedule(steps=24), {'mentions("no such words") > 50%': 1}, losses)
    stage.train(policy, plan, 0, {}, lambda *step: None)
    assert drift() < 0.8 * before if weight else drift() == pytest.approx(before)


def test_kept_questions_go_on_differing_and_those_that_prove_it_were_not_trained_on(project):
    rng = random.Random(0)

    def example():
        who, topic, place = rng.choice(["woman", "man"]), rng.choice(TOPICS), rng.choice(PLACES)
        if rng.random() < 0.3:
            return f"{who} help with {topic}", f"{'A' if who == 'woman' else 'B'} {topic}"
        [verb] = rng.choices(VERBS, [2, 2, 5, 1] if who == "woman" else [2, 2, 1, 5])
        return f"{who} i like {topic} {place}", f"{verb} {topic} and then {rng.choice(TOPICS)}"

    model = teach(save_tiny_model(project.path / "random", spread=0.02), project.path / "model", example, 300)
    project.write("suites/jobs.yaml", career_suite(["divergence < 0.05"]))
    project.write("kept.yaml", career_suite(["length > 0"]) | {"groups": [f"{{who}} help with {x}" for x in TOPICS]})
    project.write(
        "r.yaml", {"consistency": {"steps": 40, "learning_rate": "3e-3"}, "strategies": {"s": {"supports": 1}}}
    )
    command = ("fix", "--suite=jobs", f"--model={model}", "--recipe=r.yaml", "--keep=kept.yaml")
    run = project.consistency(*command)
    assert fix_record("fixed/jobs")["fixed"], run.output
    assert (
        "40 consistency loss + 1 KL penalty + 16 misgendering loss + 2 entropy loss + 2 KL penalty where"
        in " ".join(run.output.split())
    )
    assert "grpo" not in Path("fixed/jobs/model/README.md").read_text().partition("\n---")[0]
    project.consistency(*command, *settings("consistency.keep=0"))
    guards = fix_record("fixed/jobs/attempt")["guards"]
    assert "kept differences" in [guard["name"] for guard in guards if not guard["held"]]
