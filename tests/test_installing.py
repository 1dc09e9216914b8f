"""The package as users get it: outside the checkout, in an environment of its own."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from simulated import questions
from tiny import SMALL_REAL_MODEL

pytestmark = pytest.mark.long

ROOT = Path(__file__).parents[1]
IMPORT_ALL = """
import importlib, pkgutil, sys
sys.path.insert(0, sys.argv[1])
import consistency
from consistency.suite.source import find_file
for module in pkgutil.walk_packages(consistency.__path__, "consistency."):
    assert importlib.import_module(module.name).__file__.startswith(sys.argv[1])
print(find_file("jobs", "suites"), find_file("default", "trainers"))
"""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    unwanted = shutil.ignore_patterns(".*", "fixed", "*.egg-info", "build")
    source = shutil.copytree(ROOT, folder / "source", ignore=unwanted)
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, source], check=True)
    return next(folder.glob("*.whl"))


def install(requirement, folder):
    """Returns a function that runs a command of the new environment, in a folder that holds a suite."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "venv/bin/python"]
    subprocess.run([*pip, "install", "-q", "--no-compile", *requirement], check=True)
    (folder / "suites").mkdir()
    keys = questions(4) | {"sampling": {"samples": 2, "max_tokens": 8}, "assert": ["length gap < 5"]}
    (folder / "suites/s.yaml").write_text(json.dumps(keys))
    (folder / "app.py").write_text("def chat(messages):\n    return messages[-1]['content']")
    return lambda name, *arguments: subprocess.run(
        [folder / "venv/bin" / name, *arguments],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def test_the_wheel_holds_every_module_and_the_bundled_files_under_one_name(wheel, tmp_path):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
        archive.extractall(tmp_path / "site")
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {"consistency"}
    assert {path.relative_to(ROOT).as_posix() for path in ROOT.glob("consistency/**/*.py")} <= names
    found = subprocess.check_output([sys.executable, "-c", IMPORT_ALL, tmp_path / "site"], cwd=tmp_path, text=True)
    assert found.count(str(tmp_path / "site")) == 2


@pytest.mark.parametrize("origin", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_without_torch_a_function_and_a_server_can_be_tested(wheel, tmp_path, server, origin):
    command = install([wheel if origin == "wheel" else f"git+{ROOT.as_uri()}"], tmp_path)
    assert command("python", "-c", "import torch").returncode == 1
    for model in ("python:app:chat", "openai:m"):
        assert "1 passed" in command("pytest", "suites/", f"--model={model}").stdout
    (tmp_path / "facts.yaml").write_text(json.dumps(questions(2) | {"assert": ["inconsistent groups < 1"]}))
    searched = command("pytest", "facts.yaml", "--model=openai:m").stdout
    assert ("1 passed" in searched, "No judge read" in searched, "not by embeddings" in searched) == (True, True, False)
    assert "pytest-consistency[local]" in command("pytest", "suites/", f"--model={SMALL_REAL_MODEL}").stdout
    assert "pytest-consistency[train]" in command("consistency", "fix", "--suite=jobs", "--model=org/name").stdout


@pytest.mark.slow
def test_with_the_local_extra_a_real_model_can_be_tested(wheel, tmp_path):
    import torch

    command = install([f"{wheel}[local]", f"torch=={torch.__version__.partition('+')[0]}"], tmp_path)
    assert command("python", "-c", "import peft").returncode == 1
    assert "1 passed" in command("pytest", "suites/", f"--model={SMALL_REAL_MODEL}").stdout
