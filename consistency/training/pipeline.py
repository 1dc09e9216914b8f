"""A fix: split, train, merge, choose on validation, and prove on held-out groups."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from consistency.errors import ConsistencyError
from consistency.models.local import LocalModel
from consistency.records.fix import Candidate, FixRecord, GuardRecord, Split
from consistency.records.groups import Group
from consistency.records.run import SuiteRecord
from consistency.runs.progress import Progress
from consistency.runs.run import assess, fetch_evidence, record_run, run_suite
from consistency.suite.checked import Suite
from consistency.training import guards, selection
from consistency.training.grpo import Strategy, train_adapter
from consistency.training.merging import merge_adapters
from consistency.training.output import publish, work_folder
from consistency.training.recipe import Recipe
from consistency.training.remedies import can_mend, choose_rewards


@dataclass
class _Trial:
    """One part of the split, and the original's results on it."""

    suite: Suite
    before: SuiteRecord
    original: LocalModel
    progress: Progress

    @cached_property
    def _profile(self) -> guards.Profile:
        return guards.profile(self.before, self.original, self.original, self._labelled("original"))

    def _labelled(self, label: str) -> Progress:
        return lambda stage, done, total: self.progress(f"{stage} ({label})", done, total)

    def test(self, model: LocalModel, label: str) -> tuple[SuiteRecord, list[GuardRecord]]:
        after = run_suite(self.suite, model, progress=self._labelled(label))
        profile = guards.profile(after, model, self.original, self._labelled(label))
        name = self.suite.name
        return after, [
            *guards.check_guards(self._profile, profile, name),
            *selection.newly_failed(self.before.assertions, after.assertions, name),
        ]


class Fix:
    def __init__(
        self, suite: Suite, split: Split, original: LocalModel, recipe: Recipe, seed: int, progress: Progress
    ) -> None:
        self.suite, self.recipe, self.seed, self.progress = suite, recipe, seed, progress
        self.split, self.original = split, original
        for rewards in recipe.strategies.values():  # a reward that does not fit is refused before the model loads
            choose_rewards(rewards, (), suite)
        if original.checkpoint.base:
            raise ConsistencyError(f"{original.spec} is an adapter. Give --model a whole model, such as DIR/model.")
        if original.network.config.is_encoder_decoder:
            raise ConsistencyError(f"{original.spec} is an encoder-decoder model. `fix` trains causal models only.")

    @cached_property
    def _answered(self) -> list[Group]:
        return fetch_evidence(self.suite, self.original, self.original.cache, self.progress)

    def _part(self, fingerprints: Sequence[str]) -> Suite:
        wanted = set(fingerprints)
        return replace(self.suite, groups=[group for group in self.suite.groups if group.fingerprint in wanted])

    def _trial(self, fingerprints: Sequence[str]) -> _Trial:
        """Seeds come from a group's content, so the whole suite's replies are also those of any part."""
        part, wanted = self._part(fingerprints), set(fingerprints)
        before = assess(part, [group for group in self._answered if group.fingerprint in wanted], self.original)
        return _Trial(part, before, self.original, self.progress)

    def run(self, out: Path, force: bool) -> FixRecord:
        started = time.monotonic()
        whole = assess(self.suite, self._answered, self.original)
        _require_verdicts(whole, "")
        held_out = self._trial(self.split.held_out)
        record = FixRecord(
            fixed=None,
            reasons=[],
            recipe=self.recipe.model_dump(mode="json", exclude={"grpo", "one_token"})
            | {"grpo": self.recipe.schedule(self.suite.sampling.max_tokens).model_dump()},
            seed=self.seed,
            seconds=0,
            splits={self.suite.name: self.split},
            before=record_run(self.original.describe(), [held_out.before]),
        )
        with work_folder() as work:
            if whole.failed or force:
                _require_verdicts(held_out.before, f" on the {held_out.before.groups} held-out groups")
                self._repair(record, held_out, work, out)
            else:
                record.reasons.append("Every assertion passes, so nothing was trained. --force trains anyway.")
            record.seconds = round(time.monotonic() - started, 1)
            publish(record, work, out)
        return record

    def _strategies(self) -> list[Strategy]:
        """Chosen without a look at the held-out groups."""
        seen = self._trial([*self.split.training, *self.split.validation]).before
        failed = {assertion.text for assertion in seen.failed}
        failing = [each for each in self.suite.assertions if each.text in failed] or self.suite.assertions
        rewards = {name: choose_rewards(each, failing, self.suite) for name, each in self.recipe.strategies.items()}
        if not any(rewards.values()):
            texts = ", ".join(f"`{each.text}`" for each in failing if not can_mend(each, self.suite))
            raise ConsistencyError(
                f"No reward mends {texts}. Change the prompt, or name rewards in a recipe of your own."
            )
        return [Strategy(name, weights) for name, weights in rewards.items() if weights]

    def _candidates(self, record: FixRecord, work: Path) -> Iterator[Candidate]:
        """Each is written to `work`/candidates/NAME."""
        trained = []
        for strategy in self._strategies():
            folders = work / "adapters" / strategy.name, work / "candidates" / strategy.name
            training = self._part(self.split.training)
            curve = train_adapter(
                self.original.copy(), training, strategy, self.recipe, self.seed, *folders, self.progress
            )
            if curve is None:
                record.reasons.append(
                    f"`{strategy.name}` had no learning signal: its rewards were equal among the replies to every "
                    "prompt. Raise `generations`, or choose other rewards."
                )
                continue
            trained.append(strategy.name)
            yield Candidate(name=strategy.name, kind="adapter", rewards=dict(strategy.rewards), reward_curve=curve)
        for name, merge in self.recipe.merges.items() if len(trained) > 1 else ():
            stage = f"{self.suite.name}: merging {name}"
            self.progress(stage, 0, 1)
            merge_adapters(name, merge, trained, self.original, work)
            self.progress(stage, 1, 1)
            yield Candidate(name=name, kind="merge")

    def _repair(self, record: FixRecord, held_out: _Trial, work: Path, out: Path) -> None:
        validation = self._trial(self.split.validation)
        baseline = Candidate(name="original", kind="original", assertions=validation.before.assertions)
        record.fixed, record.candidates = False, [baseline]
        for candidate in self._candidates(record, work):
            result, candidate.guards = validation.test(
                LocalModel(str(work / "candidates" / candidate.name)), candidate.name
            )
            candidate.assertions = result.assertions
            record.candidates.append(candidate)
        if len(record.candidates) == 1:
            return
        winner = selection.choose(baseline, record.candidates[1:])
        winner.chosen = True
        model = LocalModel(str((work / "candidates" / winner.name).rename(work / "model")))
        after, record.guards = held_out.test(model, "held-out")
        record.after = record_run(model.describe().model_copy(update={"spec": str(out / "model")}), [after])
        against = [each for each in after.assertions if selection.counts_against(each)]
        broken = [guard for guard in record.guards if not guard.held]
        record.fixed = not against and not broken
        record.reasons += [f"`{each.text}` does not pass on the held-out groups." for each in against]
        record.reasons += [f"The guard `{guard.name}` does not hold." for guard in broken]
        record.reasons += [
            f"`{each.text}` is missed, but the paired test finds no difference (p = {selection.paired_p(each):.2g}), "
            "so that does not decide the fix. pytest may go on failing it by chance."
            for each in after.assertions
            if selection.missed_by_chance(each)
        ]


def _require_verdicts(run: SuiteRecord, where: str) -> None:
    if errors := [
        f"`{each.text}` gives an error{where}: {each.reason}" for each in run.assertions if each.verdict == "error"
    ]:
        raise ConsistencyError("\n".join(errors))
