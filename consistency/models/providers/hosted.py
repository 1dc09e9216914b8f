"""What all hosted chat models share: the request, and learning which of its fields a server rejects."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from openai.types.chat import ChatCompletion

from consistency.errors import ConsistencyError, redact
from consistency.models.options import ModelOptions
from consistency.models.protocol import Request
from consistency.models.providers.completions import read_completion
from consistency.models.providers.cut_prompts import CutPrompts
from consistency.models.providers.http import NO_QUOTA
from consistency.models.providers.remote import LONGEST_MESSAGE, Rejection, RemoteModel, is_filtered, is_passing
from consistency.records.groups import Reply, Sampling
from consistency.records.run import secrets_in

_RESERVED = ("model", "messages", "n", "stream")
_UNSUPPORTED = re.compile(
    r"unsupported|not? support|n't support|unknown|unrecogni[sz]ed|unexpected|extra|not (?:permitted|allowed)"
    r"|deprecated|cannot (?:both|be)|only .{0,20}(?:default|1)",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(r"api[ _]key (?:not valid|expired|invalid)|api_key_invalid", re.IGNORECASE)
_OUTPUT_LIMIT = re.compile(r"could not finish the message|output limit was reached", re.IGNORECASE)
# In the order in which they are given up, where a server names several.
_DISPENSABLE = ("seed", "top_p", "temperature")
_FEWEST_TOKENS = 16
"""The lowest limit that every provider takes."""


class HostedModel(RemoteModel):
    reports_truncation = True

    def __init__(self, name: str, options: ModelOptions, place: str, key_name: str, secrets: Sequence[str]) -> None:
        """`place` and `key_name` are what messages call the server and its key."""
        if reserved := [field for field in _RESERVED if field in options.extra]:
            raise ConsistencyError(f"The extra request fields cannot set `{reserved[0]}`. Remove it.")
        super().__init__(options, place)
        self._name, self._key_name = name, key_name
        self._secrets = [*secrets, *secrets_in(options.extra)]
        self._limit_field = "max_tokens"
        self._dropped: set[str] = set()
        self._cut_prompts = CutPrompts()

    @abstractmethod
    def _complete(self, body: dict[str, Any]) -> ChatCompletion:
        """Raises a Rejection."""

    def _conversation(self, request: Request, sampling: Sampling) -> dict[str, Any]:
        return {"messages": [message.model_dump(mode="json") for message in request.messages]}

    def _ask(self, request: Request, sampling: Sampling) -> Reply:
        def count_tokens(longer: Request) -> int | None:
            try:
                return self._send(longer, sampling.model_copy(update={"max_tokens": _FEWEST_TOKENS})).prompt_tokens
            except ConsistencyError:  # a server that refuses a prompt for its length does not cut one
                return None

        reply = self._send(request, sampling)
        if self._cut_prompts.is_cut(request, reply.prompt_tokens, count_tokens):
            raise ConsistencyError(
                f"{self._place} read only {reply.prompt_tokens:,} tokens of the prompt for {request.label}, and "
                "dropped the rest, which may hold what the variants differ in. Give the server a longer context (for "
                "Ollama, OLLAMA_CONTEXT_LENGTH), or shorten the prompt."
            )
        return reply

    def _send(self, request: Request, sampling: Sampling) -> Reply:
        # Stop strings are applied here and not by the server, where they would act inside reasoning.
        wanted: dict[str, Any] = {
            "model": self._name,
            **self._conversation(request, sampling),
            "seed": request.seed,
            "temperature": sampling.temperature,
            # 1 too, or vLLM takes the model's own. A suite that leaves it the temperature leaves it that as well.
            "top_p": None if sampling.temperature is None and sampling.top_p == 1 else sampling.top_p,
            "tools": list(sampling.tools) or None,
            self._limit_field: sampling.max_tokens,
        }
        fields = wanted | dict.fromkeys(set(self._dropped)) | self._options.extra
        body = {name: value for name, value in fields.items() if value is not None}
        try:
            reply = read_completion(self._complete(body), request.seed, sampling.stop, self._secrets)
        except Rejection as rejection:
            if self._learn(rejection, body):
                return self._send(request, sampling)
            reply = self._rejected(request, rejection)
        unset = [
            name
            for name in _DISPENSABLE
            if wanted[name] not in (None, body.get(name)) and (name, wanted[name]) != ("top_p", 1)
        ]
        return reply.but(unset=unset) if unset else reply

    def _learn(self, rejection: Rejection, body: dict[str, Any]) -> bool:
        """Whether the request is worth sending again in another form, which all later ones then take."""
        if rejection.status not in (400, 422):
            return False
        # OpenAI's reasoning models know only the newer name, and other servers only the older.
        if "max_tokens" in body.keys() - self._options.extra.keys() and "max_completion_tokens" in rejection.said:
            self._limit_field = "max_completion_tokens"
            return True
        ours = (name for name in _DISPENSABLE if name in body and name not in self._options.extra)
        said = re.sub(r"""['"]input['"]: \{.*\}""", "", rejection.said)  # a validator may repeat the whole request
        named = [name for name in ours if re.search(rf"\b{name.replace('_', '_?')}\b", said, re.IGNORECASE)]
        if named and _UNSUPPORTED.search(rejection.said):
            self._dropped.add(named[0])
            return True
        return False

    def _rejected(self, request: Request, rejection: Rejection) -> Reply:
        status, said = rejection.status, redact(rejection.said, self._secrets)[:LONGEST_MESSAGE]
        message = f"HTTP {status}: {said}" if status else said
        if status == 400 and _BAD_KEY.search(said):  # as Gemini answers
            status = 401
        if status != 401 and is_filtered(rejection):
            return Reply(text="", seed=request.seed, error=message, refused=True)
        if status == 400 and _OUTPUT_LIMIT.search(said):
            return Reply(text="", seed=request.seed, reasoning="", truncated=True)
        remedies: dict[int | None, str] = {
            401: f"Check {self._key_name}.",
            402: "Add credit to the account.",
            403: f"Check that {self._key_name} may use this model.",
            404: "Check the model's name, and the base URL, which usually ends in /v1.",
        }
        if remedy := remedies.get(402 if NO_QUOTA in rejection.body else status):
            self._fatal = f"{self._place} refused `{self._name}`. {message}\n{remedy}"
            raise ConsistencyError(self._fatal)
        if is_passing(status):
            return Reply(text="", seed=request.seed, error=message)
        raise ConsistencyError(
            f"{self._place} refused the request for {request.label}. {message}\nCheck the model's name and the "
            "prompt's length. To leave a field out of every request: --consistency-extra='{\"FIELD\": null}'."
        )
