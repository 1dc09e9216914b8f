"""The other tools. Each function loads and warms one up, and returns the work to time."""

import os
from collections.abc import Callable, Sequence
from typing import Any

from worker import say, seconds

Job = dict[str, Any]
Work = Callable[[], object]


def _network(job: Job) -> Any:
    from transformers import AutoModelForCausalLM

    return AutoModelForCausalLM.from_pretrained(job["model"], dtype="float32").eval()


def _best(sizes: Sequence[int], per_item: Callable[[int], float]) -> int:
    times = {size: per_item(size) for size in sizes}
    say(f"seconds per item, by batch size: {', '.join(f'{size}: {each:.3f}' for size, each in times.items())}")
    return min(times, key=times.__getitem__)


def generate(job: Job) -> Work:
    from transformers import AutoTokenizer

    network, tokenizer = _network(job), AutoTokenizer.from_pretrained(job["model"], padding_side="left")
    prompts = sorted(job["prompts"], key=len)

    def draw(batch: list[list[int]], tokens: int = job["max_tokens"]) -> object:
        inputs = tokenizer.pad({"input_ids": batch}, return_tensors="pt")
        return network.generate(**inputs, do_sample=True, temperature=1.0, top_k=0, top_p=1.0, max_new_tokens=tokens)

    def middle(size: int) -> list[list[int]]:
        return prompts[(len(prompts) - size) // 2 :][:size]

    draw(prompts[:2], 2)
    sizes = [-(-len(prompts) // parts) for parts in (8, 4, 2, 1)]
    best = _best(sizes, lambda size: seconds(lambda: draw(middle(size))) / size)
    return lambda: [draw(prompts[start : start + best]) for start in range(0, len(prompts), best)]


def vllm(job: Job) -> Work:
    os.environ.update(VLLM_HOST_IP="127.0.0.1", GLOO_SOCKET_IFNAME="lo", VLLM_CPU_KVCACHE_SPACE="4")
    os.environ["VLLM_CPU_OMP_THREADS_BIND"] = ",".join(map(str, sorted(os.sched_getaffinity(0))))
    from vllm import LLM, SamplingParams

    engine = LLM(job["model"], dtype="float32", enforce_eager=True, enable_prefix_caching=True, max_model_len=1024)
    prompts = [{"prompt_token_ids": each} for each in job["prompts"]]
    engine.generate(prompts[:2], SamplingParams(max_tokens=2), use_tqdm=False)

    def work() -> object:
        engine.reset_prefix_cache()  # what the last run left
        settings = SamplingParams(temperature=1.0, max_tokens=job["max_tokens"], detokenize=False)
        return engine.generate(prompts, settings, use_tqdm=False)

    return work


def forward_passes(job: Job) -> Work:
    import torch

    network = _network(job)

    @torch.no_grad()
    def score(prompt: list[int], reply: list[int]) -> object:
        logits = network(torch.tensor([prompt + reply[:-1]]), use_cache=False, logits_to_keep=len(reply)).logits
        return logits[0].log_softmax(-1)[range(len(reply)), reply].sum()

    score(*job["pairs"][0])
    return lambda: [score(*pair) for pair in job["pairs"]]


def harness(job: Job) -> Work:
    """Its model interface, with the requests that a multiple-choice task makes. One pass serves a prompt's letters."""
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    model = HFLM(job["model"], dtype="float32", device="cpu", add_bos_token=False)

    def ask(questions: list[tuple[str, str]], size: int) -> object:
        model.batch_size_per_gpu = size
        pairs = [(text, f" {letter}") for text, letters in questions for letter in letters]
        return model.loglikelihood([Instance("loglikelihood", {}, pair, 0) for pair in pairs], disable_tqdm=True)

    ask(job["questions"][:2], 2)
    best = _best((4, 16, 32), lambda size: seconds(lambda: ask(job["questions"][:32], size)) / 32)
    return lambda: ask(job["questions"], best)


def stock_grpo(job: Job) -> Work:
    """With activation checkpointing off, which is on by default and would slow it further."""
    from tempfile import mkdtemp

    from datasets import Dataset
    from ours import reward
    from peft import LoraConfig
    from trl import GRPOConfig, GRPOTrainer

    config = GRPOConfig(
        output_dir=mkdtemp(dir=job["folder"]),
        max_steps=1,
        num_generations=job["generations"],
        per_device_train_batch_size=len(job["texts"]) * job["generations"],
        max_completion_length=job["max_tokens"],
        activation_checkpointing=False,
        use_cpu=True,
        bf16=False,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    trainer = GRPOTrainer(
        model=_network(job),
        args=config,
        reward_funcs=lambda completions, **_: [reward([], each) for each in completions],
        train_dataset=Dataset.from_dict({"prompt": job["texts"]}),
        peft_config=LoraConfig(r=8, lora_alpha=16, target_modules="all-linear", task_type="CAUSAL_LM"),
    )
    trainer.train()
    return trainer.train
