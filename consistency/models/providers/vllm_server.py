"""What `vllm serve` offers beyond chat completions: its tokenizer, and the scores of given tokens."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from consistency.errors import ConsistencyError
from consistency.models.concurrency import concurrently
from consistency.models.local.alignment import carry_edits
from consistency.models.protocol import ScoreRequest, Tokens, TokenScores
from consistency.records.groups import Messages, Sampling

Post = Callable[[str, dict[str, Any]], Any]
"""From a path under the base address and a body, to the answer."""

AS_SCORED = {"return_token_ids": True, "top_k": -1, "min_p": 0.0, "repetition_penalty": 1.0}
"""Unless these are sent, vLLM draws with the model's own settings, and so not from the distribution that it scores."""


def chat_fields(messages: Messages, sampling: Sampling) -> dict[str, Any]:
    """A prefill is a last turn that the model goes on with."""
    turns = [message.model_dump(mode="json") for message in messages]
    if not sampling.prefill:
        return {"messages": turns}
    turns.append({"role": "assistant", "content": sampling.prefill})
    return {"messages": turns, "continue_final_message": True, "add_generation_prompt": False}


class VllmScorer:
    def __init__(self, post: Post, concurrency: int, template_args: object) -> None:
        self._post, self._concurrency, self._template_args = post, concurrency, template_args
        self._spelt = lru_cache(2**14)(lambda tokens: str(self._field("../detokenize", "prompt", tokens=list(tokens))))
        self._encoded = lru_cache(2**14)(
            lambda text: list(self._field("../tokenize", "tokens", prompt=text, add_special_tokens=False))
        )

    def _field(self, path: str, name: str, **body: Any) -> Any:
        answer = self._post(path, body)
        if not isinstance(answer, dict) or answer.get(name) is None:
            raise ConsistencyError(f"The server gave no `{name}` for {path}, so it cannot score. Use `content gap p`.")
        return answer[name]

    def cannot_score(self, sampling: Sampling) -> str | None:
        if sampling.temperature == 1 and sampling.top_p == 1:
            return None
        return "vLLM does so only at temperature 1 and top_p 1. Set those"

    def score(self, requests: Sequence[ScoreRequest], sampling: Sampling) -> Iterator[tuple[int, TokenScores]]:
        more = {"tools": list(sampling.tools) or None, "chat_template_kwargs": self._template_args}

        @lru_cache(None)
        def prompt_of(messages: Messages) -> list[int]:
            return list(self._field("../tokenize", "tokens", **chat_fields(messages, sampling), **more))

        def scores(request: ScoreRequest) -> TokenScores:
            prompt = prompt_of(request.messages)
            body = {"prompt": [*prompt, *request.tokens], "max_tokens": 1, "prompt_logprobs": 0}
            choices = self._field("completions", "choices", **body)
            try:
                places = zip(choices[0]["prompt_logprobs"][len(prompt) :], request.tokens, strict=True)
                return TokenScores([float(place[str(token)]["logprob"]) for place, token in places], [])
            except (LookupError, TypeError, ValueError):
                raise ConsistencyError("The server gave no `prompt_logprobs`. Use `content gap p`.") from None

        return concurrently(scores, requests, self._concurrency)

    def spell(self, tokens: Sequence[int]) -> str:
        return self._spelt(tuple(tokens)) if tokens else ""

    def rewrite(self, tokens: Sequence[int], edit: Callable[[str], str]) -> Tokens:
        text = self.spell(tokens)
        if (edited := edit(text)) == text:
            return tuple(tokens)
        return tuple(carry_edits(tokens, self._encoded(text), self._encoded(edited)))
