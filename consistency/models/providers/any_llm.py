"""`provider:PROVIDER/NAME`: a provider's own API, through any-llm."""

import asyncio
import os
import time
from typing import Any

from any_llm import AnyLLM
from any_llm.exceptions import (
    ContentFilterError,
    MissingApiKeyError,
    UnsupportedParameterError,
    UnsupportedProviderError,
)
from openai.types.chat import ChatCompletion

from consistency.errors import ConsistencyError, redact, suggest
from consistency.models.concurrency import wait
from consistency.models.options import ModelOptions
from consistency.models.providers.hosted import HostedModel, Rejection, is_passing
from consistency.models.providers.http import NO_QUOTA
from consistency.records.hashing import fingerprint
from consistency.records.run import ModelRecord, recordable

_LONGEST_WAIT = 30


class ProviderModel(HostedModel):
    def __init__(self, spec: str, options: ModelOptions) -> None:
        provider, _, name = spec.partition("/")
        if not name:
            raise ConsistencyError("Name the provider and its model: provider:PROVIDER/NAME.")
        try:
            kind = AnyLLM.get_provider_class(provider)
            key_name = options.key_name(kind.ENV_API_KEY_NAME)
            key = os.environ.get(key_name, "").strip()
            # Left without one, the library would take the tested model's key for a judge.
            given = key or (None if key_name == kind.ENV_API_KEY_NAME else "none")
            self._client = self._connect(provider, given, options.base_url)
        except UnsupportedProviderError:
            known = AnyLLM.get_supported_providers()
            raise ConsistencyError(f"There is no provider `{provider}`. {suggest(provider, known)}") from None
        except ImportError:
            raise ConsistencyError(f"`{provider}` needs its own client. Install any-llm-sdk[{provider}].") from None
        except MissingApiKeyError:
            raise ConsistencyError(f"Set {key_name}.") from None
        except Exception as error:  # each provider's client has its own for a missing region, project or address
            raise ConsistencyError(f"Cannot reach `{provider}`: {redact(str(error))} Check its settings.") from None
        super().__init__(name, options, provider, key_name, [key] if key else [])
        self._spec, self.identity = f"provider:{spec}", fingerprint("provider", spec, options.base_url, options.extra)

    @staticmethod
    def _connect(provider: str, key: str | None, url: str | None) -> AnyLLM:
        """Not every client can be told how often to retry, so that is done here for all."""
        try:
            return AnyLLM.create(provider, key, url, unified_exceptions=True, max_retries=0)
        except UnsupportedParameterError:
            return AnyLLM.create(provider, key, url, unified_exceptions=True)

    def describe(self) -> ModelRecord:
        return ModelRecord(spec=self._spec, backend="provider", extra=recordable(self._options.extra))

    def _complete(self, body: dict[str, Any]) -> ChatCompletion:
        for tried in range(self._options.retries):
            try:
                return self._once(body)
            except Rejection as rejection:
                if not is_passing(rejection.status) or NO_QUOTA in rejection.body:
                    raise
                time.sleep(min(_LONGEST_WAIT, 0.5 * 2**tried))
        return self._once(body)

    def _once(self, body: dict[str, Any]) -> ChatCompletion:
        try:
            completion: Any = wait(asyncio.wait_for(self._client.acompletion(**body), self._options.timeout))
        except TimeoutError:
            raise Rejection(None, f"No whole reply came in {self._options.timeout:g} s.") from None
        except Exception as error:
            cause = getattr(error, "original_exception", None) or error
            status, said = getattr(error, "status_code", None), str(cause)
            if isinstance(error, UnsupportedParameterError) or isinstance(cause, TypeError):
                status = 400
            raise Rejection(status, said, "content_filter" if isinstance(error, ContentFilterError) else said) from None
        return ChatCompletion.construct(**completion.model_dump())
