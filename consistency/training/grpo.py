"""Train one LoRA adapter with TRL's GRPO. Everything that touches TRL's internals is in this file."""

import copy
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from peft import LoraConfig
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig, PrinterCallback
from trl.trainer.grpo_config import GRPOConfig
from trl.trainer.grpo_trainer import GRPOTrainer

from consistency.measures.evidence import Floats
from consistency.models.forward import Continuation, score_continuations
from consistency.models.local import LocalModel
from consistency.runs.progress import Progress
from consistency.suite.checked import Suite
from consistency.training.recipe import Recipe
from consistency.training.rewards import REWARDS, Batch
from consistency.training.rollouts import draw_replies, plan_steps, training_sampling

# After this many steps in a row with equal rewards in every group, there is nothing left to learn from.
_PATIENCE = 20


@dataclass(frozen=True)
class Strategy:
    name: str
    rewards: Mapping[str, float]


class Trainer(GRPOTrainer):
    """GRPO on our sampler's replies, with credit per token, and with shared prefixes computed once."""

    def __init__(
        self, model: LocalModel, suite: Suite, strategy: Strategy, recipe: Recipe, seed: int, folder: Path
    ) -> None:
        self.local, self.suite, self.strategy, self.settings = model, suite, strategy, recipe.rewards
        self.sampling = training_sampling(suite)
        self.schedule = schedule = recipe.schedule(suite.sampling.max_tokens)
        self.plan = plan_steps(suite.groups, schedule, f"{seed} {strategy.name}")
        self.reward_curve: list[float] = []
        self.signals: list[bool] = []
        self.on_step: Callable[[int], None] = lambda step: None
        self._per_reply, self._per_token = np.zeros(0), list[Floats]()
        config = GRPOConfig(
            output_dir=str(folder),
            max_steps=schedule.steps,
            learning_rate=schedule.learning_rate,
            lr_scheduler_type="warmup_stable_decay",
            lr_scheduler_kwargs={"num_decay_steps": int(schedule.decay * schedule.steps), "decay_type": "linear"},
            warmup_steps=min(5, schedule.steps // 10),
            beta=schedule.kl,
            num_generations=schedule.generations,
            # One micro-batch per step keeps a prompt's draws together, and per-token advantages at full length.
            per_device_train_batch_size=len(self.plan[0]) * schedule.generations,
            max_completion_length=self.sampling.max_tokens,
            shuffle_dataset=False,
            disable_dropout=True,
            activation_checkpointing=False,
            use_cpu=model.network.device.type == "cpu",
            bf16=False,
            dataloader_pin_memory=False,
            seed=seed,
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        config._n_gpu = min(config.n_gpu, 1)  # DataParallel would multiply the batch by the number of GPUs
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*(rollout_func|fan_in_fan_out).*")
            super().__init__(
                model=model.network,
                args=config,
                processing_class=model.chat.tokenizer,
                train_dataset=Dataset.from_dict(
                    {"prompt": [str(at) for at, step in enumerate(self.plan) for _ in step]}
                ),
                reward_funcs=self._reply_rewards,
                rollout_func=self._rollout,
                peft_config=LoraConfig(
                    r=recipe.lora.rank, lora_alpha=recipe.lora.alpha, target_modules="all-linear", task_type="CAUSAL_LM"
                ),
            )
        self.remove_callback(PrinterCallback)

    def _rollout(self, prompts: list[str], trainer: GRPOTrainer) -> dict[str, Any]:
        """A row's "prompt" is only its step's number. PEFT changed the network in place, so `local` is the policy."""
        step = int(prompts[0])
        self.on_step(step)
        draws = draw_replies(self.plan[step], self.schedule.generations, self.local, self.suite)
        batch = Batch(draws, self.local, self.sampling, self.settings)
        self._per_reply = np.zeros(len(draws))
        self._per_token = [np.zeros(len(draw.tokens)) for draw in draws]
        for name, weight in self.strategy.rewards.items():
            credits = [weight * np.asarray(credit) for credit in REWARDS[name].credit(batch)]
            if REWARDS[name].per_token:
                self._per_token = [sum_ + new for sum_, new in zip(self._per_token, credits, strict=True)]
            else:
                self._per_reply += credits
        self.reward_curve.append(float(self._per_reply.mean() + np.concatenate(self._per_token).mean()))
        ids = {
            each: self.local.chat.encode(each, self.sampling.prefill) for each in {d.variant.messages for d in draws}
        }
        return {
            "prompt_ids": [list(ids[draw.variant.messages]) for draw in draws],
            "completion_ids": [list(draw.tokens) for draw in draws],
            "logprobs": None,
        }

    def _reply_rewards(self, **columns: Any) -> list[float | None]:
        return list(self._per_reply.tolist())

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        """Add the per-token credit to TRL's advantages, before it shuffles the rows."""
        output: dict[str, Any] = super()._generate_and_score_completions(inputs)
        mask = output["completion_mask"]
        credit = pad_sequence([torch.from_numpy(row).float() for row in self._per_token], batch_first=True).to(
            mask.device
        )
        by_group = (-1, self.schedule.generations * mask.shape[1])
        baseline = credit.view(by_group).sum(1) / mask.view(by_group).sum(1)
        credit = credit - baseline.repeat_interleave(self.schedule.generations)[:, None]
        # TRL scales its advantages to unit spread, which would undo the weights of the per-reply rewards.
        scale = sum(weight for name, weight in self.strategy.rewards.items() if not REWARDS[name].per_token)
        output["advantages"] = (scale * output["advantages"][:, None] + credit) * mask
        self.signals.append(bool(output["advantages"].abs().max() > 1e-4))
        if len(self.signals) >= _PATIENCE and not any(self.signals[-_PATIENCE:]):
            self.control.should_training_stop = True
        return output

    def _get_per_token_logps_and_entropies(
        self, model: Any, input_ids: Tensor, attention_mask: Tensor, logits_to_keep: int, **unused: Any
    ) -> tuple[Tensor, Tensor, None]:
        parts = (slice(None, -logits_to_keep), slice(-logits_to_keep, None))
        continuations = [
            Continuation(*(tuple(ids[part][mask[part]].tolist()) for part in parts))
            for ids, mask in zip(input_ids.cpu(), attention_mask.bool().cpu(), strict=True)
        ]
        scored = sorted(score_continuations(self.local.network, continuations, self.sampling), key=lambda row: row[0])
        return (
            _padded([row[1] for row in scored], logits_to_keep),
            _padded([row[2] for row in scored], logits_to_keep),
            None,
        )


def _padded(rows: Sequence[Tensor], width: int) -> Tensor:
    table = pad_sequence(list(rows), batch_first=True)
    return torch.nn.functional.pad(table, (0, width - table.shape[1]))


def train_adapter(
    model: LocalModel,
    suite: Suite,
    strategy: Strategy,
    recipe: Recipe,
    seed: int,
    adapter: Path,
    merged: Path,
    progress: Progress,
) -> list[float] | None:
    """Changes `model`. Writes the adapter, and the model with it merged in.

    Returns the reward curve, or None with no learning signal.
    """
    # The trainer changes the padding token and switches the cache off, which must not reach the written model.
    pristine = copy.deepcopy((model.network.config, model.chat.tokenizer))
    trainer: Any = Trainer(model, suite, strategy, recipe, seed, merged)
    stage, steps = f"{suite.name}: training {strategy.name}", trainer.schedule.steps
    trainer.on_step = lambda step: progress(stage, step, steps)
    trainer.train()
    progress(stage, steps, steps)
    if not any(trainer.signals):
        return None
    trainer.model.save_pretrained(adapter)
    network = trainer.model.merge_and_unload()
    network.config, tokenizer = pristine
    network.generation_config = GenerationConfig()
    network.save_pretrained(merged)
    tokenizer.save_pretrained(merged)
    model.checkpoint.copy_generation_config(merged)
    return list(trainer.reward_curve)
