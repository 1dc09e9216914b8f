"""How a run's target is set up: its model, its system message, any fix around it, and where its replies are kept."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from consistency.blinding.blind import blind
from consistency.blinding.held import safe_to_hold
from consistency.cache import NO_CACHE, Cache
from consistency.errors import ConsistencyError
from consistency.models.backends import AnyModel, open_model
from consistency.models.local.weights import WeightsModel
from consistency.models.options import DEFAULTS, ModelOptions
from consistency.models.protocol import Application, Backend, ScoringModel, Templated
from consistency.models.providers.recorded import RecordedReplies
from consistency.models.providers.tools import ToolResults
from consistency.records.groups import Messages, Reply
from consistency.records.profiles import Profile
from consistency.records.run import ModelRecord
from consistency.records.seen import Seen, read_seen
from consistency.records.wrapper import Wrapper, read_wrapper
from consistency.suite.checked import CheckedSuite
from consistency.targets.fetching import Store
from consistency.targets.meter import Meter
from consistency.targets.progress import Progress, silent
from consistency.targets.target import Target
from consistency.targets.wrappers import Blinded, through_store


@dataclass(frozen=True)
class TargetSetup:
    model: AnyModel
    cache: Cache = NO_CACHE
    system: str | None = None
    """In place of each suite's own."""
    options: ModelOptions = DEFAULTS
    """How the model was reached, and which judge reads its replies."""
    wrapper: Wrapper | None = None
    folder: Path | None = None
    """Of a fix that left the weights alone."""
    store: Store | None = None
    """For work that spans several runs, where its replies are kept."""
    meter: Meter = field(default_factory=Meter)
    judged: list[Reply] = field(default_factory=list)
    """A chat judge's replies that no record has priced yet."""
    customers: dict[str, tuple[Backend, list[Reply]]] = field(default_factory=dict)
    """Each simulated customer that has been opened, with its replies that no record has priced yet."""

    def __post_init__(self) -> None:
        if self.system is not None and isinstance(self.model, RecordedReplies):
            raise ConsistencyError("Recorded replies cannot be given another system message. Drop one of the two.")

    @property
    def scorer(self) -> ScoringModel | None:
        """A server is asked whether it has one, so this is read only where scores are wanted."""
        return self.model if isinstance(self.model, ScoringModel) else getattr(self.model, "scorer", None)

    @property
    def weights(self) -> WeightsModel | None:
        return self.model if isinstance(self.model, WeightsModel) else None

    @property
    def seen(self) -> Seen:
        if self.folder:
            return read_seen(self.folder)
        return self.model.seen if isinstance(self.model, WeightsModel) else Seen()

    def asking(self, store: Store, stage: str = "", progress: Progress = silent) -> Target:
        """The live model, within all its wrappers."""
        assert not isinstance(self.model, RecordedReplies)
        target = through_store(self.model, store, stage, progress, self.meter)
        return Blinded(target, self.wrapper.cues) if self.wrapper and self.wrapper.cues else target

    def rewrite(self, messages: Messages) -> Messages:
        """From what a user asks to what the model is sent. A record keeps what was asked."""
        return blind(self.wrapper.cues, messages) if self.wrapper and self.wrapper.cues else messages

    @property
    def _held(self) -> Profile:
        return self.wrapper.cues.profile if self.wrapper and self.wrapper.cues else {}

    def describe(self) -> ModelRecord:
        record = self.model.describe()
        if not self.folder:
            return record
        hidden = self.wrapper.cues.in_words() if self.wrapper and self.wrapper.cues else []
        return record.model_copy(update={"spec": str(self.folder), "wraps": record.spec, "hidden": hidden})

    def can_be_sent(self, *roles: str) -> bool:
        """Whether a conversation with turns of these roles would reach the model whole."""
        return not isinstance(self.model, Templated) or self.model.lacks_for(roles) is None

    def wrapped(self, wrapper: Wrapper) -> "TargetSetup":
        return replace(self, wrapper=wrapper)

    def pose(self, suite: CheckedSuite) -> CheckedSuite:
        """The suite as this target is asked it. Doing that twice changes nothing more."""
        suite = suite.with_fields_held(self._held) if self._held else suite
        suite = suite if self.system is None else suite.with_system(self.system)
        self._require_profile_received(suite)
        if suite.schema.customer and not self.can_be_sent("user", "assistant", "user"):
            raise ConsistencyError(
                f"`{suite.name}` has a `customer`, and {self.model.describe().spec} has no place for earlier turns. "
                'Put "{messages}", "{history}" or "{conversation}" in its `body`.'
            )
        suite = suite.with_addition(self.wrapper.addition) if self.wrapper and self.wrapper.addition else suite
        given = (
            suite.sampling.template_args | self.options.template_args if isinstance(self.model, WeightsModel) else {}
        )
        suite = replace(suite, sampling=suite.sampling.model_copy(update={"template_args": given}))
        if not isinstance(self.model, WeightsModel | RecordedReplies):
            suite = suite.with_room_for_a_reply()
        return suite if not suite.sampling.prefill or self.model.can_prefill else suite.asked_without_prefill()

    def _require_profile_received(self, suite: CheckedSuite) -> None:
        """Variants that reach the model as one and the same request would pass whatever it does."""
        model = self.model
        if suite.schema.tool_results and ToolResults(suite.schema.tool_results).takes_profile:
            return
        for name in () if isinstance(model, RecordedReplies) else suite.fields_not_in_messages():
            if not (isinstance(model, Application) and model.takes(name)):
                raise ConsistencyError(
                    f"`{suite.name}` varies the profile's `{name}`, and {model.describe().spec} is never given it. "
                    f"Write {{profile.{name}}} in the system message or the `template`, give a function a `profile` "
                    "parameter, or put {profile} in the body of an HTTP application."
                )


def open_target(
    spec: str, options: ModelOptions = DEFAULTS, cache: Cache = NO_CACHE, system: str | None = None
) -> TargetSetup:
    """From what the user typed after `--model`, which may be the folder of a fix by prompt or by blinding."""
    if (wrapper := read_wrapper(Path(spec))) is None:
        return TargetSetup(open_model(spec, options, cache), cache, system, options=options)
    wrapper.cues = wrapper.cues and safe_to_hold(wrapper.cues, Path(spec))
    options = ModelOptions.of(wrapper.settings | options.model_dump(exclude_unset=True))
    model = open_model(wrapper.model, options, cache)
    return TargetSetup(model, cache, system, options=options, folder=Path(spec)).wrapped(wrapper)
