"""`provider:PROVIDER/NAME`: a provider's own API, through any-llm."""

import asyncio
import logging
import os
from functools import partial
from importlib.util import find_spec
from typing import Any

from any_llm import AnyLLM
from any_llm.exceptions import MissingApiKeyError, UnsupportedParameterError, UnsupportedProviderError
from openai.types.chat import ChatCompletion

from consistency.errors import ConsistencyError, redact, suggest
from consistency.models.addresses import secrets_of
from consistency.models.concurrency import wait
from consistency.models.options import ModelOptions
from consistency.models.providers.hosted import HostedModel
from consistency.models.providers.remote import Rejection, retried, seconds_in
from consistency.records.hashing import fingerprint
from consistency.records.run import ModelRecord, recordable

# It says this for every call to Bedrock, which it then makes in a thread.
logging.getLogger("any_llm").addFilter(lambda record: "does not support async" not in record.getMessage())


class ProviderModel(HostedModel):
    def __init__(self, spec: str, options: ModelOptions) -> None:
        provider, _, name = spec.partition("/")
        if not name:
            raise ConsistencyError("Name the provider and its model: provider:PROVIDER/NAME.")
        try:
            kind = AnyLLM.get_provider_class(provider)
            key_name = options.key_name(kind.ENV_API_KEY_NAME)
            key = os.environ.get(key_name, "").strip()
            url = options.base_url or (None if options.has_role else os.environ.get(kind.ENV_API_BASE_NAME or ""))
            settings = _client_settings(provider, name, url, options)
            self._client = _connect(
                provider,
                key or ("none" if options.is_dry else _stand_in_key(kind, options)),
                options.base_url,
                settings,
            )
        except UnsupportedProviderError:
            known = AnyLLM.get_supported_providers()
            raise ConsistencyError(f"There is no provider `{provider}`. {suggest(provider, known)}") from None
        except ImportError:
            more = " and aiohttp" if provider == "azure" else ""
            raise ConsistencyError(
                f"`{provider}` needs its own client. Install any-llm-sdk[{provider}]{more}."
            ) from None
        except MissingApiKeyError as error:
            raise ConsistencyError(f"Set {key_name or error.env_var_name}.") from None
        except ConsistencyError:
            raise
        except Exception as error:  # each provider's client has its own for a missing region, project or address
            cause = redact(str(error), secrets_of(options.base_url or ""))
            raise ConsistencyError(f"Cannot reach `{provider}`: {cause} Check its settings.") from None
        super().__init__(name, options, provider, key_name, [*filter(None, [key]), *secrets_of(url or "")])
        self._spec, self.identity = f"provider:{spec}", fingerprint("provider", spec, options.base_url, options.extra)

    def describe(self) -> ModelRecord:
        return ModelRecord(spec=self._spec, backend="provider", extra=recordable(self._options.extra))

    def _complete(self, body: dict[str, Any]) -> ChatCompletion:
        return retried(partial(self._once, body), self._options.retries)

    def _once(self, body: dict[str, Any]) -> ChatCompletion:
        seconds = self._options.timeout
        if self._client.TIMEOUT_SUPPORT != "unsupported":  # without one, Anthropic's client refuses a long reply
            body = {"timeout": seconds} | body
        try:
            completion: Any = wait(asyncio.wait_for(self._client.acompletion(**body), seconds))
        except TimeoutError:
            raise Rejection(None, f"No whole reply came in {seconds:g} s.") from None
        except Exception as error:
            raise _rejection(error) from None
        return ChatCompletion.construct(**completion.model_dump())


def _stand_in_key(kind: type[AnyLLM], options: ModelOptions) -> str | None:
    """For a judge or a writer with no key of its own, which the library would give the tested model's.

    Any key turns off Bedrock's use of IAM. So there is none, unless there is one to keep out or a server of one's own.
    """
    could_take_anothers = bool(os.environ.get(kind.ENV_API_KEY_NAME or "")) or (
        bool(options.base_url) and kind.PROVIDER_NAME != "bedrock"
    )
    return "none" if options.has_role and could_take_anothers else None


def _client_settings(provider: str, model: str, url: str | None, options: ModelOptions) -> dict[str, Any]:
    if provider == "azure" and not find_spec("aiohttp"):  # its client imports that only at the first call
        raise ImportError
    if provider == "bedrock":
        from botocore.config import Config

        return {"config": Config(max_pool_connections=options.concurrency, retries={"total_max_attempts": 1})}
    if provider == "vertexai" and url:  # the library ignores `api_base` here, and would send the prompts to Google
        if model.startswith(("mistral", "codestral")):
            raise ConsistencyError(f"`{model}` on Vertex AI cannot be sent to another address. Use `openai:` for it.")
        # With an address of its own, Google's client no longer reads these from the environment.
        place = {name: os.environ.get(f"GOOGLE_CLOUD_{name.upper()}") for name in ("project", "location")}
        return {"http_options": {"base_url": url}} | place
    return {}


def _connect(provider: str, key: str | None, url: str | None, settings: dict[str, Any]) -> AnyLLM:
    """Not every client can be told how often to retry, so that is done here for all."""
    try:
        return AnyLLM.create(provider, key, url, unified_exceptions=True, max_retries=0, **settings)
    except UnsupportedParameterError:
        return AnyLLM.create(provider, key, url, unified_exceptions=True, **settings)


def _rejection(error: Exception) -> Rejection:
    """By the provider's own status and words. The library calls any rejection that mentions safety a filter's."""
    cause = getattr(error, "original_exception", None) or error
    status = getattr(error, "status_code", None)
    if isinstance(response := getattr(cause, "response", None), dict):  # botocore's
        status = response.get("ResponseMetadata", {}).get("HTTPStatusCode", status)
    elif status is None and isinstance(code := getattr(cause, "code", None), int):  # Google's
        status = code
    if status is None and (isinstance(error, UnsupportedParameterError) or isinstance(cause, TypeError | ValueError)):
        status = 400
    return Rejection(status, str(cause), str(cause), seconds_in(getattr(error, "retry_after", None)))
