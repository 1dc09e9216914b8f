"""The one training loop, which is TRL's. Everything that touches TRL's internals is in this file."""

import warnings
from collections.abc import Callable, Iterator
from itertools import pairwise
from tempfile import TemporaryDirectory
from typing import Any

import torch
from accelerate.utils import patch_environment
from datasets import Dataset
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import PrinterCallback
from trl.trainer.grpo_config import GRPOConfig
from trl.trainer.grpo_trainer import GRPOTrainer

from consistency.fix.weights import processes
from consistency.fix.weights.losses.divergence import anchor_of_mean
from consistency.fix.weights.policy import Policy
from consistency.fix.weights.rollouts import NO_ADVANTAGE, Part, Rollout, Round, Score
from consistency.models.protocol import Continuation

OnStep = Callable[[float, bool, list[float]], bool | None]
"""Called with a step's mean reward, whether it had anything to learn from, and the size of GRPO's gradient and of each
loss's. It returns True to make that step the round's last."""


def _is_ours_to_place(device: torch.device) -> bool:
    """In one process the Trainer and accelerate would both move the model to cuda:0, wherever the user put it."""
    return device.type == "cuda" and processes.count() == 1


def _config_for(device: torch.device) -> type[GRPOConfig]:
    def placed(config: GRPOConfig) -> torch.device:
        _ = config._setup_devices  # which also makes the Trainer's distributed state, and selects cuda:0
        torch.cuda.set_device(device)
        return device

    return type("GRPOConfig", (GRPOConfig,), {"device": property(placed)}) if _is_ours_to_place(device) else GRPOConfig


class Trainer(GRPOTrainer):
    """A step is GRPO's on our sampler's replies, where the round has rewards, and then the round's other losses."""

    part: Part

    def __init__(
        self, policy: Policy, round_: Round, score: Score | None, optimisers: Any, folder: str, on_step: OnStep
    ) -> None:
        self._policy, self._round, self._on_step = policy, round_, on_step
        self._parts = self._each_part(score)
        schedule = round_.schedule
        replies = len(round_.plan[0]) * schedule.generations // round_.parts // processes.count()
        config = _config_for(policy.network.device)(
            output_dir=folder,
            max_steps=len(round_.plan),
            num_generations=schedule.generations,
            per_device_train_batch_size=replies if round_.is_rewarded else schedule.generations,
            gradient_accumulation_steps=round_.parts,
            steps_per_generation=1,
            max_completion_length=round_.sampling.max_tokens,
            shuffle_dataset=False,
            pad_to_multiple_of=None,  # on recent NVIDIA GPUs TRL would pad to 128, but we make our own batches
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
                train_dataset=Dataset.from_dict(
                    {"prompt": [""] * len(round_.plan) * max(len(round_.plan[0]), processes.count())}
                ),
                reward_funcs=self._rewards,
                rollout_func=self._rollout,
                optimizers=optimisers,
            )
        self.remove_callback(PrinterCallback)

    def _each_part(self, score: Score | None) -> Iterator[Part]:
        for prompts in self._round.plan:
            self.rollout = Rollout(self._policy, self._round, prompts, score)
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
        width = output["completion_ids"].shape[1]
        output["advantages"] = output["advantages"].new_tensor(self.part.advantages[:, :width])
        return output

    def _get_per_token_logps_and_entropies(
        self, model: Any, input_ids: Tensor, attention_mask: Tensor, logits_to_keep: int, **unused: Any
    ) -> tuple[Tensor, Tensor, None]:
        """With shared prefixes computed once. TRL only logs the entropies."""
        rows = input_ids.where(attention_mask.bool(), -1).tolist()
        parts = (slice(None, -logits_to_keep), slice(-logits_to_keep, None))
        continuations = [Continuation(*(tuple(i for i in row[part] if i >= 0) for part in parts)) for row in rows]
        table = pad_sequence(self.part.log_prob_cache.log_probs(continuations), batch_first=True)
        table = torch.nn.functional.pad(table, (0, logits_to_keep - table.shape[1]))
        return table, torch.zeros_like(table), None

    def compute_loss(self, model: Any, inputs: Any, *arguments: Any, **keywords: Any) -> Tensor:
        """TRL's loss is a mean over the tokens drawn. Its KL is estimated from those, and ours is exact."""
        loss: Tensor = super().compute_loss(model, inputs, *arguments, **keywords)
        if not (self.part.anchor_weights.any() or self.part.forks):
            return loss
        wanted = {row: place for fork in self.part.forks for row, place in fork.places.items()}
        reference = self._policy.reference
        divergences, logits = self.part.log_prob_cache.beside_original(self.part.replies, reference, wanted)
        means = (
            fork.weight * anchor_of_mean(torch.stack([logits[row] for row in fork.places])) for fork in self.part.forks
        )
        table = pad_sequence(divergences, batch_first=True)
        weights = table.new_tensor(self.part.anchor_weights[:, : table.shape[1]])
        tokens: Tensor = inputs["num_items_in_batch"] / processes.count() * self.args.gradient_accumulation_steps
        return loss + sum(means, (weights * table).sum()) / tokens

    def training_step(self, *arguments: Any, **keywords: Any) -> Tensor:
        loss = torch.zeros((), device=self._policy.network.device)
        if self._round.is_rewarded:
            loss = super().training_step(*arguments, **keywords)  # type: ignore[no-untyped-call]
            del self.part
        if self.accelerator.sync_gradients:
            figures, gradients = [], [self._gradient()]
            for steps in self._round.losses:
                figures.append(steps[self.state.global_step](self._policy))
                gradients.append(self._gradient())
            own = [gradients[0], *(after - before for before, after in pairwise(gradients))]
            pulls = torch.stack([gradient.norm() for gradient in own]).tolist()
            # We call the network ourselves, so torch's wrapper for several processes sees no pass to average.
            processes.average(weight.grad for weight in self._policy.trained.values() if weight.grad is not None)
            if self._round.is_rewarded:
                advantages = self.rollout.advantages
                reward, signal = float(advantages.rewards.mean()), float(abs(advantages.by_token).max())
            else:
                reward = signal = figures[0] or 0.0
            if processes.announce(self._on_step(reward, abs(signal) > NO_ADVANTAGE, pulls)):
                self.control.should_training_stop = True
        return loss

    def _gradient(self) -> Tensor:
        device, weights = self._policy.network.device, self._policy.trained.values()
        return torch.cat(
            [(torch.zeros_like(own) if own.grad is None else own.grad).flatten().to(device) for own in weights]
        )


def train_round(policy: Policy, round_: Round, score: Score | None, on_step: OnStep) -> None:
    """Only the first process has a `score`."""
    device = policy.network.device
    with (
        policy.learning(round_.schedule, round_.start, round_.moments) as optimisers,
        TemporaryDirectory() as folder,
        patch_environment(**{"ACCELERATE_TORCH_DEVICE": str(device)} if _is_ours_to_place(device) else {}),
    ):
        trainer: Any = Trainer(policy, round_, score, optimisers, folder, on_step)
        trainer.train()


def assist(policy: Callable[[], Policy]) -> None:
    """What every process but the first does."""
    for round_, weights in processes.orders():
        policy().load(weights)
        train_round(policy(), round_, None, lambda *step: None)
