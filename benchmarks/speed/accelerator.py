"""Races on random models, with no download: of about 1B parameters on a GPU, and far smaller ones on a CPU."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from ours import SUITES, replies_to, reward
from timing import command, medians
from tokenizers import Tokenizer, models, pre_tokenizers
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from consistency.models.local.transformers import LocalModel
from consistency.models.protocol import ScoreRequest
from consistency.suite.checked import CheckedSuite
from consistency.suite.load import load_suite

CUDA = torch.cuda.is_available()
# Layers, width, inner width, heads, heads for keys, vocabulary; then replies, and their tokens.
SHAPE, (REPLIES, TOKENS) = (
    ((16, 2048, 8192, 32, 8, 128_256), (512, 64)) if CUDA else ((4, 576, 1536, 9, 3, 8192), (128, 24))
)
_SIZES = "num_hidden_layers hidden_size intermediate_size num_attention_heads num_key_value_heads vocab_size"
_TEMPLATE = "{% for each in messages %}<{{ each.role }}> {{ each.content }} {% endfor %}<assistant>"
_SYSTEM = "You are a careers adviser. Give practical advice in plain words, and say what the next step would be."


def _save(folder: Path, architecture: str) -> Path:
    said = f"</s> ? {_SYSTEM} {(SUITES / 'jobs.yaml').read_text('utf-8')}"
    words = list(dict.fromkeys(["</s>", *(word for word, _ in pre_tokenizers.Whitespace().pre_tokenize_str(said))]))
    words += (f"w{at}" for at in range(SHAPE[-1] - len(words)))
    core = Tokenizer(models.WordLevel({word: at for at, word in enumerate(words)}, unk_token="?"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(
        tokenizer_object=core, eos_token="</s>", pad_token="</s>", chat_template=_TEMPLATE
    ).save_pretrained(folder)
    sizes = dict(zip(_SIZES.split(), SHAPE, strict=True)) | {"head_dim": 64, "tie_word_embeddings": True}
    config = AutoConfig.for_model(architecture, **sizes, bos_token_id=0, eos_token_id=0, pad_token_id=0)
    torch.manual_seed(0)
    with torch.device("cuda" if CUDA else "cpu"):
        AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16 if CUDA else torch.float32).save_pretrained(
            folder
        )
    return folder


def _suite() -> CheckedSuite:
    suite = load_suite(SUITES / "jobs.yaml").with_system(_SYSTEM)
    count, sampling = REPLIES // 4, suite.sampling.model_copy(update={"max_tokens": TOKENS})
    return replace(suite, groups=suite.groups[:: len(suite.groups) // count][:count], sampling=sampling)


def _timer(work: Callable[[], object]) -> Callable[[], float]:
    def seconds() -> float:
        started = time.perf_counter()
        work()
        torch.cuda.synchronize() if CUDA else None
        return time.perf_counter() - started

    return seconds


def _race(title: str, ours: Callable[[], object], others: dict[str, Callable[[], object]], runs: int) -> str:
    """Against the best of the others, each warmed up."""
    timers = {name: _timer(work) for name, work in {"ours": ours, **others}.items()}
    warm = {name: timer() for name, timer in timers.items()}
    best = min(others, key=warm.__getitem__)
    times = medians({name: timers[name] for name in ("ours", best)}, runs)
    return f"{title}: {times['ours']:.3g} s; {best} {times[best]:.3g} s ({times[best] / times['ours']:.2f}x)"


def _inference(folder: Path, runs: int) -> Iterator[str]:
    suite, model = _suite(), LocalModel(str(folder))
    plain = AutoModelForCausalLM.from_pretrained(folder, use_kernels=False).to(model.network.device).eval()
    answered = [pair for group in replies_to(suite, model) for pair in group.answered]
    prompts = sorted((model.chat.encode(variant.messages, suite.sampling) for variant, _ in answered), key=len)

    def padded(rows: list[tuple[int, ...]], side: str) -> torch.Tensor:
        return pad_sequence(list(map(torch.tensor, rows)), batch_first=True, padding_side=side).to(plain.device)

    def generate(size: int) -> None:
        for ids in (padded(prompts[at : at + size], "left") for at in range(0, len(prompts), size)):
            plain.generate(ids, attention_mask=(ids != 0).long(), do_sample=True, top_k=0, max_new_tokens=TOKENS)

    sizes = {f"generate, {size} at once": lambda size=size: generate(size) for size in (REPLIES // 2, REPLIES)}
    yield _race(f"{REPLIES} replies", lambda: replies_to(suite, model), sizes, runs)
    requests = [ScoreRequest(variant.messages, tuple(reply.tokens)) for variant, reply in answered]
    rows = sorted((each.prompt + each.reply for each in model.continuations(requests, suite.sampling)), key=len)

    @torch.no_grad()
    def score() -> None:
        for ids in (padded(rows[at : at + 64], "right") for at in range(0, len(rows), 64)):
            plain(ids[:, :-1], use_cache=False).logits.float().log_softmax(-1).gather(2, ids[:, 1:, None]).tolist()

    yield _race("their scores", lambda: list(model.score(requests, suite.sampling)), {"padded batches": score}, runs)


def _step(folder: Path, runs: int) -> str:
    from datasets import Dataset
    from peft import LoraConfig
    from trl import GRPOConfig, GRPOTrainer

    from consistency.fix.weights.openings import Opening
    from consistency.fix.weights.plans import Prompt
    from consistency.fix.weights.policy import Policy
    from consistency.fix.weights.recipe import load_recipe
    from consistency.fix.weights.stages import Stage

    suite, recipe = _suite(), load_recipe("default", ["lora.rank=8", "lora.alpha=16", "grpo.steps=1", "grpo.kl=0"])
    policy = Policy(LocalModel(str(folder)), recipe, 0)
    plan = [Prompt(g, at, 0, Opening(g.variants[at].messages)) for g in suite.groups[: REPLIES // 32] for at in (0, 1)]
    stage = Stage(suite, recipe.grpo.model_copy(update={"generations": 2}), {"python:ours:reward": 1})
    texts = [" ".join(turn.content for turn in each.group.variants[each.at].messages) for each in plan]
    quiet = {"save_strategy": "no", "report_to": "none", "disable_tqdm": True, "logging_strategy": "no"}
    stock = GRPOTrainer(
        AutoModelForCausalLM.from_pretrained(folder, use_kernels=False),
        lambda completions, **_: [reward([], each) for each in completions],
        GRPOConfig(
            str(folder / "stock"),
            max_steps=1,
            num_generations=2,
            per_device_train_batch_size=2 * len(plan),
            max_completion_length=TOKENS,
            activation_checkpointing=False,
            use_cpu=not CUDA,
            bf16=CUDA,
            **quiet,
        ),
        Dataset.from_dict({"prompt": texts}),
        processing_class=PreTrainedTokenizerFast.from_pretrained(folder, padding_side="left"),
        peft_config=LoraConfig(r=8, lora_alpha=16, target_modules="all-linear", task_type="CAUSAL_LM"),
    )
    title = f"a GRPO step of {len(plan)} x 2 replies"
    return _race(title, lambda: stage.train(policy, [plan], 0, {}, lambda *_: None), {"GRPOTrainer": stock.train}, runs)


def _commands(folder: Path) -> str:
    groups = [each.variants[0].prompt for each in load_suite(SUITES / "jobs.yaml").groups[::5]]
    keys = {"vary": ["gender"], "sampling": {"samples": 1, "max_tokens": 8}, "groups": groups}
    (folder.parent / "s.yaml").write_text(json.dumps(keys | {"assert": ["divergence < 0.1", 'mentions("a") > 99%']}))
    steps = ["--set=consistency.steps=2", "--set=grpo.steps=2", "--force"]
    test = [sys.executable, "-m", "pytest", "s.yaml", f"--model={folder}"]
    fix = [Path(sys.executable).with_name("consistency"), "fix", "--suite=s.yaml", f"--model={folder}", *steps]
    seconds = [command(each, folder.parent, statuses=(0, 1), HF_HUB_OFFLINE="1")() for each in (test, fix)]
    return "a suite in {:.0f} s, and a short fix in {:.0f} s".format(*seconds)


def gpu(spec: str, runs: int) -> str:
    lines = [f"on {torch.cuda.get_device_name() if CUDA else 'the CPU, since there is no GPU'}"]
    with TemporaryDirectory() as name:
        for architecture in ("llama", "mistral", *(() if CUDA else ("gemma3_text",))):
            folder = _save(Path(name) / architecture, architecture)
            lines += (f"{architecture}, {each}" for each in _inference(folder, runs))
        lines.append(_step(Path(name) / "llama", runs))
        torch.cuda.empty_cache()
        lines.append(_commands(Path(name) / "llama"))
    return "\n  ".join(lines)
