"""The model in training: the original, with one LoRA adapter."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from peft.tuners.lora import Linear
from torch import Tensor

from consistency.errors import ConsistencyError
from consistency.evidence.judges.choice import open_judge
from consistency.fix.weights.log_probs import LogProbCache, Reference
from consistency.fix.weights.recipe import Recipe, Schedule
from consistency.models.local.decoding import decode
from consistency.models.local.forward import logits_of, pack_logits, pack_states
from consistency.models.local.onednn import pack_weights
from consistency.models.local.transformers import LocalModel
from consistency.models.protocol import Continuation, Network, ScoreRequest, Tokens
from consistency.readers.claims import Judge
from consistency.records.groups import Sampling
from consistency.suite.checked import CheckedSuite
from consistency.targets.setup import TargetSetup

Weights = dict[str, Tensor]

_REMEMBERED_PACKS = 256
"""A loss meets the same replies in every epoch, so the original's last hidden states on so many are kept."""


def _adapted(layer: Any, down: Tensor, up: Tensor, scale: float, inputs: Tensor) -> Tensor:
    """What PEFT's layer gives, in fewer passes over the outputs."""
    outputs: Tensor = layer.base_layer(inputs)
    if layer.disable_adapters:
        return outputs
    narrow = inputs.flatten(0, -2) @ down.to(inputs.dtype).T
    return torch.addmm(outputs.flatten(0, -2), narrow, up.to(inputs.dtype).T, alpha=scale).view_as(outputs)


def _states_of(network: Network, reference: Reference, pack: tuple[Continuation, ...]) -> Tensor:
    with torch.no_grad(), reference.as_original():
        return pack_states(network, pack)[0].cpu()


def _targets(network: Any) -> str | list[str]:
    """Every linear layer that reads text. Experts that are stored as one tensor are not layers."""
    if network.config.get_text_config() is network.config:
        return "all-linear"
    return [
        name for name, each in network.named_modules() if "language_model" in name and isinstance(each, torch.nn.Linear)
    ]


def require_on_devices(model: LocalModel) -> None:
    """A backward pass needs every layer's weights at once, so layers that wait on the host would save no memory."""
    if any(weight.is_meta for weight in model.network.parameters()):
        raise ConsistencyError(
            f"{model.spec} does not fit the free memory of the GPUs. It can be tested with some layers on the host, "
            "but not trained. Free some memory, add a GPU, lower `dtype`, or give --device cpu."
        )


class Policy(LocalModel):
    """Its weights change, so nothing of it goes into the cache."""

    def __init__(self, original: LocalModel, recipe: Recipe, seed: int) -> None:
        self.recipe, self.original = recipe, TargetSetup(original, original.cache, options=original.options)
        self._judges: dict[str, Judge] = {}
        super().__init__(original.spec, original.options.model_copy(update={"dtype": recipe.dtype}))
        self.beside(original)
        require_on_devices(self)
        pack_weights(self.network, mixed=recipe.dtype == "auto")
        lora = recipe.lora
        config = LoraConfig(
            r=lora.rank, lora_alpha=lora.alpha, target_modules=_targets(self.network), task_type="CAUSAL_LM"
        )
        torch.manual_seed(seed)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*fan_in_fan_out.*")
            self.adapted: Any = get_peft_model(self.network, config, revision=original.checkpoint.commit)
        config.base_model_name_or_path = (
            original.spec if original.checkpoint.commit else str(original.checkpoint.folder)
        )
        layers: list[Any] = [each for each in self.network.modules() if type(each) is Linear]
        for layer in layers:
            down, up = layer.lora_A["default"].weight, layer.lora_B["default"].weight
            layer.forward = partial(_adapted, layer, down, up, lora.alpha / lora.rank)
        self.trained = {name: each for name, each in self.adapted.named_parameters() if each.requires_grad}
        self.untrained, self.reference = self.weights(), Reference(self.adapted.disable_adapter)
        self._original_states = lru_cache(_REMEMBERED_PACKS)(partial(_states_of, self.network, self.reference))

    def judge(self, suite: CheckedSuite) -> Judge:
        if suite.name not in self._judges:
            self._judges[suite.name] = open_judge(self.original, suite.embedding_model)
        return self._judges[suite.name]

    def weights(self) -> Weights:
        return {name: each.detach().to("cpu", copy=True) for name, each in self.trained.items()}

    @torch.no_grad()
    def load(self, weights: Weights) -> None:
        for name, each in self.trained.items():
            each.copy_(weights[name])

    def save(self, folder: Path) -> None:
        self.adapted.save_pretrained(folder, save_embedding_layers=False)
        (folder / "README.md").unlink(missing_ok=True)  # PEFT's empty form

    def log_prob_cache(self) -> LogProbCache:
        self.network.eval()  # no dropout, so that a reply is scored by the model that drew it
        return LogProbCache(self.network, self.recipe.activation_checkpointing)

    def go_on(self, starts: Sequence[Continuation], seeds: Sequence[int], sampling: Sampling) -> list[list[int]]:
        """Return the tokens that follow each start. What a reply begins with counts towards its limit."""
        by_context = {start.prompt + start.reply: start for start in starts}

        def has_ended(context: Tokens, drawn: list[int]) -> bool:
            tokens = [*(start := by_context[context]).reply, *drawn]
            return len(tokens) >= sampling.max_tokens or self.chat.has_ended(start.prompt, tokens, sampling)

        room = sampling.max_tokens - min(len(start.reply) for start in starts)
        contexts = [start.prompt + start.reply for start in starts]
        drawn = dict(decode(self.network, contexts, seeds, sampling.model_copy(update={"max_tokens": room}), has_ended))
        return [drawn[at].tokens for at in range(len(starts))]

    def distributions(
        self, requests: Sequence[ScoreRequest], sampling: Sampling
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        """Its log-probabilities and the original's, each (rows, vocabulary); and for each request, its tokens' rows."""
        self.network.eval()
        continuations = self.continuations(requests, sampling)
        states = self._original_states(tuple(continuations)).to(self.network.device)
        with torch.no_grad():
            original = logits_of(self.network, states).log_softmax(-1)
        logits, rows = pack_logits(self.network, continuations)
        return logits.log_softmax(-1), original, list(rows.split([len(each.tokens) for each in requests]))

    @contextmanager
    def learning(
        self, schedule: Schedule, step: int, moments: dict[str, Any]
    ) -> Iterator[tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LambdaLR]]:
        """Adam and its learning rate, as of `step`. `moments` is its state, which is updated afterwards."""
        self.network.eval()  # which also brings it to its device
        optimiser = torch.optim.Adam(self.trained.values(), schedule.learning_rate, fused=True)
        if moments:
            optimiser.load_state_dict(moments)
        rise, fall = 1 + min(5, schedule.steps // 10), max(1, int(schedule.decay * schedule.steps))

        def factor(taken: int) -> float:
            return min(1, (step + taken + 1) / rise, (schedule.steps - step - taken) / fall)

        yield optimiser, torch.optim.lr_scheduler.LambdaLR(optimiser, factor)
        self.network.eval()
        moments.update(state := optimiser.state_dict())
        moments["state"] = {at: {key: each.cpu() for key, each in held.items()} for at, held in state["state"].items()}
