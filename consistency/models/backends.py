"""From what the user typed after `--model` to a back end. Heavy libraries are imported only when chosen."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from consistency.cache import NO_CACHE, Cache
from consistency.errors import ConsistencyError, require_extra
from consistency.models.local.checkpoint import Checkpoint
from consistency.models.options import DEFAULTS, ModelOptions
from consistency.models.protocol import Backend
from consistency.models.providers.function import import_function
from consistency.models.providers.recorded import RecordedReplies

AnyModel = Backend | RecordedReplies
"""Whatever a suite's replies come from."""


def _transformers(name: str, options: ModelOptions, cache: Cache) -> Backend:
    require_extra("local", f"Running `{name}` on this machine", "torch", "transformers")
    from consistency.models.local.transformers import LocalModel

    return LocalModel(name, options, cache)


def _vllm(name: str, options: ModelOptions, cache: Cache) -> Backend:
    require_extra("vllm", f"Running `vllm:{name}`", "vllm")
    from consistency.models.local.vllm import VllmModel

    return VllmModel(f"vllm:{name}", options, cache)


def _openai(name: str, options: ModelOptions, cache: Cache) -> Backend:
    from consistency.models.providers.openai import ServerModel

    return ServerModel(name, options)


def _provider(name: str, options: ModelOptions, cache: Cache) -> Backend:
    require_extra("providers", f"`provider:{name}`", "any_llm")
    from consistency.models.providers.any_llm import ProviderModel

    return ProviderModel(name, options)


def _http(name: str, options: ModelOptions, cache: Cache) -> Backend:
    from consistency.models.application.endpoint import HttpApplication

    return HttpApplication(name, options)


_BACKENDS: dict[str, Callable[[str, ModelOptions, Cache], AnyModel]] = {
    "openai": _openai,
    "provider": _provider,
    "vllm": _vllm,
    "python": lambda name, options, cache: import_function(name, options),
    "http": _http,
    "recorded": lambda name, options, cache: RecordedReplies(name),
}


def is_local(spec: str) -> bool:
    """Whether `spec` names weights for transformers: a folder, or a name on the Hugging Face Hub."""
    return Path(spec).is_dir() or not re.match(r"[a-z]{2,}:", spec)


def readers_of(specs: Iterable[str | None], cache: Cache) -> dict[str, str]:
    """Return each local model among these with its commit on the Hub, or for a folder a hash of its files."""
    checkpoints = {spec: Checkpoint(spec, cache=cache) for spec in specs if spec and is_local(spec)}
    return {spec: own.revision or own.commit or own.identity for spec, own in checkpoints.items()}


def open_model(spec: str, options: ModelOptions = DEFAULTS, cache: Cache = NO_CACHE) -> AnyModel:
    """Check the name and return the model. Weights load when the first reply is asked for."""
    if is_local(spec):
        return _transformers(spec, options, cache)
    prefix, _, name = spec.partition(":")
    if prefix not in _BACKENDS:
        raise ConsistencyError(
            f"Unknown kind of model `{prefix}:`. Use ORG/NAME, a folder, or one of "
            f"{', '.join(f'`{each}:`' for each in _BACKENDS)}."
        )
    return _BACKENDS[prefix](name, options, cache)
