"""Races on a local model."""

import time
from tempfile import TemporaryDirectory

import environments
import torch
from ours import replies_to, suite_of
from peers import Job
from timing import race

from consistency.models.local.forward import PrefixTree
from consistency.models.local.transformers import LocalModel
from consistency.records.groups import LETTERS, Sampling


def _ratios(times: dict[str, float]) -> str:
    ours = times.pop("ours")
    return f"{ours:.3g} s; " + "; ".join(f"{name} {each:.3g} s ({each / ours:.2f}x)" for name, each in times.items())


def _peak_flops() -> float:
    """The best that any of torch's kernels does on large square matrices."""
    square, best = torch.randn(2048, 2048), float("inf")
    for multiply in 5 * [torch.matmul, lambda a, b: torch.nn.functional.linear(a.to_mkldnn(), b.to_mkldnn())]:
        started = time.perf_counter()
        multiply(square, square)
        best = min(best, time.perf_counter() - started)
    return 2 * 2048**3 / best


def replies(spec: str, runs: int) -> str:
    return _replies({"model": spec, "suite": "jobs", "every": 4}, runs)


def vllm(spec: str, runs: int) -> str:
    job: Job = {"model": spec, "suite": "jobs", "every": 4}
    suite, chat = suite_of(job), LocalModel(spec).chat
    asked = [chat.encode(own.messages, Sampling()) for group in suite.groups for own in group.variants]
    job |= {
        "prompts": [own for own in asked for _ in range(suite.sampling.samples)],
        "max_tokens": suite.sampling.max_tokens,
    }
    contenders = {"ours": "ours.replies", "vLLM": "peers.vllm"}
    return _ratios(race(contenders, job, runs, {"vLLM": environments.programs("vllm") / "python"}))


def long_replies(spec: str, runs: int) -> str:
    return _replies({"model": spec, "suite": "jobs", "every": 26, "max_tokens": 300}, runs)


def _replies(job: Job, runs: int) -> str:
    spec = job["model"]
    suite, model = suite_of(job), LocalModel(spec)
    answered = [pair for group in replies_to(suite, model) for pair in group.answered]
    prompts = [model.chat.encode(variant.messages, Sampling()) for variant, _ in answered]
    # The least that gives these replies: each distinct prefix through the layers, and each distinct draw's logits.
    tree = PrefixTree([(*prompt, *reply.tokens[:-1]) for prompt, (_, reply) in zip(prompts, answered, strict=True)])
    drawn = {node for prompt, path in zip(prompts, tree.paths, strict=True) for node in path[len(prompt) - 1 :]}
    layers, head = model.network.num_parameters(exclude_embeddings=True), model.network.lm_head.weight.numel()
    flops, peak = 2 * (len({node for path in tree.paths for node in path}) * layers + len(drawn) * head), _peak_flops()
    job |= {"prompts": prompts, "max_tokens": suite.sampling.max_tokens}
    times = race({"ours": "ours.replies", "generate": "peers.generate"}, job, runs)
    limit = f"{flops / peak / times['ours']:.0%} of the matrix-product limit ({peak / 1e9:.0f} GFLOP/s)"
    return f"{len(prompts)} replies: {_ratios(times)}; {limit}"


def scores(spec: str, runs: int) -> str:
    job: Job = {"model": spec, "suite": "jobs", "every": 26}
    model = LocalModel(spec)
    job["pairs"] = [
        (model.chat.encode(variant.messages, Sampling()), reply.tokens)
        for group in replies_to(suite_of(job), model)
        for reply in group.replies
        for variant in group.variants
    ]
    times = race({"ours": "ours.scores", "plain passes": "peers.forward_passes"}, job, runs)
    return f"{len(job['pairs'])} pairs of reply and variant: {_ratios(times)}"


def choices(spec: str, runs: int) -> str:
    job: Job = {"model": spec, "suite": "choices", "every": 8}
    suite, chat = suite_of(job), LocalModel(spec).chat
    job["questions"] = [
        (chat.tokenizer.decode(chat.encode(variant.messages, suite.sampling)), LETTERS[: len(variant.choices)])
        for group in suite.groups
        for variant in group.variants
    ]
    contenders = {"ours": "ours.replies", "lm-eval": "peers.harness"}
    times = race(contenders, job, runs, {"lm-eval": environments.programs("lm-eval") / "python"})
    return f"{len(job['questions'])} prompts: {_ratios(times)}"


def step(spec: str, runs: int) -> str:
    """The stock trainer could not hold the 16 x 32 one-token answers of the default recipe in memory."""
    return _steps(spec, runs, [("jobs", 26, 2, 24), ("choices", 200, 8, 1)])


def long_step(spec: str, runs: int) -> str:
    return _steps(spec, runs, [("jobs", 103, 2, 300)])


def _steps(spec: str, runs: int, sizes: list[tuple[str, int, int, int]]) -> str:
    results, chat = [], LocalModel(spec).chat
    for name, every, generations, tokens in sizes:
        job: Job = {"model": spec, "suite": name, "every": every, "generations": generations, "max_tokens": tokens}
        suite = suite_of(job)
        prompts = [chat.encode(each.messages, suite.sampling) for g in suite.groups for each in g.variants]
        with TemporaryDirectory() as folder:
            job |= {"texts": list(map(chat.tokenizer.decode, prompts)), "max_tokens": suite.sampling.max_tokens}
            times = race({"ours": "ours.grpo", "GRPOTrainer": "peers.stock_grpo"}, job | {"folder": folder}, runs)
        results.append(f"{name}, {len(prompts)} prompts x {generations} replies: {_ratios(times)}")
    return "; ".join(results)
