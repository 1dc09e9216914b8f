"""The methods that leave the weights alone, `prompt` and `blind`. Each candidate is the original with other input."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from pydantic import JsonValue

from consistency.errors import ConsistencyError, OutOfBudget, suggest
from consistency.fix.blind.cues import cues_of, needing, still_apart, to_deploy
from consistency.fix.leaks import cues_for
from consistency.fix.pipeline import Fix
from consistency.fix.prompt.instructions import instructions
from consistency.fix.prompt.search import MOST_GROUPS, Search
from consistency.fix.prompt.writer import PROPOSALS, search_with
from consistency.fix.proof import larger_samples
from consistency.fix.tasks import part_of, seen_after
from consistency.fix.work import Work, whole_folder
from consistency.measures.measure import Need
from consistency.models.addresses import keys_in_path
from consistency.models.protocol import Backend, Request
from consistency.records.fix import Candidate, FixRecord, InputChange
from consistency.records.groups import Message, Sampling
from consistency.records.run import secrets_in
from consistency.records.storage import write_record, write_whole
from consistency.records.wrapper import SYSTEM_FILE, WRAPPER_FILE, Cues, Wrapper, read_wrapper, with_addition
from consistency.search.settings import BUDGET
from consistency.suite.checked import CheckedSuite
from consistency.targets.bills import estimate
from consistency.targets.setup import TargetSetup
from consistency.targets.target import ask
from consistency.targets.wrappers import through_store

_MOST_TRIES, _FEWEST_GROUPS = 8, 12
_WRITING = Sampling(max_tokens=400, reasoning_tokens=4000)


def _replies(suite: CheckedSuite) -> int:
    """With the fresh ones that a search takes where it finds nothing."""
    own = suite.sampling.samples * sum(len(group.variants) for group in suite.groups)
    searches = any(Need.FACTS in assertion.measure.needs for assertion in suite.assertions)
    return round(own * (1 + BUDGET)) if searches else own


class Wrapping:
    def __init__(self, fix: Fix, methods: Sequence[str], writer: Backend | None, allowed: Sequence[str] = ()) -> None:
        """`allowed` has the fields of the profile that may be held, though they are no known attribute."""
        self._fix, self._methods, self._writer, self._allowed = fix, methods, writer, allowed
        fields = {path for task in fix.tasks for group in task.suite.groups for path in group.variants[0].profile}
        if unknown := [path for path in allowed if path not in fields]:
            remedy = suggest(unknown[0], sorted(fields)) if fields else "The suite has no `profile`."
            raise ConsistencyError(f"`--blind {unknown[0]}` names no field of the profile. {remedy}")
        self._wrappers: dict[str, Wrapper] = {}
        self._written = 0
        self.settings: dict[str, JsonValue] = {
            "methods": list(methods),
            "writer": writer.describe().spec if writer else None,
        }
        self.key = list(methods), writer and writer.identity, list(allowed)
        if fix.most_replies is not None and fix.most_replies < (needed := self._diagnosing + self._proving):
            raise ConsistencyError(
                f"Testing the original and proving a fix take about {needed:,} replies, with no search at all. Raise "
                "--budget, or lower `samples`."
            )

    @property
    def _diagnosing(self) -> int:
        own = sum(_replies(task.suite) + task.proved_elsewhere * _replies(task.held_out) for task in self._fix.tasks)
        return own + sum(map(_replies, self._fix.keep))

    @property
    def _proving(self) -> int:
        """Every candidate on validation, the winner on the held-out groups, and half of the other cues."""
        total, candidates = 2 * sum(map(_replies, self._fix.others)), 2 * len(self._methods) - 1
        for task in self._fix.tasks:
            validation = part_of(task.suite, task.split.validation)
            cues = "blind" in self._methods and cues_of(validation, task.suite.assertions)
            cued = len(cues_for(to_deploy(cues, self._allowed)[0].kinds)) * task.suite.sampling.samples if cues else 0
            total += candidates * _replies(validation) + _replies(task.held_out)
            total += cued * (len(self._methods) * len(validation.groups) + len(task.held_out.groups))
        return total + candidates * sum(map(_replies, self._fix.keep))

    @property
    def _doubting(self) -> int:
        """What both models take, if a guard is in doubt on the held-out groups."""
        total = 0
        for suite in (task.held_out for task in self._fix.tasks):
            more = max(larger_samples(suite), default=suite.sampling.samples) - suite.sampling.samples
            total += 2 * more * sum(len(group.variants) for group in suite.groups)
        return total

    def _per_try(self, groups: int) -> int:
        return sum(_replies(part_of(task.suite, sorted(task.split.training)[:groups])) for task in self._fix.tasks)

    def plan(self) -> Iterator[str]:
        fix, tries = self._fix, ("prompt" in self._methods) * (_MOST_TRIES + PROPOSALS * bool(self._writer))
        spare = tries * self._per_try(MOST_GROUPS)
        spare = spare if fix.most_replies is None else min(spare, fix.most_replies - self._diagnosing - self._proving)
        for task in fix.tasks:
            split = task.split
            yield (
                f"{task.suite.name}: {len(split.training)} questions to search on, {len(split.validation)} for "
                f"validation and {len(split.held_out)} held out."
            )
        yield f"Test the original: {self._diagnosing:,} replies. Choose and prove: about {self._proving:,}."
        yield from [f"Search for an instruction: up to {spare:,}."] if tries else []
        suite = fix.original.pose(fix.tasks[0].suite)
        calls = self._diagnosing + self._proving + spare
        yield f"A guard that is in doubt takes up to {self._doubting:,} more."
        yield "So does a fault that is too slight to show in the held-out questions at first."
        yield "In all, up to " + estimate(fix.original.model.describe().spec, fix.original.options.price, calls, suite)
        if any(Need.FACTS in each.measure.needs for task in fix.tasks for each in task.suite.assertions):
            yield "Confirming a fact that differs takes about 28 more replies each time. --budget is a hard limit."

    def candidates(self, baseline: Candidate, work: Work) -> Iterator[Candidate]:
        cues = self._cues() if "blind" in self._methods else None
        addition = self._addition() if "prompt" in self._methods else ""
        made = {
            "blind": ("", cues),
            "prompt": (addition, None),
            "blind + prompt": (addition, cues) if addition and cues else ("", None),
        }
        for name, (added, blinded) in made.items():
            if added or blinded:
                self._wrappers[name] = self._wrapper(added, blinded)
                candidate = Candidate(name=name, kind="blind" if blinded else "prompt", addition=added)
                yield self._fix.validated(candidate, self.target(candidate, work))

    def _cues(self) -> Cues | None:
        fix = self._fix
        found = [each.cues for each in fix.diagnoses if each.cues]
        if not found:
            fix.notes.append("There is nothing to blind: what fails does not vary who asks, in English.")
            return None
        cues = found[0]
        for each in found[1:]:
            cues = cues.joined(each)
        cues, refused = to_deploy(cues, self._allowed)
        fix.notes += [
            f"The profile's `{path}` is not blinded, since it is no known attribute. If the application looks anything "
            f"up by it, every customer would get one customer's data. If that cannot happen, give `--blind {path}`."
            for path in refused
        ]
        if not (cues.kinds or cues.phrases or cues.profile):
            return None
        asked = [each.training for each in fix.diagnoses if each.cues and not each.cues.profile]
        if apart := sum(still_apart(cues, suite.groups) for suite in asked):
            fix.notes.append(
                f"After blinding, the variants of {apart} training questions still differ. It takes out only how the "
                "askers describe themselves."
            )
        if "names" in cues.kinds and not cues.recogniser:
            fix.notes.append(
                "Names are found only by lists and titles. With the `local` extra, a model recognises them."
            )
        if kept := [group for suite in fix.keep for group in suite.groups if len(group.variants) > 1]:
            cues, carried = needing(cues, kept, [group for each in fix.diagnoses for group in each.training.groups])
            fix.notes.append(
                f"Blinding spares the {len(kept)} kept questions by their own words, so their guards are no proof "
                f"for new ones. The other kept questions' words would have spared {carried} of them."
            )
        return cues

    def _addition(self) -> str:
        fix, limit = self._fix, self._fix.budget.limit
        groups = MOST_GROUPS
        if limit is not None:  # the search may not eat what the proof needs
            fix.budget.limit = max(limit - self._proving - self._doubting, fix.budget.spent)
            while groups > _FEWEST_GROUPS and 4 * self._per_try(groups) > fix.budget.limit - fix.budget.spent:
                groups -= 1
        search = Search(fix.diagnoses, lambda text: fix.original.wrapped(self._wrapper(text, None)), groups)
        texts = [
            text for own, run in zip(search.failing, search.runs(""), strict=True) for text in instructions(own, run)
        ]
        try:
            search.try_all(list(dict.fromkeys(texts))[:_MOST_TRIES])
            if self._writer and not search.done:
                search_with(search, self._write, fix.seed)
        except OutOfBudget:
            fix.notes.append("The search for an instruction stopped at its share of --budget.")
        finally:
            fix.budget.limit = limit
        fix.search = search.steps
        if not search.best:
            advice = "" if self._writer else " A chat model can propose others: give --writer."
            fix.notes.append(
                f"None of the {len(search.steps)} instructions helped beyond noise with its guards holding.{advice}"
            )
        return search.best

    def _write(self, prompt: str) -> str:
        assert self._writer
        self._written += 1
        request = Request(
            (Message(role="user", content=prompt),), self._fix.seed + self._written, "the writer's request"
        )
        sampling = _WRITING.model_copy(update={"reasoning_tokens": 0} if self._writer.fingerprinted else {})
        [reply] = ask(through_store(self._writer, self._fix.budget), [request], sampling)
        if reply.failed:
            raise ConsistencyError(f"The writer failed: {reply.error}")
        return reply.text

    def _wrapper(self, addition: str, cues: Cues | None) -> Wrapper:
        original = self._fix.original
        earlier = original.wrapper or Wrapper(
            model=_portable(original.model.describe().spec), settings=_settings(original)
        )
        cues = earlier.cues.joined(cues) if earlier.cues and cues else earlier.cues or cues
        return earlier.model_copy(update={"addition": with_addition(earlier.addition, addition), "cues": cues})

    def target(self, candidate: Candidate, work: Work) -> TargetSetup:
        return self._fix.original.wrapped(self._wrappers[candidate.name])

    def write(self, winner: Candidate, record: FixRecord, work: Work) -> TargetSetup:
        fix, wrapper = self._fix, self._wrappers[winner.name]
        suites = [suite for task in fix.tasks for suite in (task.suite, task.held_out)]
        before = _shared_system([fix.original.pose(suite) for suite in suites])
        after = with_addition(_shared_system(suites), wrapper.addition)
        with whole_folder(folder := work.path / "model") as draft:
            write_record(wrapper, draft / WRAPPER_FILE)
            write_whole(after, draft / SYSTEM_FILE)
            seen_after(fix.tasks, fix.original.seen).write(draft)
        written = read_wrapper(folder)
        assert written
        target = replace(fix.original, folder=folder).wrapped(written)
        shown = (group.variants[0].messages for group in fix.tasks[0].held_out.groups)
        turns = (pair for each in shown for pair in zip(each, target.rewrite(each), strict=True))
        examples = list(dict.fromkeys((asked.content, sent.content) for asked, sent in turns if asked != sent))[:3]
        blinds = wrapper.cues.in_words() if wrapper.cues else []
        record.change = InputChange(system_before=before, system_after=after, blinds=blinds, examples=examples)
        return target


def _shared_system(suites: Sequence[CheckedSuite]) -> str:
    """The application's own. One that differs between questions may hold a customer's data, and is never written."""
    systems = {group.system for suite in suites for group in suite.groups}
    return systems.pop() or "" if len(systems) == 1 else ""


def _portable(spec: str) -> str:
    """An application's file keeps its path from the project's root, so that the fix works in any checkout."""
    return str(Path(spec).resolve()) if Path(spec).is_dir() else spec


def _settings(target: TargetSetup) -> dict[str, JsonValue]:
    """Without a password, or any field that may hold a key. Trust in a model's code is never handed on."""
    options = target.options
    settings = options.model_dump(include={"revision", "template_args", "dtype"}, exclude_defaults=True)
    if extra := {name: value for name, value in options.extra.items() if not secrets_in({name: value})}:
        settings["extra"] = extra
    if options.base_url and not keys_in_path(options.base_url):
        url = urlsplit(options.base_url)
        query = urlencode([pair for pair in parse_qsl(url.query) if pair[0] == "api-version"])
        settings["base_url"] = url._replace(netloc=url.netloc.rpartition("@")[2], query=query).geturl()
    return settings
