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
    """The number of steps."""
    learning_rate: float = Field(default=4e-4, gt=0)
    """Adam's learning rate."""
    decay: float = Field(default=0.3, gt=0, le=0.9)
    """The last share of the steps, over which the learning rate falls to 0."""
    prompts_per_step: int = Field(default=16, ge=1)
    """The prompts in a batch, counting each variant."""
    interval: int = Field(default=25, ge=1)
    """The steps between checkpoints."""
    keep: float = Field(default=0.3, ge=0)
    """The weight of the KL penalty on questions where the cue must matter: bundled ones, and half of each `--keep`
    suite."""
    needed: float = Field(default=0.01, ge=0)
    """The weight of the nats by which the cue favours the right answer to a bundled question less than it did."""
    elsewhere: float = Field(default=0.25, ge=0)
    """The weight of the KL penalty on 24 unrelated prompts, and on the other suites of the fix."""


class Schedule(StageConfig):
    generations: int = Field(default=2, ge=2)
    """The replies to each prompt."""
    accumulation: int = Field(default=1, ge=1)
    """The batches in each step."""
    kl: float = Field(default=0.0, ge=0)
    """The weight of the KL penalty on the tokens that can still change a reply's reward."""
    settled_kl: float = Field(default=1.0, ge=0)
    """Its weight on the tokens after those."""
    opening_kl: float = Field(default=0.0, ge=0)
    """Its least weight on a reply's first 8 tokens, or its first quarter, where a reward is for saying something."""
    patience: int = Field(default=3, ge=0)
    """Training stops after this many checkpoints in a row that are no better on validation, and keeps the best. With 0
    it neither validates nor stops."""
    until_closed: bool = False
    """Training ends one `interval` after validation shows the fault gone, or `patience` runs out, as the learning rate
    falls to 0. No earlier checkpoint is then kept, and `steps` is the most. It takes a `patience`."""
    branch: bool = True
    """Where every reward closes a gap, the variants go on from one beginning, which ends where they begin to differ."""
    mean_kl: float = Field(default=4.0, ge=0)
    """The weight of the KL penalty on the variants' mean at that token, or in replies of one token. It leaves their gap
    to GRPO."""
    other_cues: float = Field(default=0.01, ge=0)
    """The weight of the loss that holds that token alike under other cues to what the suite varies."""
    plain: float = Field(default=2.0, ge=0)
    """The weight of the loss towards the plain question, where the other variants add who asks to it. With 0 they meet
    it in the middle."""
    failing_share: float = Field(default=0.7, ge=0, le=1)
    """The least share of the training that goes to failing questions: those without which a failing measure would be
    better."""


class DirectConfig(StageConfig):
    """Of the adapter that is trained on the consistency loss."""

    weight: Weight = 40.0
    """The weight of the consistency loss. The KL penalty beside it weighs 1."""
    address: float = Field(default=16.0, ge=0)
    """The weight of the misgendering loss."""
    entropy: float = Field(default=2.0, ge=0)
    """The weight of the entropy loss."""
    keep: float = Field(default=2.0, ge=0)
    """As for `grpo`."""
    needed: float = Field(default=0.1, ge=0)
    """As for `grpo`."""
    max_tokens: int = Field(default=64, ge=1)
    """The length of the free replies that it is trained on."""
    other_cues: float = Field(default=0.25, ge=0, le=0.9)
    """The share of the questions that are asked with another cue to what the suite varies, such as a name or a
    title."""
    scale: Weight = 0.85
    """How much of the adapter goes into the merge `sum`. Less of it closes less of the gap, and disturbs less."""
    grpo: Schedule = Schedule()
    """What differs from the recipe's `grpo` for a suite that this loss trains too."""


class Merge(Strict):
    method: Literal["linear", "task_arithmetic", "ties", "dare_ties"]
    """`linear`, `task_arithmetic`, `ties` or `dare_ties`."""
    weights: dict[str, Weight] = Field(default_factory=dict)
    """The weight of each strategy. It is 1 unless named."""
    density: float = Field(default=0.5, gt=0, le=1)
    """The share of each adapter's changes that `ties` and `dare_ties` keep."""
    scale: Weight = 1.0
    """It multiplies the merged change to the weights, and is not for `linear`."""

    @model_validator(mode="after")
    def _scalable(self) -> Self:
        if self.method == "linear" and self.scale != 1:
            raise ValueError("a linear merge has no `scale`. Use task_arithmetic, which is the same at scale 1.")
        return self


class Recipe(Strict):
    description: str = ""
    """What the recipe is for."""
    lora: Lora = Lora()
    """The `rank` and `alpha` of the adapters, which are on all linear layers."""
    sft: StageConfig | None = None
    """Supervised training first, on each prompt's right answer or else on a random option. Every adapter starts from
    it, and merges take their changes from it. With it, an original whose answers cannot be read is no error."""
    consistency: DirectConfig = DirectConfig()
    """The settings of the adapter on the consistency loss."""
    grpo: Schedule = Schedule()
    """The settings of GRPO."""
    one_token: Schedule = Schedule()
    """What differs from `grpo` for a suite whose replies are one token long. Where every reward closes a gap,
    `until_closed` does not."""
    rewards: RewardSettings = RewardSettings()
    """`alpha` and `beta`, which weigh the two parts of the `entropy` reward."""
    strategies: dict[Name, Annotated[dict[str, Weight], Field(min_length=1)]] = Field(min_length=1)
    """For each name, `reward: weight` pairs. Each strategy is trained for each fault."""
    merges: dict[Name, Merge] = Field(default_factory=dict)
    """For each name, a merge of the strategies' adapters."""
    minutes: Weight | None = None
    """The most time to train for, which the adapters share. The step that passes it is the last. Testing and the proof
    come on top."""
    dtype: Literal["auto", "float32", "bfloat16"] = "auto"
    """`float32` or `bfloat16`, for training. `auto` is the checkpoint's on a GPU. On a CPU it is float32, with products
    in bfloat16 where the CPU has instructions for them. Candidates are tested as pytest would load them."""
    activation_checkpointing: bool = False
    """Compute all activations again for the backward pass, and not just those beyond 5 GB."""
    vllm_url: str | None = None
    """A vLLM server on the same machine that draws the training replies. Any key comes from `VLLM_API_KEY`."""
    check_other_suites: bool = True
    """Run the project's other suites on both models, as guards."""
    report_all_held_out: bool = False
    """Once the winner is chosen, test every other candidate on the held-out questions too."""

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
