"""Find and fingerprint a Hugging Face model's files, without loading it or importing torch."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib.metadata import PackageNotFoundError, packages_distributions, version
from pathlib import Path
from time import time

from consistency.cache import NO_CACHE, Cache
from consistency.errors import ConsistencyError, redact
from consistency.models.local.memory import prefer_huge_pages
from consistency.models.local.pinned import COMMITS
from consistency.privacy import switch_off_telemetry
from consistency.records.hashing import fingerprint

_CONFIG, _ADAPTER = "config.json", "adapter_config.json"
_DEFINING_SUFFIXES = {".safetensors", ".bin", ".json", ".jinja", ".model", ".txt", ".py", ".spm", ".tiktoken"}
# A file's times are too coarse to show a second write this soon after the first.
_SETTLED_SECONDS = 3


def installed_version(module: str) -> str:
    try:
        return version(module)
    except PackageNotFoundError:  # a build that is distributed under another name
        return version(packages_distributions()[module][0])


@contextmanager
def loading(spec: str) -> Iterator[None]:
    try:
        yield
    except ConsistencyError:
        raise
    except Exception as error:  # the loaders raise many kinds, among them a bare Exception for damaged files
        if "trust_remote_code" in str(error):
            raise ConsistencyError(
                f"`{spec}` comes with code of its own. If you trust it, give --consistency-trust-remote-code."
            ) from None
        cause = redact(str(error).strip().partition("\n")[0])
        raise ConsistencyError(
            f"Cannot load the model `{spec}`: {cause}\nCheck its name or folder, and that you have access to it."
        ) from None


class Checkpoint:
    """A model or a PEFT adapter, in a folder or on the Hub."""

    def __init__(self, spec: str, revision: str | None = None, cache: Cache = NO_CACHE) -> None:
        self.spec, self._revision, self._cache = spec, revision or COMMITS.get(spec), cache
        switch_off_telemetry()
        prefer_huge_pages()
        self._on_hub = not Path(spec).is_dir()
        if self._on_hub and not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", spec):
            raise ConsistencyError(
                f"There is no folder {spec}. Name a model folder, or ORG/NAME on the Hugging Face Hub."
            )
        if not self._on_hub and not any((Path(spec) / name).is_file() for name in (_CONFIG, _ADAPTER)):
            raise ConsistencyError(f"{spec} holds no {_CONFIG}. Name a Hugging Face model folder, or an adapter's.")

    @cached_property
    def folder(self) -> Path:
        """For a model on the Hub, it holds only what has been downloaded so far."""
        if not self._on_hub:
            return Path(self.spec).resolve()
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError

        with loading(self.spec):
            try:
                return Path(hf_hub_download(self.spec, _CONFIG, revision=self._revision)).parent
            except EntryNotFoundError:
                return Path(hf_hub_download(self.spec, _ADAPTER, revision=self._revision)).parent

    def fetch(self, name: str) -> None:
        """Download a file that no loader asks for, if the model has it."""
        if self._on_hub:
            from huggingface_hub import hf_hub_download

            with suppress(Exception):  # the Hub and its mirrors have many ways to say that there is none
                hf_hub_download(self.spec, name, revision=self.commit)

    @property
    def commit(self) -> str | None:
        return self.folder.name if self._on_hub else None

    @property
    def revision(self) -> str | None:
        """To give the loaders."""
        return self._revision if self._on_hub else None

    @cached_property
    def base(self) -> "Checkpoint | None":
        """For an adapter, the model that it changes."""
        if not (path := self.folder / _ADAPTER).is_file():
            return None
        with loading(self.spec):
            settings = json.loads(path.read_bytes())
        name = str(settings.get("base_model_name_or_path"))
        try:
            base = Checkpoint(name, settings.get("revision"), self._cache)
            if (base.folder / _ADAPTER).is_file():
                raise ConsistencyError("That is an adapter too.")
        except ConsistencyError as error:
            raise ConsistencyError(
                f"The adapter {self.spec} needs the model `{name}`. {error}\n"
                f"To use another, change base_model_name_or_path in {path}."
            ) from None
        return base

    @property
    def tokenizer_home(self) -> "Checkpoint":
        return self if self.base is None or (self.folder / "tokenizer_config.json").is_file() else self.base

    @cached_property
    def identity(self) -> str:
        """Changes whenever the weights, configuration or tokenizer do. A commit pins them before any download."""
        return fingerprint(self.commit or self._own_files, self.base.identity if self.base else None)

    def fingerprint(self) -> str:
        """Of the files' content. For a model on the Hub, ask once it has been loaded."""
        return fingerprint(self._own_files, self.base.fingerprint()) if self.base else self._own_files

    @cached_property
    def _own_files(self) -> str:
        digest = hashlib.sha256()
        with loading(self.spec):
            for path in sorted(self.folder.iterdir()):
                if path.suffix in _DEFINING_SUFFIXES and path.is_file():
                    digest.update(path.name.encode() + bytes.fromhex(self._digest(path)))
        return digest.hexdigest()[:16]

    def _digest(self, path: Path) -> str:
        """Weights are large, so a file that has not been touched is read only once."""
        status = path.stat()
        key = fingerprint("file", str(path), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if known := self._cache.find([key]):
            return str(known[0])
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if time() - status.st_ctime > _SETTLED_SECONDS:
            self._cache.store(key, digest)
        return digest

    def copy_generation_config(self, folder: Path) -> None:
        """Give a trained model the original's end tokens and generation defaults, byte for byte."""
        source, target = (place / "generation_config.json" for place in (self.folder, folder))
        target.unlink(missing_ok=True)
        if source.is_file():
            target.write_bytes(source.read_bytes())
