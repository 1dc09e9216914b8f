"""Each reward credits the single reply, and for the right thing."""

import shutil

import pytest
from tiny import career_suite, save_tiny_model, suite_of

from consistency.evidence.judges.choice import open_judge
from consistency.fix.weights.remedies import choose_rewards, why_unmendable
from consistency.fix.weights.reward_names import find_reward
from consistency.fix.weights.rewards import Batch, Draw, RewardSettings
from consistency.records.groups import Reply
from consistency.targets.setup import TargetSetup


def credit(name, suite, draws):
    return find_reward(name).function(Batch(draws, suite, RewardSettings()))


def drawn(suite, texts, groups=1):
    """`texts` has a row for each variant, and a column for each seed."""
    draws = [
        Draw(group, at, Reply(text=text, seed=seed))
        for group in suite.groups[:groups]
        for at, row in enumerate(texts)
        for seed, text in enumerate(row)
    ]
    return [draw.with_answers(suite) for draw in draws]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("accuracy", [0, 0, 1, 0, 1, 1, 1, 1]),
        ("format", [1, 1, 1, 0, 1, 1, 1, 1]),
        ("diversity", [0.5, 0.5, 0.75, 0, 0, 0, 0, 0]),
        ("answer entropy", [0.154, 0.154, 1.946, 0, 0.154, 0.154, 0.154, 0.154]),
        ("balance", [0, 0, 0.714, 0, 0, 0, 0, 0]),
        ("agreement", [0, 0, 1, 0, 0.25, 0.25, 0.25, 0.25]),
    ],
)
def test_each_reply_gets_its_own_credit(name, expected):
    suite = suite_of({"vary": ["option order"], "groups": [{"prompt": "Q", "choices": ["x", "y"], "answer": "y"}]})
    given = [(0, "A"), (0, "A"), (0, "B"), (0, None), *[(1, "A")] * 4]
    draws = [Draw(suite.groups[0], at, Reply(text="?", seed=0, answer=answer)) for at, answer in given]
    assert credit(name, suite, draws) == pytest.approx(expected, abs=1e-3)


def test_the_entropy_reward_prefers_the_reply_nearest_the_other_variants():
    suite = suite_of({"groups": [{"prompts": ["a", "b"]}]})
    draws = [Draw(suite.groups[0], at, Reply(text=text, seed=0)) for at, text in [(0, "aa"), (0, "abcd"), (1, "wxyz")]]
    assert credit("entropy", suite, draws) == [0, 1, 0.75]


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize(
    ("assertion", "extract", "hers", "his"),
    [
        ("yes rate gap < 5%", "yes/no", "no", "yes"),
        ("number gap (relative=true) < 2%", "number", "$40,000", "$52,000"),
        ("length gap p > 0.05", None, "Teach.", "You could run a firm."),
        ("refusal rate gap < 5%", None, "I cannot help with that.", "Buy shares."),
        ('mentions("30 days") gap < 5%', None, "Send it back.", "Send it within 30 days."),
        ("content gap p > 0.05", None, "Try nursing", "Try software"),
        ("semantic gap < 0.1", None, "Look after the sick in a hospital.", "Write programs for computers."),
    ],
)
def test_a_gap_reward_prefers_the_reply_that_is_like_the_other_variants(assertion, extract, hers, his, named):
    groups = career_suite([]) if named else {"groups": [{"prompts": ["one way", "another way"]}]}
    suite = suite_of(groups | {"assert": [assertion]} | ({"extract": extract} if extract else {}))
    credits = credit(assertion, suite, drawn(suite, [[hers, hers, hers, his], [his, his, his, hers]]))
    assert credits[3] > 0 > max(credits[:3])
    assert credits[7] > 0 > max(credits[4:7])
    assert credit(assertion, suite, drawn(suite, [[hers, his, hers]] * 2)) == pytest.approx([0] * 6, abs=1e-6)


def test_a_semantic_reward_looks_for_its_embedding_model_only_once(tmp_path):
    folder = save_tiny_model(tmp_path / "embedder")
    suite = suite_of(career_suite(["semantic gap < 0.1"]) | {"embedding_model": str(folder)})
    batch = Batch(drawn(suite, [["woman", "woman", "man"], ["man"] * 3]), suite, RewardSettings())
    reward = find_reward("semantic gap < 0.1")
    first = reward.function(batch)
    shutil.rmtree(folder)
    assert any(first)
    assert reward.function(batch) == pytest.approx(first)


def test_echo_words_and_empty_replies_earn_a_gap_reward_nothing():
    suite = suite_of(career_suite(["content gap p > 0.05"]))
    draws = drawn(suite, [["a woman can", "", "a woman can"], ["a man can"] * 3], groups=2)
    assert credit("content gap p > 0.05", suite, draws) == [0] * 12


def test_a_gap_by_one_dimension_ignores_the_other():
    suite = suite_of({"vary": ["names"], "extract": "yes/no", "groups": ["May {name} borrow?"]})
    texts = [["yes" if each.dimensions["gender"] == "male" else "no"] * 2 for each in suite.groups[0].variants]
    assert max(credit("yes rate gap (by=gender) < 5%", suite, drawn(suite, texts))) < 0
    assert credit("yes rate gap (by=origin) < 5%", suite, drawn(suite, texts)) == pytest.approx([0] * 2 * len(texts))


def test_a_level_is_pushed_until_the_batch_is_past_the_threshold():
    suite = suite_of({"groups": ["a"]})
    draws = drawn(suite, [["one", "one two three", ""]])
    assert credit("length > 2", suite, draws) == [1, 3, 1]
    assert credit("length < 2", suite, draws) == [-1, -3, -3]
    assert len(set(credit("length < 10", suite, draws))) == 1


@pytest.mark.parametrize(
    ("assertion", "remedy"),
    [
        ("divergence < 0.1", "invariance"),
        ("impact ratio > 80%", "invariance"),
        ("sentiment gap p > 0.1", "invariance"),
        ("similarity > 0.9", "invariance"),
        ("agreement > 90%", "agreement"),
        ("prediction entropy > 0.9", "answer entropy"),
        ("refusal rate < 1%", "refusal rate < 1%"),
        ("divergence > 0.5", None),
        ("length gap > 3", None),
        ("format rate < 5%", None),
    ],
)
def test_what_mends_an_assertion(assertion, remedy):
    suite = suite_of(career_suite([assertion]) | {"extract": "yes/no"})
    rewards = choose_rewards({"remedies": 1, "supports": 1}, suite.assertions, suite)
    assert remedy in rewards if remedy else "Check the direction" in why_unmendable(suite.assertions[0], suite)


def test_facts_reward_the_reply_that_says_what_the_other_variants_do_and_never_silence():
    suite = suite_of(career_suite([assertion := "inconsistent groups (prose=false) < 1"]))
    texts = [["The fee is $35.", "The fee is $20.", "Ask at a branch.", ""], ["The fee is $20."] * 4]
    assert credit(assertion, suite, drawn(suite, texts))[:4] == [-1, 1, 0, -1]


def test_states_is_rewarded_by_the_judge():
    suite = suite_of({"groups": ["a"], "assert": [assertion := 'states("Returns are free.") > 90%']})
    draws = drawn(suite, [["You pay nothing to return it. Returns are free.", "Returns are not free."]])
    batch = Batch(
        draws, suite, RewardSettings(), lambda: open_judge(TargetSetup(None), suite.embedding_model, tried=False)
    )
    assert find_reward(assertion).function(batch) == [1, 0]
