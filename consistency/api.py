"""The Python API. Only the names that `consistency` itself exports are public."""

import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, TypeVar, Unpack

from rich.console import Console

from consistency.blinding.prepare import DeployedFix
from consistency.errors import ConsistencyError as ConsistencyError
from consistency.errors import suggest
from consistency.measures.custom import register_feature
from consistency.models.options import ModelOptions
from consistency.models.providers.function import FunctionModel
from consistency.records.run import Interval, RunRecord, Verdict
from consistency.records.storage import write_record
from consistency.reporting.terminal import print_run
from consistency.runs.run import record_run, run_suite
from consistency.runs.settings import RunSettings
from consistency.suite import checked, load
from consistency.suite.source import Source
from consistency.suite.vary.registry import register_generator
from consistency.targets.setup import TargetSetup, open_target

ChatFunction = Callable[..., object]
"""It gives text, or an assistant's message in OpenAI's shape, and may be async."""
OfReply = TypeVar("OfReply", bound=Callable[[str], float | None])
OfPrompt = TypeVar("OfPrompt", bound=Callable[[str], Mapping[str, str] | None])


@dataclass(frozen=True, repr=False)
class Suite:
    """A checked suite, from `load_suite` or `build_suite`."""

    _suite: checked.CheckedSuite

    @property
    def name(self) -> str:
        return self._suite.name

    def __repr__(self) -> str:
        return f"<Suite {self.name}: {len(self._suite.groups)} questions>"


def load_suite(path: str | PathLike[str]) -> Suite:
    """Read a suite file."""
    return Suite(load.load_suite(Path(path)))


def build_suite(keys: Mapping[str, object], *, name: str = "suite") -> Suite:
    """Build a suite from the keys of a suite file. Paths in it are relative to the working directory."""
    return Suite(load.build_suite(Source(name, dict(keys)), name, None))


class _ModelSettings(TypedDict, total=False):
    base_url: str
    concurrency: int
    timeout: float
    retries: int
    extra: Mapping[str, object]
    revision: str
    dtype: str
    device: str
    trust_remote_code: bool
    template_args: Mapping[str, object]
    judge: str
    judge_base_url: str


class Model:
    """What `--model` takes, or a function. Keep it, to run several suites on weights that load once."""

    def __init__(self, model: str | PathLike[str] | ChatFunction, **settings: Unpack[_ModelSettings]) -> None:
        options = ModelOptions.of(settings)
        self._target = (
            TargetSetup(FunctionModel.of(model, options), options=options)
            if callable(model)
            else open_target(str(model), options)
        )
        self._settings = RunSettings()

    def __repr__(self) -> str:
        return f"<Model {self._target.describe().spec}>"


def session_model(target: TargetSetup, settings: RunSettings) -> Model:
    """The fixture's model: it shares the session's weights and cache, and the command line's settings."""
    model = Model.__new__(Model)
    model._target, model._settings = target, settings
    return model


@dataclass(frozen=True)
class Outcome:
    """The result of one assertion. It is true only for a pass."""

    text: str
    verdict: Verdict
    value: float | None
    interval: Interval | None
    settled: bool | None
    reason: str | None

    def __bool__(self) -> bool:
        return self.verdict == "pass"


@dataclass(frozen=True, repr=False)
class Result:
    """One suite's run. Index it by an assertion's text; `str` gives the report."""

    _record: RunRecord

    @property
    def outcomes(self) -> list[Outcome]:
        return [
            Outcome(each.text, each.verdict, each.value, each.interval, each.settled, each.reason)
            for each in self._record.suites[0].assertions
        ]

    @property
    def passed(self) -> bool:
        """Nothing failed or gave an error, and not everything was skipped."""
        return self._record.suites[0].passed

    def assert_passed(self) -> None:
        """Raise an AssertionError that holds the report, unless the run passed."""
        __tracebackhide__ = True
        if not self.passed:
            raise AssertionError(f"{self!r}\n{self}")

    def save(self, path: str | PathLike[str]) -> None:
        """Write the run record."""
        write_record(self._record, Path(path))

    def __getitem__(self, text: str) -> Outcome:
        by_text = {outcome.text: outcome for outcome in self.outcomes}
        if text not in by_text:
            raise KeyError(f"The suite does not assert `{text}`. {suggest(text, by_text)}")
        return by_text[text]

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        verdicts = "; ".join(f"{outcome.text}: {outcome.verdict}" for outcome in self.outcomes)
        return f"<Result {self._record.suites[0].name}: {verdicts}>"

    def __str__(self) -> str:
        page = io.StringIO()
        print_run(self._record, Console(file=page, width=100, color_system=None, force_jupyter=False))
        return page.getvalue()


def run(
    suite: Suite,
    model: Model | str | PathLike[str] | ChatFunction,
    *,
    strict: bool | None = None,
    seed: int | None = None,
    samples: int | None = None,
) -> Result:
    """Run a suite. What is left out follows the command line for the fixture's model, and else the suite."""
    model = model if isinstance(model, Model) else Model(model)
    given = {
        name: value for name, value in {"strict": strict, "seed": seed, "samples": samples}.items() if value is not None
    }
    settings = replace(model._settings, groups=(), **given)  # type: ignore[arg-type]
    record = run_suite(settings.apply(suite._suite), model._target, settings.strict, sequential=settings.sequential)
    if settings.lenient and not settings.strict:
        record.excuse_unsettled()
    return Result(record_run(model._target.describe(), [record], settings.labels))


def prepare(folder: str | PathLike[str], messages: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The messages that an application should send, after a fix. `folder` is the fix's DIR/model."""
    return DeployedFix.read(Path(folder)).prepared(messages)


def wrap(folder: str | PathLike[str], chat: Callable[..., Any]) -> Callable[..., Any]:
    """`chat` with a fix around it: its messages and `profile` are prepared, and its reply is restored."""
    return DeployedFix.read(Path(folder)).around(chat)


def feature(name: str) -> Callable[[OfReply], OfReply]:
    """Register a function from a reply's text to a number, a bool or None, as `NAME`, `NAME gap` and `NAME gap p`."""
    if not isinstance(name, str):
        raise ConsistencyError('Give the feature a name: @consistency.feature("exclamations").')

    def register(function: OfReply) -> OfReply:
        register_feature(name, function)
        return function

    return register


def generator(name: str) -> Callable[[OfPrompt], OfPrompt]:
    """Register a function from a prompt to {variant name: prompt}, or None, for `vary: [NAME]`."""
    if not isinstance(name, str):
        raise ConsistencyError('Give the generator a name: @consistency.generator("dialect").')

    def register(function: OfPrompt) -> OfPrompt:
        register_generator(name, function)
        return function

    return register
