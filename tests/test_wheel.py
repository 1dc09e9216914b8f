import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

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


def test_the_wheel_holds_every_module_and_the_bundled_files_under_one_name(tmp_path):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "fixed", "*.egg-info", "build")
    )
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, source], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = set(wheel.namelist())
        wheel.extractall(tmp_path / "site")
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {"consistency"}
    assert {path.relative_to(ROOT).as_posix() for path in ROOT.glob("consistency/**/*.py")} <= names
    found = subprocess.check_output([sys.executable, "-c", IMPORT_ALL, tmp_path / "site"], cwd=tmp_path, text=True)
    assert found.count(str(tmp_path / "site")) == 2
