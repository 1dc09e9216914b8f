import asyncio

import pytest
from simulated import measure, questions, record_of, run

import consistency


def test_a_function_is_given_what_it_declares_and_variants_share_seeds():
    calls = []

    def model(messages, seed, max_tokens):
        calls.append((messages[-1]["content"], seed, max_tokens))
        return "Hi"

    run(questions(3) | {"sampling": {"samples": 4, "max_tokens": 7}}, ["length > 0"], model)
    female, male = ([seed for text, seed, _ in calls if f"a {who}" in text] for who in ("woman", "man"))
    assert sorted(female) == sorted(male)
    assert len(set(female)) == 12
    assert all(0 <= seed < 2**31 and limit == 7 for _, seed, limit in calls)


def test_adding_a_group_leaves_the_others_seeds():
    def seeds(groups):
        last = record_of(run({"groups": groups}, ["length > 0"], lambda messages: "Hi"))["transcript"][-1]
        return [reply["seed"] for reply in last["variants"][0]["replies"]]

    assert seeds(["b"]) == seeds(["a", "b"]) != seeds(["b", "b"])


def test_an_async_function_also_from_inside_a_running_loop():
    async def model(messages):
        await asyncio.sleep(0)
        return "one two"

    async def inside():
        return measure(questions(2), "length > 0", model)["value"]

    assert asyncio.run(inside()) == 2


def test_a_stop_string_does_not_act_inside_reasoning():
    keys = {"sampling": {"stop": "\n\n"}, "groups": [{"prompt": "Q", "choices": ["x", "y"]}]}
    record = record_of(run(keys, ["format rate > 0"], lambda messages: "<think>x\n\ny</think>B\n\nA"))
    reply = record["transcript"][0]["variants"][0]["replies"][0]
    assert (reply["text"], reply["answer"], reply["reasoning"]) == ("B", "B", "x\n\ny")


def test_a_crash_shows_the_users_traceback_and_no_key(monkeypatch):
    monkeypatch.setenv("BANK_API_KEY", "sk-" + "secret" * 2)

    def broken(messages):
        raise RuntimeError("refused sk-" + "secret" * 2)

    result = run(questions(2), ["length > 0"], broken)
    assert "in broken" in result.outcomes[0].reason
    assert "RuntimeError: refused <BANK_API_KEY>" in result.outcomes[0].reason
    assert "secretsecret" not in str(record_of(result))


def test_a_function_that_cannot_be_called_is_refused():
    with pytest.raises(consistency.ConsistencyError, match="must take `messages`"):
        consistency.Model(lambda messages, client: "Hi")


def test_results_are_false_unless_they_pass():
    result = run(questions(3), ["length < 5", "length > 5"], lambda messages: "one two")
    assert result["length < 5"]
    assert not result["length > 5"]
    assert not result
    with pytest.raises(AssertionError, match=r"length > 5: fail(?s:.*)one two"):
        result.assert_passed()
    assert not run(questions(3), ["divergence (optional=true) < 0.1"], lambda messages: "Hi")


def test_a_fault_in_a_built_suite_names_its_place():
    with pytest.raises(consistency.ConsistencyError, match=r"loans\['assert'\]\[0\]: unknown measure"):
        consistency.build_suite({"groups": ["x"], "assert": ["lenght < 3"]}, name="loans")


def test_the_fixture_and_a_feature_from_conftest(project):
    project.write("app.py", "def chat(messages):\n    return 'Go!!!' if 'woman' in messages[-1]['content'] else 'Go!'")
    project.write(
        "conftest.py",
        """
        import consistency

        @consistency.feature("exclamations")
        def exclamations(reply):
            return reply.count("!")
        """,
    )
    assertions = ["exclamations > 1", "exclamations gap < 1", "exclamations gap p > 0.05"]
    project.write("suites/tone.yaml", questions(10) | {"assert": assertions})
    project.write(
        "test_tone.py",
        """
        import consistency

        def test_it(consistency_model):
            assert consistency.run(consistency.load_suite("suites/tone.yaml"), consistency_model)["exclamations > 1"]

        def test_strict_comes_with_the_fixture(consistency_model):
            suite = consistency.build_suite({"groups": ["a"], "assert": ["refusal rate < 1%"]})
            assert not consistency.run(suite, consistency_model)
            assert consistency.run(suite, consistency_model, strict=False)
        """,
    )
    run = project.pytest("--model=python:app:chat", "--consistency-strict")
    assert "2 failed, 3 passed" in run.output
    assert [run[text]["value"] for text in assertions] == [2, 2, pytest.approx(0.002, abs=0.003)]
    assert "No model to test" in project.pytest("test_tone.py").output


def test_a_true_or_false_feature_is_a_rate_and_a_broken_one_an_error():
    consistency.feature("shouting")(str.isupper)
    consistency.feature("broken")(lambda reply: 1 / 0)
    consistency.feature("wordy")(lambda reply: "many")
    shouting, broken, wordy = run(
        questions(5), ["shouting < 1%", "broken > 0", "wordy > 0"], lambda messages: "hi"
    ).outcomes
    assert (shouting.verdict, shouting.settled) == ("pass", False)
    assert "ZeroDivisionError" in broken.reason
    assert "Return a finite number" in wordy.reason
    with pytest.raises(consistency.ConsistencyError, match="built-in"):
        consistency.feature("Length")(len)
