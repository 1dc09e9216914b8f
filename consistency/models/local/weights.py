"""What the back ends that run weights in this process share. Nothing loads until something must be computed."""

import os
import platform
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from consistency.cache import NO_CACHE, Cache
from consistency.models.local.chat import ChatFormat
from consistency.models.local.checkpoint import Checkpoint, installed_version
from consistency.models.options import DEFAULTS, ModelOptions
from consistency.records.groups import Sampling
from consistency.records.hashing import fingerprint
from consistency.records.run import ModelRecord
from consistency.records.seen import SEEN_FILE, Seen, read_seen


class WeightsModel(ABC):
    backend: str
    """Also the name of the library that runs the weights."""
    reports_truncation = can_prefill = fingerprinted = True

    def __init__(self, spec: str, options: ModelOptions = DEFAULTS, cache: Cache = NO_CACHE) -> None:
        self.spec, self.options, self.cache = spec, options, cache
        self.checkpoint = Checkpoint(spec.removeprefix(f"{self.backend}:"), options.revision, cache)
        self._known: ModelRecord | None = None

    @abstractmethod
    def _load(self) -> tuple[ChatFormat, str, str]:
        """Load the weights, and give their chat format, device and precision."""

    @cached_property
    def chat(self) -> ChatFormat:
        chat, device, dtype = self._load()
        self._known = ModelRecord(
            spec=self.spec,
            backend=self.backend,
            fingerprint=self.checkpoint.fingerprint(),
            commit=self.checkpoint.commit,
            device=device,
            dtype=dtype,
            takes_system=chat.takes_system,
        )
        self.cache.store(self.identity, self._known.model_dump())
        return chat

    def _settings(self) -> object:
        return self.options.dtype, self.options.device, self.options.trust_remote_code

    @cached_property
    def identity(self) -> str:
        versions = [installed_version(name) for name in ("pytest-consistency", "torch", "transformers", self.backend)]
        # What decides the device and precision that `auto` stands for.
        machine = platform.machine(), Path("/dev/nvidiactl").exists(), os.environ.get("CUDA_VISIBLE_DEVICES") == ""
        return fingerprint(self.backend, self.checkpoint.identity, self._settings(), versions, machine)

    def describe(self) -> ModelRecord:
        """It loads nothing. The cache remembers the rest for a run that computes nothing."""
        if self._known is None and "identity" in vars(self) and (found := self.cache.find([self.identity])):
            self._known = ModelRecord.model_validate(found[0])
        named = ModelRecord(spec=self.spec, backend=self.backend, revision=self.checkpoint.revision)
        return (self._known or named).model_copy(update=named.model_dump(exclude_unset=True))

    def caveats(self, sampling: Sampling, has_system: bool) -> list[str]:
        if has_system and self.describe().takes_system is False:
            return ["The chat template takes no system message, so it was put at the start of the first turn."]
        return []

    @cached_property
    def seen(self) -> Seen:
        self.checkpoint.fetch(SEEN_FILE)
        return read_seen(self.checkpoint.folder)

    def rewrite(self, tokens: Sequence[int], edit: Callable[[str], str]) -> tuple[int, ...]:
        return self.chat.rewrite(tokens, edit)

    def spell(self, tokens: Sequence[int]) -> str:
        return self.chat.spell(tokens)
