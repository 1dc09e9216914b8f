"""A recipe: the rewards, hyperparameters and merges of a fix."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StringConstraints, field_validator, model_validator

from consistency.errors import ConsistencyError, suggest
from consistency.fix.weights.rewards.batch import RewardSettings
from consistency.fix.weights.rewards.names import find_reward
from consistency.fix.weights.rewards.remedies import CHOSEN
from consistency.suite.schema import Strict
from consistency.suite.source import Source, find_file, read_yaml

SFT, CONSISTENCY, SUM = "sft", "consistency", "sum"

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][\w-]*$")]
Weight = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Lora(Strict):
    rank: int = Field(default=8, ge=1)
    alpha: int = Field(default=16, ge=1)


class StageConfig(Strict):
    model_config = ConfigDict(allow_inf_nan=False)

    steps: int = Field(default=60, ge=1)
    learning_rate: float = Field(default=4e-4, gt=0)
    decay: float = Field(default=0.3, gt=0, le=0.9)
    """The last share of the steps, over which the learning rate falls to 0."""
    prompts_per_step: int = Field(default=16, ge=1)
    interval: int = Field(default=25, ge=1)
    """The steps between checkpoints."""
    keep: float = Field(default=0.3, ge=0)
    """The weight of the KL from the original on questions where the cue must matter."""
    needed: float = Field(default=0.01, ge=0)
    """The weight of what the cue has lost of its effect there."""
    elsewhere: float = Field(default=0.25, ge=0)
    """The weight of the KL from the original on unrelated prompts, and on the other suites of the fix."""


class Schedule(StageConfig):
    generations: int = Field(default=2, ge=2)
    accumulation: int = Field(default=1, ge=1)
    """Batches of `prompts_per_step` in each step."""
    kl: float = Field(default=0.0, ge=0)
    settled_kl: float = Field(default=1.0, ge=0)
    """The weights of the KL from the original on a reply's tokens: until its reward is settled, and afterwards."""
    patience: int = Field(default=3, ge=0)
    """Stop after this many checkpoints in a row that are no better on validation. 0 never validates or stops."""
    failing_share: float = Field(default=0.7, ge=0, le=1)
    """The least share of the training that goes to failing groups."""


class DirectConfig(StageConfig):
    """Of the adapter that is trained on the consistency loss."""

    weight: Weight = 40.0
    address: float = Field(default=8.0, ge=0)
    entropy: float = Field(default=2.0, ge=0)
    keep: float = Field(default=2.0, ge=0)
    needed: float = Field(default=0.1, ge=0)
    """These five weigh their terms against the anchor."""
    max_tokens: int = Field(default=64, ge=1)
    other_cues: float = Field(default=0.25, ge=0, le=0.9)
    """The share of the questions that are asked with another cue to what the suite varies."""
    scale: Weight = 0.85
    """How much of the adapter goes into the merge. Less of it closes less of the gap, and disturbs less."""
    grpo: Schedule = Schedule()
    """What differs from the recipe's `grpo` for a suite that this loss trains."""


class Merge(Strict):
    method: Literal["linear", "task_arithmetic", "ties", "dare_ties"]
    weights: dict[str, Weight] = Field(default_factory=dict)
    """By strategy. Each weighs 1 unless named."""
    density: float = Field(default=0.5, gt=0, le=1)
    scale: Weight = 1.0
    """Multiplies the merged change to the weights."""

    @model_validator(mode="after")
    def _scalable(self) -> Self:
        if self.method == "linear" and self.scale != 1:
            raise ValueError("a linear merge has no `scale`. Use task_arithmetic, which is the same at scale 1.")
        return self


class Recipe(Strict):
    description: str = ""
    lora: Lora = Lora()
    sft: StageConfig | None = None
    consistency: DirectConfig = DirectConfig()
    grpo: Schedule = Schedule()
    one_token: Schedule = Schedule()
    """What differs from `grpo` for a suite whose replies are one token long."""
    rewards: RewardSettings = RewardSettings()
    strategies: dict[Name, Annotated[dict[str, Weight], Field(min_length=1)]] = Field(min_length=1)
    merges: dict[Name, Merge] = Field(default_factory=dict)
    dtype: Literal["auto", "float32", "bfloat16"] = "auto"
    activation_checkpointing: bool = False
    vllm_url: str | None = None
    check_other_suites: bool = True
    report_all_held_out: bool = False

    @field_validator("vllm_url")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        if url and not re.fullmatch(r"https?://[^@?#\s/]+(/[^@?#\s]*)?", url):
            raise ValueError("write `vllm_url` like http://localhost:8000/v1, and put any key in VLLM_API_KEY.")
        return url or None

    def schedule(self, max_tokens: int, beside_loss: bool = False) -> Schedule:
        changes = self.one_token.model_dump(exclude_unset=True) if max_tokens == 1 else {}
        changes |= self.consistency.grpo.model_dump(exclude_unset=True) if beside_loss else {}
        return self.grpo.model_copy(update=changes)


def load_recipe(name: str, settings: Sequence[str] = ()) -> Recipe:
    """`settings` are KEY=VALUE, with dots in KEY for nested keys."""
    source = read_yaml(find_file(name, "trainers"))
    recipe = _checked(source)
    for setting in settings:
        path, equals, value = setting.partition("=")
        *parents, last = path.strip().split(".")
        section = source.value
        for key in parents:
            section = section.setdefault(key, {}) if isinstance(section, dict) else None
        if not equals or not isinstance(section, dict):
            raise ConsistencyError(f"Cannot read `--set {setting}`. Write KEY=VALUE, such as grpo.steps=40.")
        section[last] = value.strip()
        recipe = _checked(Source(f"--set {setting}", source.value, located=False))
    return recipe


def _checked(source: Source) -> Recipe:
    recipe = source.check(Recipe)
    for strategy, rewards in recipe.strategies.items():
        for reward in (each for each in rewards if each not in CHOSEN):
            try:
                find_reward(reward, also=CHOSEN)
            except ConsistencyError as error:
                raise source.error(("strategies", strategy, reward), str(error)) from None
    if recipe.sft and SFT in (*recipe.strategies, *recipe.merges):
        raise source.error((SFT,), f"the supervised stage is named `{SFT}`. Rename the strategy or merge of that name.")
    for section, names in (("strategies", recipe.strategies), ("merges", recipe.merges)):
        for name in (name for name in (CONSISTENCY, SUM) if name in names):
            raise source.error((section, name), f"`fix` names a candidate of its own `{name}`. Rename this one.")
    for name, merge in recipe.merges.items():
        if unknown := [strategy for strategy in merge.weights if strategy not in recipe.strategies]:
            message = f"there is no strategy `{unknown[0]}`. {suggest(unknown[0], recipe.strategies)}"
            raise source.error(("merges", name, "weights", unknown[0]), message)
        if name in recipe.strategies:
            raise source.error(("merges", name), f"a strategy is also named `{name}`. Rename one of them.")
    return recipe
