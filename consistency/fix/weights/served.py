"""Draw the training replies on a vLLM server, which is sent the adapter before every step.

A server, since vLLM and the trainer need different versions of transformers.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx2

from consistency.errors import ConsistencyError, redact
from consistency.fix.weights.policy import Policy
from consistency.models.addresses import secrets_of, shown_address
from consistency.models.concurrency import concurrently
from consistency.models.protocol import Continuation
from consistency.records.groups import Sampling
from consistency.records.storage import workspace

_AT_ONCE, _TIMEOUT = 64, 600
_HOW = (
    "Start one on this machine with `VLLM_ALLOW_RUNTIME_LORA_UPDATING=1 vllm serve MODEL --enable-lora "
    "--generation-config vllm --host 127.0.0.1`, or draw in this process with `--set vllm_url=`."
)


def _client(url: str) -> httpx2.Client:
    key = os.environ.get("VLLM_API_KEY")
    return httpx2.Client(base_url=url, timeout=_TIMEOUT, headers={"Authorization": f"Bearer {key}"} if key else {})


def _ask(client: httpx2.Client, path: str, body: dict[str, Any] | None = None) -> httpx2.Response:
    try:
        response = client.get(path) if body is None else client.post(path, json=body)
        if response.is_success:
            return response
        cause = f"HTTP {response.status_code}: {redact(response.text)[:300]}"
    except httpx2.HTTPError as error:
        cause = str(error)
    url = str(client.base_url)
    raise ConsistencyError(
        f"The vLLM server at {shown_address(url)} failed on {path}. {redact(cause, secrets_of(url))}\n{_HOW}"
    )


def _field(response: httpx2.Response, rows: str, name: str) -> list[Any]:
    try:
        if all(values := [row[name] for row in response.json()[rows]]) and values:
            return values
    except (ValueError, KeyError, TypeError):
        pass
    raise ConsistencyError(f"{response.url} gave no `{name}`, so it is no vLLM server. {_HOW}")


def check_server(url: str, spec: str) -> None:
    with _client(url) as client:
        served = _field(_ask(client, "models"), "data", "root")
    if Path(spec).name not in (Path(str(each)).name for each in served):
        raise ConsistencyError(f"The server at {url} runs {served[0]}, not {spec}. {_HOW}")


def draw_on_server(
    policy: Policy, starts: Sequence[Continuation], seeds: Sequence[int], sampling: Sampling
) -> list[list[int]]:
    """Return the tokens that follow each start."""
    with (
        _client(str(policy.recipe.vllm_url)) as client,
        TemporaryDirectory(dir=workspace(Path.cwd(), "fixes"), prefix="step-") as folder,
    ):
        # A new name each time, since vLLM caches prefixes by it.
        name = Path(folder).name

        def draw(at: int) -> list[int]:
            prompt, begun = starts[at].prompt, starts[at].reply
            body = {"model": name, "prompt": prompt + begun, "seed": seeds[at], "return_token_ids": True}
            body |= {"temperature": 1, "top_p": 1, "top_k": 0, "repetition_penalty": 1}
            body |= {"max_tokens": sampling.max_tokens - len(begun), "stop": sampling.stop}
            body |= {"stop_token_ids": sorted(policy.chat.end_tokens)}
            return list(_field(_ask(client, "completions", body), "choices", "token_ids")[0])

        policy.save(Path(folder))
        _ask(client, "load_lora_adapter", {"lora_name": name, "lora_path": folder})
        replies = dict(concurrently(draw, range(len(starts)), _AT_ONCE))
        _ask(client, "unload_lora_adapter", {"lora_name": name})
    return [replies[at] for at in range(len(starts))]
