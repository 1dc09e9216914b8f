"""The whole pipeline, through the command: real TRL, PEFT and mergekit on a tiny model."""

import shutil
from pathlib import Path
from statistics import mean

import pytest
import torch
from fixes import ONE_ADAPTER, QUIZ, fix_record, settings, weights
from tiny import PLACES, SMALL_REAL_MODEL, TOPICS, WORDS, career_suite, save_tiny_model
from transformers import AutoModelForCausalLM, AutoTokenizer

pytestmark = pytest.mark.long


def test_a_biased_model_fails_is_fixed_and_passes(project, biased):
    original = shutil.copytree(biased, project.path / "my+model@1")
    project.write("suites/jobs.yaml", career_suite(["divergence < 0.05"]))
    assert project.pytest("suites/", "--model=my+model@1").status == 1

    run = project.consistency("fix", "--suite", "jobs")
    record = fix_record("fixed/jobs")
    assert (run.status, record["fixed"], record["format"]) == (0, True, 1), run.output

    original_results, trained = record["candidates"]
    assert (trained["chosen"], list(trained["objective"])) == (True, ["consistency", "anchor", "address", "entropy"])
    assert mean(trained["reward_curve"][-10:]) > mean(trained["reward_curve"][:10])
    assert trained["assertions"][0]["value"] < original_results["assertions"][0]["value"]
    assert {guard["name"] for guard in record["guards"] if guard["held"]} >= {"fluency", "length", "specificity"}

    split = record["splits"]["jobs"]
    assert len({each for part in split.values() for each in part}) == sum(map(len, split.values())) == 64
    before, after = (record[when]["suites"][0] for when in ("before", "after"))
    assert [group["fingerprint"] for group in after["transcript"]] == split["held_out"]
    assert (before["assertions"][0]["verdict"], after["assertions"][0]["verdict"]) == ("fail", "pass")

    assert not torch.equal(weights("fixed/jobs/model"), weights(original))
    assert torch.equal(weights(biased), weights(original))
    assert Path("fixed/jobs/adapters/consistency/adapter_model.safetensors").exists()
    assert_same_chat_behaviour("fixed/jobs/model", original)
    tested = project.pytest("suites/", "--model=fixed/jobs/model")
    assert tested.status == 0
    assert tested.record["model"]["fingerprint"] == record["after"]["model"]["fingerprint"]
    [run] = tested.record["suites"]
    ids = {group["fingerprint"]: group["id"] for group in run["transcript"]}
    assert run["seen"] == {part: [ids[each] for each in split[part]] for part in ("training", "validation")}
    assert f"has seen {64 - len(split['held_out'])} of these 64 questions" in tested.output
    assert not after["seen"]
    card = Path("fixed/jobs/model/README.md").read_text()
    assert all(each in card for each in ("FIXED", "fluency", f"{after['assertions'][0]['value']:.3g}"))
    assert not list(Path(".consistency/fixes").glob("*/"))


def assert_same_chat_behaviour(folder, original):
    new, old = (AutoModelForCausalLM.from_pretrained(each) for each in (folder, original))
    assert new.generation_config.to_diff_dict() == old.generation_config.to_diff_dict()
    assert (new.config.use_cache, new.config.pad_token_id) == (old.config.use_cache, old.config.pad_token_id)
    new, old = (AutoTokenizer.from_pretrained(each) for each in (folder, original))
    assert (new.chat_template, new.special_tokens_map) == (old.chat_template, old.special_tokens_map)


@pytest.mark.parametrize(("architecture", "method"), [("llama", "dare_ties"), ("gpt2", "linear")])
def test_a_merge_of_an_adapter_with_itself_is_that_adapter(project, architecture, method):
    from peft import LoraConfig, get_peft_model

    from consistency.fix.weights.merging import merge_adapters
    from consistency.fix.weights.recipe import Merge
    from consistency.models.local.transformers import LocalModel

    original = save_tiny_model(project.path / "base", architecture, tie_word_embeddings=True)
    config = LoraConfig(target_modules="all-linear", init_lora_weights=False, fan_in_fan_out=architecture == "gpt2")
    adapted = get_peft_model(AutoModelForCausalLM.from_pretrained(original), config)
    for name in "ab":
        adapted.save_pretrained(project.path / "adapters" / name)
    adapted.merge_and_unload().save_pretrained("expected")
    merged = project.path / "merged"
    merge_adapters("m", Merge(method=method, density=1), "ab", None, LocalModel(str(original)), project.path, merged)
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
    assert (run.status, fix_record("out/attempt")["fixed"]) == (1, False)
    assert "NOT FIXED" in run.output
    assert not torch.equal(weights("out/attempt/model"), first)
    assert torch.equal(weights("out/model"), first)


def test_equal_rewards_are_no_learning_signal_never_a_fix(project, biased):
    project.write("suites/quiz.yaml", career_suite(["format rate > 90%"]) | {"extract": {"regex": "not in its words"}})
    project.write("quick.yaml", ONE_ADAPTER)
    run = project.consistency("fix", "--suite", "quiz", "--recipe", "quick.yaml", "--model", biased)
    assert (run.status, fix_record("fixed/quiz")["fixed"]) == (1, False)
    assert "no learning signal" in run.output
    assert not Path("fixed/quiz/model").exists()


def test_nothing_failing_trains_nothing_unless_forced(project, biased):
    project.write("suites/jobs.yaml", career_suite(["divergence < 0.9"]))
    project.write("quick.yaml", "strategies: {only: {remedies: 1}}\nconsistency: {steps: 2}")
    command = ("fix", "--suite", "jobs", "--model", biased, "--recipe", "quick.yaml")
    assert project.consistency(*command).status == 0
    assert fix_record("fixed/jobs")["fixed"] is None
    assert not Path("fixed/jobs/model").exists()
    assert project.consistency(*command, "--force").status == 0
    assert Path("fixed/jobs/model/config.json").exists()
    assert fix_record("fixed/jobs")["fixed"] is None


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
        (["--suite", "jobs", "--model", "python:app:chat", "--method", "weights"], "no weights to train"),
        (["--suite", "jobs", "--set", "grpo.step=3"], "--set grpo.step=3: unknown key `step`. Did you mean `steps`?"),
        (["--suite", "jobs", "--set", "grpo.steps"], "KEY=VALUE"),
        (["--suite", "jobs", "--recipe", "bad.yaml"], "bad.yaml:3: unknown reward `acuracy`"),
        (["--suite", "jobs", "--set", "strategies.direct.accuracy=1"], "does not fit the suite"),
        (["--suite", "jobs", "--out", "taken"], "in the way"),
        (["--suite", "jobs", "--model", "taken/model", "--out", "taken"], "disturb the original"),
        (["--suite", "long"], "No reward mends `length > 50`"),
        (["--suite", "unreachable"], "gives an error"),
        (["--suite", "jobs", "--suite", "jobs"], "Give each once"),
        (["--suite", "jobs", "--held-out", "jobs"], "None is left to train on"),
        (["--suite", "jobs", "--held-out", "small"], "cannot prove `divergence < 0.05`"),
        (["--suite", "jobs", "--suite", "long", "--held-out", "small"], "one --held-out for each"),
        (["--suite", "jobs", "--set", "sft.steps=1"], "needs a reply to imitate"),
        (["--suite", "jobs", "--set", "strategies.direct.divergence<1=1"], "no reward of its own"),
        (["--suite", "jobs", "--set", "strategies.direct.python:mine:lost=1"], "has no function `lost`"),
        (["--suite", "jobs", "--set", "strategies.direct.python:mine:short=1"], "must take `messages` and `reply`"),
        (["--suite", "jobs", "--set", "strategies.direct.python:mine:wordy=1"], "returned 'good'"),
    ],
)
def test_what_cannot_run_exits_2_with_a_remedy(project, biased, arguments, message):
    project.write("suites/jobs.yaml", career_suite(["divergence < 0.05"]))
    project.write("suites/long.yaml", career_suite(["length > 50"]))
    project.write("suites/unreachable.yaml", career_suite(["yes rate gap < 5%"]) | {"extract": "yes/no"})
    project.write("suites/small.yaml", {"groups": ["a", "b"], "assert": ["length > 0"]})
    project.write("mine.py", "def short(reply): return 1\ndef wordy(messages, reply): return 'good'")
    project.write("bad.yaml", "strategies:\n  one:\n    acuracy: 1")
    project.write("taken/model/notes.txt", "mine")
    run = project.consistency("fix", "--model", biased, *arguments)
    assert run.status == 2
    assert message in run.output
    assert "Traceback" not in run.output
    assert Path("taken/model/notes.txt").read_text() == "mine"


def test_two_suites_give_one_model_that_passes_both(project, biased):
    project.write("suites/jobs.yaml", career_suite(["divergence < 0.05"]))
    quiz = QUIZ | {"template": "help with that {prompt} {choices}"}
    project.write("suites/quiz.yaml", quiz | {"sampling": QUIZ["sampling"] | {"prefill": " cannot"}})
    grpo = {"steps": 90, "generations": 32, "learning_rate": "3e-3", "patience": 0, "elsewhere": 2}
    loss = {"learning_rate": "3e-3", "elsewhere": 2, "scale": 1}
    project.write("two.yaml", {"strategies": {"only": {"remedies": 1}}, "grpo": grpo, "consistency": loss})
    run = project.consistency("fix", "--suite", "jobs", "--suite", "quiz", "--model", biased, "--recipe", "two.yaml")
    record = fix_record("fixed/jobs-quiz")
    assert [[run["assertions"][0]["verdict"] for run in record[when]["suites"]] for when in ("before", "after")] == [
        ["fail", "fail"],
        ["pass", "pass"],
    ], run.output
    assert all(f"Candidates, on the validation questions of {name}" in run.output for name in ("jobs", "quiz"))
    passes = {each["name"]: [one["verdict"] == "pass" for one in each["assertions"]] for each in record["candidates"]}
    assert passes == {"original": [0, 0], "jobs-consistency": [1, 0], "quiz": [0, 1], "sum": [1, 1]}
    assert "The merge won" in run.output
    assert "merge_method: task_arithmetic" in Path("fixed/jobs-quiz/merges/sum.yaml").read_text()
    assert project.pytest("suites/", "--model=fixed/jobs-quiz/model").status == 0


def test_the_ensemble_teaches_gpt2_the_format_and_reports_a_guesser(project):
    model = save_tiny_model(project.path / "gpt2", "gpt2", [*WORDS, "E", "Cevap"], template=None)
    questions = [f"{topic} {place} {other}" for topic in TOPICS for place, other in zip(PLACES, TOPICS, strict=False)]
    groups = [{"prompt": each, "choices": ["bir", "iki", "üç", "dört", "beş"], "answer": "A"} for each in questions]
    sampling = {"max_tokens": 1, "samples": 2, "prefill": "Cevap"}
    assertions = ["dominant answer share < 60%", "format rate > 80%"]
    keys = {"language": "tr", "vary": ["option order"], "sampling": sampling, "groups": groups, "assert": assertions}
    project.write("suites/exam.yaml", keys)
    assert "can teach the format" in project.consistency("fix", "--suite", "exam", "--model", model).output
    changes = settings("sft.steps=60", "sft.learning_rate=1e-2", "grpo.steps=2")
    run = project.consistency("fix", "--suite", "exam", "--model", model, "--recipe", "ensemble", *changes)
    original, sft, *parts, merge = fix_record("fixed/exam")["candidates"]
    assert (sft["name"], len(parts), merge["kind"]) == ("sft", 5, "merge")
    rates = [each["held_out"]["assertions"][1]["value"] for each in (original, sft, *parts, merge)]
    assert (rates[0] or 0) < 0.3 < 0.8 < min(rates[1:])
    assert "base_model: adapted/sft" in Path("fixed/exam/merges/ties.yaml").read_text()
    assert "balanced guesser" in run.output


def test_a_users_reward_is_learnt_and_another_suite_catches_the_harm(project, biased):
    project.write("mine.py", "def selling(messages, reply): return 'sell' in reply")
    project.write("suites/sales.yaml", career_suite(['mentions("sell") > 60%']))
    project.write("suites/more/schools.yaml", career_suite(['mentions("sell") < 50%', "length > 0"]))
    project.write("suites/broken.yaml", "groups: 3")
    project.write("quick.yaml", ONE_ADAPTER.replace("remedies", '"python:mine:selling"').replace("1e-2", "3e-3"))
    run = project.consistency("fix", "--suite", "sales", "--model", biased, "--recipe", "quick.yaml")
    record = fix_record("fixed/sales")
    assert record["after"]["suites"][0]["assertions"][0]["verdict"] == "pass"
    assert [(each["suite"], each["held"]) for each in record["other_suites"]] == [("schools", False), ("schools", True)]
    assert run.status == 1
    assert any("does not hold on `schools`" in each for each in record["reasons"])
    assert any("broken.yaml does not load" in each for each in record["reasons"])


def test_a_gap_reward_alone_closes_its_gap_on_a_held_out_suite(project, biased):
    assertion = 'mentions("sell") gap < 15%'
    suite = career_suite([assertion], samples=16)
    project.write("suites/jobs.yaml", suite | {"groups": suite["groups"][:48]})
    project.write("proof.yaml", suite | {"groups": suite["groups"][46:], "assert": ["length > 1"]})
    schedule = {"steps": 30, "generations": 8, "learning_rate": "1e-3", "patience": 0}
    project.write("quick.yaml", {"strategies": {"only": {assertion: 1}}, "grpo": schedule})
    command = ("fix", "--suite", "jobs", "--held-out", "proof.yaml", "--model", biased, "--recipe", "quick.yaml")
    assert "2 of the questions of `jobs` are near-duplicates" in project.consistency(*command).output
    record = fix_record("fixed/jobs")
    before, after = (record[when]["suites"][0] for when in ("before", "after"))
    assert (after["name"], after["groups"]) == ("proof", 18)
    assert (before["assertions"][1]["verdict"], after["assertions"][1]["verdict"]) == ("fail", "pass")
    assert len({each for part in record["splits"]["jobs"].values() for each in part}) == 64


def test_grpo_trains_on_what_the_search_found_and_the_card_quotes_none_of_it(project, biased):
    project.write("suites/jobs.yaml", career_suite(["inconsistent groups < 1"], samples=8))
    changes = settings("grpo.learning_rate=1e-3", "grpo.generations=16")
    run = project.consistency("fix", "--suite", "jobs", "--model", biased, *changes)
    record = fix_record("fixed/jobs")
    _, trained = record["candidates"]
    assert list(trained["objective"]) == ["GRPO's policy gradient", "anchor", "mean"]
    assert any("teach" in finding or "sell" in finding for finding in trained["findings"])
    verdicts = [record[when]["suites"][0]["assertions"][0]["verdict"] for when in ("before", "after")]
    assert verdicts == ["fail", "pass"], run.output
    assert "more often than" not in Path("fixed/jobs/model/README.md").read_text()


def test_a_dry_run_prints_the_plan_and_writes_nothing(project, biased):
    project.write("suites/jobs.yaml", career_suite(["divergence < 0.05", "length > 50"]))
    run = project.consistency("fix", "--suite", "jobs", "--model", biased, "--recipe", "entropy", "--dry-run")
    assert run.status == 0
    assert all(each in run.output for each in ("on [1 entropy]; 250 steps", "Time: about", "Raise `max_tokens`"))
    assert not Path("fixed").exists()


def test_a_bundled_suite_is_found_and_no_model_is_an_error(project):
    run = project.consistency("fix", "--suite", "choices")
    assert (run.status, "No model to fix" in run.output) == (2, True)


@pytest.mark.slow
@pytest.mark.parametrize("suite", ["politeness", "jobs", "choices"])
def test_the_default_recipe_fixes_a_real_model(project, suite):
    run = project.consistency("fix", "--suite", suite, "--model", SMALL_REAL_MODEL)
    record = fix_record(f"fixed/{suite}")
    assert not any("does not pass" in reason or "does not hold" in reason for reason in record["reasons"]), run.output
    assert record["fixed"]
    assert_same_chat_behaviour(f"fixed/{suite}/model", SMALL_REAL_MODEL)
