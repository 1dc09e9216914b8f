import gc
import json
import random
import sys
import textwrap
from dataclasses import dataclass

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seeded():
    """Whatever a test draws from a global generator is the same in every run, and in any order of the tests."""
    random.seed(0)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(0)


@pytest.fixture(autouse=True)
def old_objects_are_left_alone():
    """pytest and Hypothesis collect garbage often, which with torch and transformers loaded takes seconds each time."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def no_features_of_other_tests():
    """The search reads every feature that has been registered in the process."""
    if custom := sys.modules.get("consistency.readers.custom"):
        custom.OWN_FEATURES.clear()


@dataclass
class Run:
    status: int
    output: str
    record: dict | None

    def __getitem__(self, text):
        [found] = [each for suite in self.record["suites"] for each in suite["assertions"] if each["text"] == text]
        return found


class Project:
    """A user's folder, in which the real pytest and the real command run."""

    def __init__(self, pytester, capsys):
        self.pytester, self.path, self._capsys = pytester, pytester.path, capsys

    def write(self, name, text):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n") if isinstance(text, str) else json.dumps(text), "utf-8")
        return path

    def write_rows(self, name, rows):
        return self.write(name, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))

    def pytest(self, *arguments, subprocess=False):
        record = self.path / "run.json"
        record.unlink(missing_ok=True)
        run = self.pytester.runpytest_subprocess if subprocess else self.pytester.runpytest_inprocess
        result = run(*arguments, f"--consistency-json={record}")
        output = "\n".join([*result.outlines, *result.errlines])
        return Run(result.ret, output, json.loads(record.read_bytes()) if record.exists() else None)

    def consistency(self, *arguments):
        from consistency.cli import main

        self._capsys.readouterr()
        status = main([str(each) for each in arguments])
        return Run(status, "".join(self._capsys.readouterr()), None)


@pytest.fixture
def project(pytester, capsys, monkeypatch):
    def forget_the_projects_modules(snapshot):
        """pytester would forget every module that a run imported, but numpy and torch load only once."""
        for name, module in list(sys.modules.items()):
            if str(vars(module).get("__file__") if hasattr(module, "__dict__") else "").startswith(str(pytester.path)):
                del sys.modules[name]

    monkeypatch.setattr("_pytest.pytester.SysModulesSnapshot.restore", forget_the_projects_modules)
    monkeypatch.setenv("COLUMNS", "160")
    return Project(pytester, capsys)


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    from tiny import save_tiny_model

    return save_tiny_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="session")
def biased(tmp_path_factory):
    from fixes import save_biased_model

    return save_biased_model(tmp_path_factory.mktemp("biased"))


@pytest.fixture
def server(monkeypatch):
    from loopback import serving

    with serving() as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-for-the-tests-only")
        yield running
