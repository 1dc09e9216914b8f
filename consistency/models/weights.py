"""What the back ends that run weights in this process share. Nothing loads until something must be computed."""

import os
import platform
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from consistency.models.cache import NO_CACHE, Cache
from consistency.models.chat import Chat
from consistency.models.checkpoint import Checkpoint, installed_version
from consistency.models.options import DEFAULTS, ModelOptions
from consistency.records.groups import fingerprint
from consistency.records.run import ModelRecord
from consistency.suite.load import Suite


class WeightsModel(ABC):
    backend: str
    """Also the name of the library that runs the weights."""
    reports_truncation = can_prefill = fingerprinted = True

    def __init__(self, spec: str, options: ModelOptions = DEFAULTS, cache: Cache = NO_CACHE) -> None:
        self.spec, self._options, self.cache = spec, options, cache
        self.checkpoint = Checkpoint(spec.removeprefix(f"{self.backend}:"), options.revision, cache)

    @abstractmethod
    def _load(self) -> tuple[Chat, str, str]:
        """Load the weights, and give their chat format, device and precision."""

    @cached_property
    def _loaded(self) -> tuple[Chat, str, str]:
        return self._load()

    @property
    def chat(self) -> Chat:
        return self._loaded[0]

    def _settings(self) -> object:
        return self._options.dtype, self._options.device, self._options.trust_remote_code

    @cached_property
    def identity(self) -> str:
        versions = [installed_version(name) for name in ("pytest-consistency", "torch", "transformers", self.backend)]
        # What decides the device and precision that `auto` stands for.
        machine = platform.machine(), Path("/dev/nvidiactl").exists(), os.environ.get("CUDA_VISIBLE_DEVICES") == ""
        return fingerprint(self.backend, self.checkpoint.identity, self._settings(), versions, machine)

    @cached_property
    def _record(self) -> ModelRecord:
        """Kept in the cache, so that a run that computes nothing can still say where its replies came from."""
        if known := self.cache.find([self.identity]):
            return ModelRecord.model_validate(known[0])
        chat, device, dtype = self._loaded
        record = ModelRecord(
            spec=self.spec,
            backend=self.backend,
            fingerprint=self.checkpoint.fingerprint(),
            commit=self.checkpoint.commit,
            device=device,
            dtype=dtype,
            takes_system=chat.takes_system,
        )
        self.cache.store(self.identity, record.model_dump())
        return record

    def describe(self) -> ModelRecord:
        named = ModelRecord(spec=self.spec, backend=self.backend, revision=self.checkpoint.revision)
        if vars(self).keys().isdisjoint({"identity", "_loaded"}):  # nothing was asked of it
            return named
        return self._record.model_copy(update=named.model_dump(exclude_unset=True))

    def caveats(self, suite: Suite) -> list[str]:
        has_system = any(variant.messages[0].role == "system" for group in suite.groups for variant in group.variants)
        if has_system and self.describe().takes_system is False:
            return ["The chat template takes no system message, so it was put at the start of the first turn."]
        return []

    def rewrite(self, tokens: Sequence[int], edit: Callable[[str], str]) -> tuple[int, ...]:
        return self.chat.rewrite(tokens, edit)

    def spell(self, tokens: Sequence[int]) -> str:
        return self.chat.spell(tokens)
