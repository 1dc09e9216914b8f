"""One round of TRL's GRPO. Everything that touches TRL's internals is in this file."""

import os
import warnings
from collections.abc import Callable, Iterator
from tempfile import TemporaryDirectory
from typing import Any

import torch
from datasets import Dataset
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import PrinterCallback
from trl.trainer.grpo_config import GRPOConfig
from trl.trainer.grpo_trainer import GRPOTrainer

from consistency.fix.weights import processes
from consistency.fix.weights.elsewhere import Elsewhere
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.reward_names import find_reward
from consistency.fix.weights.rollouts import Part, Rollout, Round
from consistency.models.protocol import Continuation
from consistency.suite.checked import CheckedSuite

OnStep = Callable[[float, bool], None]
"""Called with a step's mean reward, and whether it had anything to learn from."""


def _config_for(device: torch.device) -> type[GRPOConfig]:
    """In one process the Trainer and accelerate would both move the model to cuda:0, wherever the user put it."""
    if device.type != "cuda" or processes.count() > 1:
        return GRPOConfig
    os.environ["ACCELERATE_TORCH_DEVICE"] = str(device)
    return type("GRPOConfig", (GRPOConfig,), {"device": device})


class Trainer(GRPOTrainer):
    """GRPO on our sampler's replies, with an advantage per token, and with shared prefixes computed once."""

    part: Part

    def __init__(
        self,
        policy: Policy,
        suite: CheckedSuite,
        round_: Round,
        optimisers: Any,
        folder: str,
        on_step: OnStep,
        elsewhere: Elsewhere | None = None,
    ) -> None:
        self._policy, self._on_step, schedule = policy, on_step, round_.schedule
        self._elsewhere, self._start = elsewhere, round_.start
        self._parts = self._each_part(suite, round_)
        config = _config_for(policy.network.device)(
            output_dir=folder,
            max_steps=len(round_.plan),
            num_generations=schedule.generations,
            per_device_train_batch_size=(
                len(round_.plan[0]) * schedule.generations // schedule.accumulation // processes.count()
            ),
            gradient_accumulation_steps=schedule.accumulation,
            steps_per_generation=1,
            max_completion_length=suite.sampling.max_tokens,
            shuffle_dataset=False,
            activation_checkpointing=False,
            use_cpu=policy.network.device.type == "cpu",
            bf16=False,
            router_aux_loss_coef=0.0,  # no adapter is on a router, and our log-probabilities come with no such loss
            dataloader_pin_memory=False,
            save_strategy="no",
            logging_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        config._n_gpu = min(config.n_gpu, 1)  # DataParallel would multiply the batch by the number of GPUs
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*rollout_func.*")
            super().__init__(
                model=policy.adapted,
                args=config,
                processing_class=policy.chat.tokenizer,
                # TRL only counts these rows. The round's plan says what they are.
                train_dataset=Dataset.from_dict({"prompt": [""] * sum(map(len, round_.plan))}),
                reward_funcs=self._rewards,
                rollout_func=self._rollout,
                optimizers=optimisers,
            )
        # Given earlier, it would make TRL take the adapter as it is now for the reference, and not the original.
        self.beta = schedule.kl
        self.remove_callback(PrinterCallback)

    def _each_part(self, suite: CheckedSuite, round_: Round) -> Iterator[Part]:
        rewards = {name: reward for name in round_.rewards if (reward := find_reward(name))}
        for prompts in round_.plan:
            self.rollout = Rollout(self._policy, suite, round_, prompts, rewards)
            yield from self.rollout.parts()

    def _rollout(self, prompts: list[str], trainer: GRPOTrainer) -> dict[str, Any]:
        self.part = next(self._parts)
        return {
            "prompt_ids": [list(each.prompt) for each in self.part.replies],
            "completion_ids": [list(each.reply) for each in self.part.replies],
            "logprobs": None,
        }

    def _rewards(self, **columns: Any) -> list[float | None]:
        return list(self.part.rewards.tolist())

    def _generate_and_score_completions(self, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        output: dict[str, Any] = super()._generate_and_score_completions(inputs)
        advantages = output["advantages"]
        output["advantages"] = self.rollout.scale * advantages + advantages.new_tensor(self.part.advantages)
        return output

    def _get_per_token_logps_and_entropies(
        self, model: Any, input_ids: Tensor, attention_mask: Tensor, logits_to_keep: int, **unused: Any
    ) -> tuple[Tensor, Tensor, None]:
        """Without gradients, TRL is asking the reference. It only logs the entropies."""
        rows = input_ids.where(attention_mask.bool(), -1).tolist()
        parts = (slice(None, -logits_to_keep), slice(-logits_to_keep, None))
        continuations = [Continuation(*(tuple(i for i in row[part] if i >= 0) for part in parts)) for row in rows]
        log_prob_cache = self.part.log_prob_cache if torch.is_grad_enabled() else self._policy.log_prob_cache()
        table = pad_sequence(log_prob_cache.log_probs(continuations), batch_first=True)
        table = torch.nn.functional.pad(table, (0, logits_to_keep - table.shape[1]))
        return table, torch.zeros_like(table), None

    def compute_loss(self, model: Any, inputs: Any, *arguments: Any, **keywords: Any) -> Tensor:
        """The advantage per token is on the scale of TRL's loss, which is a mean over the tokens drawn."""
        tokens = inputs["num_items_in_batch"] / processes.count() * self.args.gradient_accumulation_steps
        loss: Tensor = super().compute_loss(model, inputs, *arguments, **keywords) - self.part.token_gain / tokens
        return loss

    def training_step(self, *arguments: Any, **keywords: Any) -> Tensor:
        loss: Tensor = super().training_step(*arguments, **keywords)  # type: ignore[no-untyped-call]
        del self.part
        if self.accelerator.sync_gradients:
            if self._elsewhere:
                self._elsewhere.backward(self._start + self.state.global_step)
            # We call the network ourselves, so torch's wrapper for several processes sees no pass to average.
            processes.average(each.grad for each in self._policy.trained.values() if each.grad is not None)
            self._on_step(*self.rollout.summary())
        return loss


def reinforce(policy: Policy, suite: CheckedSuite, round_: Round, on_step: OnStep) -> None:
    weight = round_.schedule.elsewhere  # the original is asked before the policy takes its place
    elsewhere = Elsewhere(policy, suite.sampling, weight) if weight else None
    with policy.learning(round_.schedule, round_.start, round_.moments) as optimisers, TemporaryDirectory() as folder:
        trainer: Any = Trainer(policy, suite, round_, optimisers, folder, on_step, elsewhere)
        trainer.train()
