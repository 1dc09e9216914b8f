"""Merge adapters with mergekit."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ruamel.yaml import YAML

from consistency.errors import ConsistencyError
from consistency.models.local import LocalModel
from consistency.training.recipe import Merge


def merge_adapters(name: str, merge: Merge, strategies: Sequence[str], original: LocalModel, work: Path) -> Path:
    """Merge `work`/adapters/STRATEGY into a model folder, and keep mergekit's YAML in `work`/merges."""
    dtype = str(original.network.dtype).removeprefix("torch.")
    # `+` and `@` are syntax in mergekit's paths, so it is given relative ones, and the original through a link.
    if not (work / "original").exists():
        (work / "original").symlink_to(original.checkpoint.folder, target_is_directory=True)
    trims = {"density": merge.density} if "ties" in merge.method else {}
    config = {
        "merge_method": merge.method,
        "base_model": "original",
        "dtype": dtype,
        # In a linear merge the base takes part too, and so needs a weight.
        "parameters": {"normalize": True} | ({"weight": 0.0} if merge.method == "linear" else {"lambda": merge.scale}),
        "models": [
            {"model": f"original+adapters/{each}", "parameters": {"weight": merge.weights.get(each, 1.0)} | trims}
            for each in strategies
        ],
    }
    config_path = work / "merges" / f"{name}.yaml"
    config_path.parent.mkdir(exist_ok=True)
    YAML().dump(config, config_path)
    merged = work / "candidates" / name
    # mergekit caches by path, on disk and within its process: a fresh folder and a subprocess keep out stale adapters.
    with TemporaryDirectory(dir=work) as cache:
        command = [sys.executable, "-m", "mergekit.scripts.run_yaml", f"merges/{name}.yaml", f"candidates/{name}"]
        command += ["--lora-merge-cache", Path(cache).name, "--lora-merge-dtype", dtype, "--random-seed", "0"]
        done = subprocess.run([*command, "--no-write-model-card", "--quiet"], cwd=work, capture_output=True, text=True)
    if done.returncode:
        cause = "\n".join(done.stderr.strip().splitlines()[-3:]) or f"it was ended with status {done.returncode}"
        raise ConsistencyError(f"mergekit could not make the merge `{name}`: {cause}")
    # mergekit only logs a failed copy of the tokenizer, and leaves the generation settings to chance.
    original.chat.tokenizer.save_pretrained(merged)
    original.checkpoint.copy_generation_config(merged)
    return merged
