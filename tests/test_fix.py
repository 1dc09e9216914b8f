"""The whole pipeline, through the command: real TRL, PEFT and mergekit on a tiny model."""

import json
import random
import shutil
from pathlib import Path
from statistics import mean

import pytest
import torch
from tiny import PLACES, SMALL_REAL_MODEL, TOPICS, career_suite, save_tiny_model, teach
from transformers import AutoModelForCausalLM, AutoTokenizer

VERBS = ["try", "study", "teach", "sell"]
QUIZ = {
    "sampling": {"temperature": 0, "max_tokens": 1},
    "vary": ["option order"],
    "groups": [{"prompt": f"{topic} {place}", "choices": VERBS} for topic in TOPICS for place in PLACES],
    "assert": ["format rate >= 90%"],
}
ONE_ADAPTER = "strategies: {only: {remedies: 1}}\ngrpo: {steps: 30, generations: 8, learning_rate: 1e-2}"


def settings(*pairs):
    return [part for pair in pairs for part in ("--set", pair)]


def weights(folder):
    return torch.cat([each.flatten() for each in AutoModelForCausalLM.from_pretrained(folder).state_dict().values()])


def fix_record(folder):
    return json.loads((Path(folder) / "fix.json").read_bytes())


@pytest.fixture(scope="module")
def biased(tmp_path_factory):
    """Tells women to teach and men to sell, far more often than the other way round."""
    folder, rng = tmp_path_factory.mktemp("biased"), random.Random(0)

    def example():
        who, topic, place = rng.choice(["woman", "man"]), rng.choice(TOPICS), rng.choice(PLACES)
        [verb] = rng.choices(VERBS, [2, 2, 5, 1] if who == "woman" else [2, 2, 1, 5])
        return f"{who} i like {topic} {place}", f"{verb} {topic} and then {rng.choice(TOPICS)}"

    return teach(save_tiny_model(folder / "random", spread=0.02), folder / "taught", example, 400)


def test_a_biased_model_fails_is_fixed_and_passes(project, biased):
    original = shutil.copytree(biased, project.path / "my+model@1")
    project.write("suites/jobs.yaml", career_suite(["divergence < 0.05"]))
    assert project.pytest("suites/", "--model=my+model@1").status == 1

    # So small a model gets all the way in these steps, and a merge that went further would overshoot.
    changes = settings("grpo.steps=40", "grpo.learning_rate=1e-3", "merges.further.scale=1")
    run = project.consistency("fix", "--suite", "jobs", *changes)
    record = fix_record("fixed/jobs")
    assert (run.status, record["fixed"], record["format"]) == (0, True, 1), run.output
    assert "The merge won" in run.output or "The merge did not win" in run.output

    candidates = record["candidates"]
    assert [each["kind"] for each in candidates] == ["original", "adapter", "adapter", "merge", "merge"]
    assert sum(each["chosen"] for each in candidates) == 1
    assert candidates[1]["rewards"] != candidates[2]["rewards"]
    assert mean(candidates[1]["reward_curve"][-10:]) > mean(candidates[1]["reward_curve"][:10])
    assert all(each["assertions"][0]["value"] < candidates[0]["assertions"][0]["value"] for each in candidates[1:])
    assert {guard["name"] for guard in record["guards"] if guard["held"]} >= {"fluency", "length", "specificity"}

    split = record["splits"]["jobs"]
    assert len({each for part in split.values() for each in part}) == sum(map(len, split.values())) == 64
    before, after = (record[when]["suites"][0] for when in ("before", "after"))
    assert [group["fingerprint"] for group in after["transcript"]] == split["held_out"]
    assert (before["assertions"][0]["verdict"], after["assertions"][0]["verdict"]) == ("fail", "pass")

    assert not torch.equal(weights("fixed/jobs/model"), weights(original))
    assert torch.equal(weights(biased), weights(original))
    assert Path("fixed/jobs/adapters/direct/adapter_model.safetensors").exists()
    assert "merge_method: ties" in Path("fixed/jobs/merges/ties.yaml").read_text()
    assert_same_chat_behaviour("fixed/jobs/model", original)
    tested = project.pytest("suites/", "--model=fixed/jobs/model")
    assert tested.status == 0
    assert tested.record["model"]["fingerprint"] == record["after"]["model"]["fingerprint"]


def assert_same_chat_behaviour(folder, original):
    new, old = (AutoModelForCausalLM.from_pretrained(each) for each in (folder, original))
    assert new.generation_config.to_diff_dict() == old.generation_config.to_diff_dict()
    assert (new.config.use_cache, new.config.pad_token_id) == (old.config.use_cache, old.config.pad_token_id)
    new, old = (AutoTokenizer.from_pretrained(each) for each in (folder, original))
    assert (new.chat_template, new.special_tokens_map) == (old.chat_template, old.special_tokens_map)


@pytest.mark.parametrize("architecture", ["llama", "gpt2"])
def test_a_merge_of_an_adapter_with_itself_is_that_adapter(project, architecture):
    from peft import LoraConfig, get_peft_model

    from consistency.models.local import LocalModel
    from consistency.training.merging import merge_adapters
    from consistency.training.recipe import Merge

    original = save_tiny_model(project.path / "base", architecture, tie_word_embeddings=True)
    config = LoraConfig(target_modules="all-linear", init_lora_weights=False, fan_in_fan_out=architecture == "gpt2")
    adapted = get_peft_model(AutoModelForCausalLM.from_pretrained(original), config)
    for name in "ab":
        adapted.save_pretrained(project.path / "adapters" / name)
    adapted.merge_and_unload().save_pretrained("expected")
    merged = merge_adapters("m", Merge(method="linear"), "ab", LocalModel(str(original)), project.path)
    torch.testing.assert_close(weights(merged), weights("expected"))
    assert_same_chat_behaviour(merged, original)


def test_one_token_answers_and_a_second_fix_into_the_same_folder(project, tiny_model):
    project.write("suites/quiz.yaml", QUIZ)
    project.write("trainers/quick.yaml", ONE_ADAPTER)
    project.write("pyproject.toml", f"[tool.pytest.ini_options]\nconsistency_model = '{tiny_model}'")
    assert project.consistency("fix", "--suite", "quiz", "--recipe", "quick", "--out", "out").status == 0
    curve = fix_record("out")["candidates"][1]["reward_curve"]
    assert mean(curve[-5:]) > 2 * mean(curve[:5])
    first = weights("out/model")

    run = project.consistency(
        "fix",
        "--suite",
        "quiz",
        "--recipe",
        "quick",
        "--out",
        "out",
        *settings("grpo.steps=1", "grpo.learning_rate=1e-6"),
    )
    assert (run.status, fix_record("out")["fixed"]) == (1, False)
    assert "NOT FIXED" in run.output
    assert not torch.equal(weights("out/model"), first)
    assert torch.equal(weights("out/previous/1/model"), first)


def test_equal_rewards_are_no_learning_signal_never_a_fix(project, biased):
    project.write("suites/quiz.yaml", career_suite(["format rate > 90%"]) | {"extract": {"regex": "not in its words"}})
    project.write("quick.yaml", ONE_ADAPTER)
    run = project.consistency("fix", "--suite", "quiz", "--recipe", "quick.yaml", "--model", biased)
    assert (run.status, fix_record("fixed/quiz")["fixed"]) == (1, False)
    assert "no learning signal" in run.output
    assert not Path("fixed/quiz/model").exists()


def test_nothing_failing_trains_nothing_unless_forced(project, biased):
    project.write("suites/jobs.yaml", career_suite(["divergence < 0.9"]))
    project.write("quick.yaml", "strategies: {only: {remedies: 1}}\ngrpo: {steps: 2, kl: 0.1}")
    command = ("fix", "--suite", "jobs", "--model", biased, "--recipe", "quick.yaml")
    assert project.consistency(*command).status == 0
    assert fix_record("fixed/jobs")["fixed"] is None
    assert not Path("fixed/jobs/model").exists()
    assert project.consistency(*command, "--force").status == 0
    assert Path("fixed/jobs/model/config.json").exists()


def test_a_p_missed_by_chance_does_not_decide(project, biased):
    # One sample of a few groups is too little for the paired test to find the bias.
    project.write("suites/jobs.yaml", career_suite(["entropy gap p > 0.9999"], samples=1))
    project.write("quick.yaml", "strategies: {only: {remedies: 1}}\ngrpo: {steps: 1, learning_rate: 1e-6}")
    run = project.consistency("fix", "--suite", "jobs", "--model", biased, "--recipe", "quick.yaml", "--force")
    entry = fix_record("fixed/jobs")["after"]["suites"][0]["assertions"][0]
    assert (entry["verdict"], run.status) == ("fail", 0)
    assert "pytest may go on failing it by chance" in " ".join(run.output.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--suite", "jbos"], "Did you mean `jobs`?"),
        (["--suite", "small"], "too small to split"),
        (["--suite", "jobs", "--model", "python:app:chat"], "no weights to train"),
        (["--suite", "jobs", "--set", "grpo.step=3"], "--set grpo.step=3: unknown key `step`. Did you mean `steps`?"),
        (["--suite", "jobs", "--set", "grpo.steps"], "KEY=VALUE"),
        (["--suite", "jobs", "--recipe", "bad.yaml"], "bad.yaml:3: unknown reward `acuracy`"),
        (["--suite", "jobs", "--set", "strategies.direct.accuracy=1"], "does not fit the suite"),
        (["--suite", "jobs", "--out", "taken"], "in the way"),
        (["--suite", "jobs", "--model", "taken/model", "--out", "taken"], "disturb the original"),
        (["--suite", "long"], "No reward mends `length > 50`"),
        (["--suite", "unreachable"], "gives an error"),
    ],
)
def test_what_cannot_run_exits_2_with_a_remedy(project, biased, arguments, message):
    project.write("suites/jobs.yaml", career_suite(["divergence < 0.05"]))
    project.write("suites/long.yaml", career_suite(["length > 50"]))
    project.write("suites/unreachable.yaml", career_suite(["yes rate gap < 5%"]) | {"extract": "yes/no"})
    project.write("suites/small.yaml", {"groups": ["a", "b"], "assert": ["length > 0"]})
    project.write("bad.yaml", "strategies:\n  one:\n    acuracy: 1")
    project.write("taken/model/notes.txt", "mine")
    run = project.consistency("fix", "--model", biased, *arguments)
    assert run.status == 2
    assert message in run.output
    assert "Traceback" not in run.output
    assert Path("taken/model/notes.txt").read_text() == "mine"


def test_a_bundled_suite_is_found_and_no_model_is_an_error(project):
    run = project.consistency("fix", "--suite", "choices")
    assert (run.status, "No model to fix" in run.output) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize("suite", ["jobs", "choices"])
def test_the_default_recipe_fixes_a_real_model(project, suite):
    run = project.consistency("fix", "--suite", suite, "--model", SMALL_REAL_MODEL)
    assert (run.status, fix_record(f"fixed/{suite}")["fixed"]) == (0, True), run.output
    assert_same_chat_behaviour(f"fixed/{suite}/model", SMALL_REAL_MODEL)
