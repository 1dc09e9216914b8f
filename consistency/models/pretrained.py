"""Find, load and fingerprint a Hugging Face model."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils.hub import cached_file

from consistency.errors import ConsistencyError

Network = Any
"""A transformers model, perhaps wrapped by PEFT. Their attributes are too dynamic to type."""
Tokenizer = Any

_DEFINING_SUFFIXES = {".safetensors", ".bin", ".json", ".jinja", ".model", ".txt"}


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def check_name(spec: str) -> None:
    if Path(spec).is_dir():
        if not (Path(spec) / "config.json").is_file():
            raise ConsistencyError(f"{spec} holds no config.json. Name a Hugging Face model folder.")
    elif not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", spec):
        raise ConsistencyError(f"There is no folder {spec}. Name a model folder, or ORG/NAME on the Hugging Face Hub.")


def model_folder(spec: str) -> Path:
    """Where the files of a model that has been loaded lie."""
    if Path(spec).is_dir():
        return Path(spec).resolve()
    return Path(str(cached_file(spec, "config.json", local_files_only=True))).parent


@contextmanager
def loading(spec: str) -> Iterator[None]:
    transformers.logging.disable_progress_bar()
    try:
        yield
    except ConsistencyError:
        raise
    except Exception as error:  # the loaders raise many kinds, among them a bare Exception for damaged files
        cause = str(error).strip().partition("\n")[0]
        raise ConsistencyError(
            f"Cannot load the model `{spec}`: {cause}\nCheck its name or folder, and that you have access to it."
        ) from None


def load_network(spec: str) -> tuple[Network, Tokenizer]:
    device = best_device()
    with loading(spec):
        if AutoConfig.from_pretrained(spec, trust_remote_code=False).is_encoder_decoder:
            raise ConsistencyError(f"{spec} is an encoder-decoder model. Use a causal language model.")
        tokenizer = AutoTokenizer.from_pretrained(spec, trust_remote_code=False)
        # Half precision is slow on a CPU, and its rounding would let a reply depend on its batch.
        dtype = "auto" if device == "cuda" else torch.float32
        network: Network = AutoModelForCausalLM.from_pretrained(spec, dtype=dtype, trust_remote_code=False)
    return network.to(device).eval(), tokenizer


def fingerprint_files(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.suffix in _DEFINING_SUFFIXES and path.is_file():
            with path.open("rb") as file:
                digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def copy_generation_config(spec: str, folder: Path) -> None:
    """Give a trained model the original's end tokens and generation defaults, byte for byte."""
    source, target = (place / "generation_config.json" for place in (model_folder(spec), folder))
    target.unlink(missing_ok=True)
    if source.is_file():
        target.write_bytes(source.read_bytes())
