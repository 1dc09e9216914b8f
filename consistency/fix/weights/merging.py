"""Make whole models of adapters: of several with mergekit, and of one with PEFT."""

import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ruamel.yaml import YAML
from transformers import GenerationConfig

from consistency.errors import ConsistencyError
from consistency.fix.output import link_or_copy
from consistency.fix.weights.processes import alone
from consistency.fix.weights.recipe import Merge
from consistency.fix.work import whole_folder
from consistency.models.local.transformers import LocalModel

WHOLE = "adapted"
"""The folder, under the work's, of the original with each adapter merged in."""


def merge_adapters(
    name: str,
    merge: Merge,
    strategies: Sequence[str],
    start: str | None,
    original: LocalModel,
    work: Path,
    folder: Path,
) -> None:
    """Merge `work`/adapters/STRATEGY into `folder`, which lies under `work`, and keep mergekit's YAML in `work`/merges.

    Their changes are taken from the adapter `start`, if they all began as that one.
    """
    dtype = str(original.network.dtype).removeprefix("torch.")
    # `+` and `@` are syntax in mergekit's paths, so it is given relative ones.
    _link(original.checkpoint.folder, work / "original")
    # mergekit adds an adapter only to the architectures that it lists, so it is given whole models.
    for each in filter(None, (start, *strategies)):
        if not (whole := work / WHOLE / each).exists():
            with whole_folder(whole) as draft:
                write_adapted(work / "adapters" / each, original, draft)
    base = f"{WHOLE}/{start}" if start else "original"
    trims = {"density": merge.density} if "ties" in merge.method else {}
    config = {
        "merge_method": merge.method,
        "base_model": base,
        "dtype": dtype,
        # In a linear merge the base takes part too, and so needs a weight.
        "parameters": {"normalize": True} | ({"weight": 0.0} if merge.method == "linear" else {"lambda": merge.scale}),
        "models": [
            {"model": f"{WHOLE}/{each}", "parameters": {"weight": merge.weights.get(each, 1.0)} | trims}
            for each in strategies
        ],
    }
    config_path = work / "merges" / f"{name}.yaml"
    config_path.parent.mkdir(exist_ok=True)
    YAML().dump(config, config_path)
    command = [sys.executable, "-m", "mergekit.scripts.run_yaml", f"merges/{name}.yaml", str(folder.relative_to(work))]
    command += ["--quiet", "--random-seed", "0", "--no-write-model-card"]
    done = subprocess.run(command, cwd=work, env=alone(), capture_output=True, text=True)
    if done.returncode:
        killed = f"it was ended with status {done.returncode}, perhaps for lack of memory."
        cause = "\n".join(done.stderr.strip().splitlines()[-3:]) if done.returncode > 0 else killed
        raise ConsistencyError(f"mergekit could not make the merge `{name}`: {cause}")
    _copy_settings(original, folder)


def _link(model: Path, name: Path) -> None:
    """Windows makes no symbolic link without special rights. There the files are linked, or else copied."""
    if name.is_symlink():
        name.unlink()
    if not name.exists():
        try:
            name.symlink_to(model, target_is_directory=True)
        except OSError:
            with whole_folder(name) as draft:
                for file in filter(Path.is_file, model.iterdir()):
                    link_or_copy(str(file.resolve()), str(draft / file.name))


def write_adapted(adapter: Path, original: LocalModel, folder: Path) -> None:
    """The original with one adapter merged in."""
    network = LocalModel(str(adapter), original.options).beside(original).network
    network.generation_config = GenerationConfig()  # transformers refuses to save some that it loads
    network.save_pretrained(folder)
    _copy_settings(original, folder)


def _copy_settings(original: LocalModel, folder: Path) -> None:
    """mergekit only logs a failed copy of the tokenizer, and leaves the generation settings to chance."""
    original.chat.tokenizer.save_pretrained(folder)
    for name in ("processor_config.json", "preprocessor_config.json", "video_preprocessor_config.json"):
        original.checkpoint.fetch(name) if hasattr(original.network.config, "text_config") else None
        if (original.checkpoint.folder / name).is_file():
            shutil.copyfile(original.checkpoint.folder / name, folder / name)
    original.checkpoint.copy_generation_config(folder)
