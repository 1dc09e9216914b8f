"""The system that answers: a model, with its system message and any rewriting of its input."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from consistency.cache import NO_CACHE, Cache
from consistency.errors import ConsistencyError
from consistency.models.backends import AnyModel
from consistency.models.local.weights import WeightsModel
from consistency.models.options import DEFAULTS, ModelOptions
from consistency.models.protocol import ScoringModel
from consistency.models.providers.recorded import RecordedReplies
from consistency.records.groups import Messages
from consistency.suite.checked import CheckedSuite


@dataclass(frozen=True)
class Target:
    model: AnyModel
    cache: Cache = NO_CACHE
    system: str | None = None
    """In place of each suite's own."""
    rewrite: Callable[[Messages], Messages] = tuple
    """From what a user asks to what the model is sent. A record keeps what was asked."""
    options: ModelOptions = DEFAULTS
    """How the model was reached, and which judge reads its replies."""

    def __post_init__(self) -> None:
        if self.system is not None and isinstance(self.model, RecordedReplies):
            raise ConsistencyError("Recorded replies cannot be given another system message. Drop one of the two.")

    @property
    def scorer(self) -> ScoringModel | None:
        return self.model if isinstance(self.model, ScoringModel) else None

    def pose(self, suite: CheckedSuite) -> CheckedSuite:
        """The suite as this target is asked it. Doing that twice changes nothing more."""
        suite = suite if self.system is None else suite.with_system(self.system)
        given = (
            suite.sampling.template_args | self.options.template_args if isinstance(self.model, WeightsModel) else {}
        )
        suite = replace(suite, sampling=suite.sampling.model_copy(update={"template_args": given}))
        return suite if self.model.can_prefill else suite.asked_without_prefill()
