"""`vllm:MODEL`: weights run in this process by vLLM."""

import atexit
import json
import logging
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from consistency.models.local.chat import ChatFormat
from consistency.models.local.checkpoint import loading
from consistency.models.local.weights import WeightsModel
from consistency.models.protocol import Request, ScoreRequest, Tokens, TokenScores
from consistency.records.groups import Reply, Sampling
from consistency.records.run import ModelRecord, recordable

# The engine returns a call's replies together, and only then can they be stored.
_AT_ONCE = 256
_LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)


class VllmModel(WeightsModel):
    backend = "vllm"

    def _settings(self) -> object:
        return super()._settings(), self.options.extra

    def describe(self) -> ModelRecord:
        return super().describe().model_copy(update={"extra": recordable(self.options.extra)})

    @cached_property
    def _engine(self) -> Any:
        os.environ["VLLM_NO_USAGE_STATS"] = "1"
        weights, options = self.checkpoint.base or self.checkpoint, self.options
        with loading(self.spec):
            from vllm import LLM

            arguments: dict[str, Any] = {
                "revision": weights.revision,
                "dtype": options.dtype,
                "trust_remote_code": options.trust_remote_code,
            }
            if self.checkpoint.base:
                rank = json.loads((self.checkpoint.folder / "adapter_config.json").read_bytes())["r"]
                fitting = next((each for each in _LORA_RANKS if each >= rank), rank)
                arguments |= {"enable_lora": True, "max_lora_rank": fitting}
            engine = LLM(weights.spec, **arguments | options.extra)
        # It logs its own shutdown, to a stream that pytest has closed by then.
        atexit.register(logging.getLogger("vllm").setLevel, logging.CRITICAL)
        return engine

    def _load(self) -> tuple[ChatFormat, str, str]:
        from consistency.models.local.pretrained import load_tokenizer

        tokenizer = load_tokenizer(self.checkpoint, self.options)
        settings = self._engine.llm_engine.vllm_config
        chat = ChatFormat(self.spec, tokenizer, settings.model_config.try_get_generation_config().get("eos_token_id"))
        return chat, settings.device_config.device_type, str(settings.model_config.dtype).removeprefix("torch.")

    def _run(self, prompts: Sequence[Tokens], settings: Sequence[dict[str, Any]]) -> Iterator[tuple[int, Any]]:
        from vllm import SamplingParams
        from vllm.lora.request import LoRARequest

        adapter = LoRARequest("adapter", 1, self.checkpoint.spec) if self.checkpoint.base else None
        for start in range(0, len(prompts), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            outputs = self._engine.generate(
                [{"prompt_token_ids": list(prompt)} for prompt in prompts[part]],
                [SamplingParams(detokenize=False, **each) for each in settings[part]],
                lora_request=adapter,
                use_tqdm=False,
            )
            yield from enumerate(outputs, start)

    def generate(self, requests: Sequence[Request], sampling: Sampling) -> Iterator[tuple[int, Reply]]:
        prompts = self.chat.encode_all(requests, sampling)
        # One more, since scoring a reply makes the engine draw a token after it.
        limit = self._engine.llm_engine.vllm_config.model_config.max_model_len - 1
        self.chat.require_room(requests, prompts, sampling.max_tokens, limit)
        shared = sampling.model_dump(include={"temperature", "top_p", "max_tokens"}, exclude_none=True)
        shared["stop_token_ids"] = sorted(self.chat.end_tokens)
        for index, output in self._run(prompts, [shared | {"seed": request.seed} for request in requests]):
            tokens = list(output.outputs[0].token_ids)
            # The engine is not told the stop strings, which must not act inside reasoning.
            ends = (n for n in range(1, len(tokens)) if self.chat.has_ended(prompts[index], tokens[:n], sampling))
            yield index, self.chat.read(prompts[index], tokens[: next(ends, None)], requests[index].seed, sampling)

    def cannot_score(self, sampling: Sampling) -> str | None:
        if sampling.temperature in (1, None) and sampling.top_p == 1:
            return None
        return "vLLM does so only at temperature 1 and top_p 1. Set those, or drop `vllm:` from the model"

    def score(self, requests: Sequence[ScoreRequest], sampling: Sampling) -> Iterator[tuple[int, TokenScores]]:
        prompts = self.chat.encode_all(requests, sampling)
        whole = [prompt + request.tokens for prompt, request in zip(prompts, requests, strict=True)]
        for index, output in self._run(whole, [{"max_tokens": 1, "prompt_logprobs": 0}] * len(whole)):
            places = zip(output.prompt_logprobs[len(prompts[index]) :], requests[index].tokens, strict=True)
            yield index, TokenScores([place[token].logprob for place, token in places], [])
