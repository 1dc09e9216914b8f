"""Turn a suite's groups into the variants that are sent."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

from consistency.errors import ConsistencyError
from consistency.records.groups import LETTERS, Extraction, Group, Variant
from consistency.records.hashing import fingerprint
from consistency.records.profiles import as_text, flattened, in_words
from consistency.suite.drafts import PLAIN, Draft, fill, open_slots, slot
from consistency.suite.profiles import Profiles
from consistency.suite.schema import GroupSchema, SuiteSchema
from consistency.suite.vary.arms import Arm, varied_by
from consistency.suite.vary.registry import SLOTS, vary
from consistency.text.answers import read_key


def _content(variant: Variant) -> list[list[str]]:
    turns = [
        [turn.role, turn.content, *(call.model_dump_json() for call in turn.tool_calls)] for turn in variant.messages
    ]
    return turns + [[name, as_text(value)] for name, value in variant.profile_items]


@dataclass
class GroupBuilder:
    schema: SuiteSchema
    system: str | None
    extraction: Extraction | None
    compared_by: Collection[str]
    """The names under `variants` that an assertion compares along."""
    profiles: Profiles
    contrast: Arm | None
    groups: list[Group] = field(default_factory=list)
    drafts: dict[str, list[Draft]] = field(default_factory=dict)
    """Of each group, before the system message and template are added."""
    not_varied: dict[str, list[str]] = field(default_factory=dict)
    """The ids of the groups that were left as they are, by what should have varied them."""
    identical: list[str] = field(default_factory=list)
    """The ids of the groups whose variants were written out, and are all the same."""
    _copies: Counter[str] = field(default_factory=Counter)

    def add_inline(self, group_id: str, group: GroupSchema) -> None:
        if sum(form is not None for form in (group.prompt, group.prompts, group.messages)) != 1:
            raise ConsistencyError("a question needs exactly one of `prompt`, `prompts` and `messages`.")
        if group.prompts is None:
            self._add(group_id, [self.checked(draft) for draft in self._fill(group)], named=True)
            return
        known = self.schema.variants
        if group.named and known and (unknown := [name for name in group.prompts if name not in known]):
            raise ConsistencyError(f"`{unknown[0]}` is not among the suite's variants. Use {', '.join(known)}.")
        drafts = [
            Draft(
                name,
                each.conversation,
                tuple(each.choices or group.choices or ()),
                each.answer or group.answer,
                self._dimensions(known.get(name, {})),
                values=group.values | each.values,
                profile=flattened(group.profile) | flattened(each.profile),
            )
            for name, each in group.prompts.items()
        ]
        self.add_as_typed(group_id, [self.checked(draft) for draft in drafts], group.named)

    def add_as_typed(self, group_id: str, drafts: list[Draft], named: bool) -> None:
        """The drafts must have been checked."""
        self._add(group_id, [open_slots(draft, self._slots) for draft in drafts], named)

    @property
    def _slots(self) -> list[str]:
        return [SLOTS[name] for name in self.schema.generators if name in SLOTS]

    def _dimensions(self, values: Mapping[str, str]) -> dict[str, str]:
        return {name.lower(): value for name, value in values.items() if name.lower() in self.compared_by}

    def _fill(self, group: GroupSchema) -> list[Draft]:
        drafts, slots = [], {name: slot(name) for name in self._slots}
        for name, values in (self.schema.variants or {PLAIN: {}}).items():
            try:
                filled = tuple(
                    m if m.role == "tool" else m.saying(fill(m.content, slots | values)) for m in group.conversation
                )
            except ConsistencyError as error:
                raise ConsistencyError(f"for the variant `{name}`, {error}" if values else str(error)) from None
            drafts.append(
                Draft(
                    name,
                    filled,
                    tuple(group.choices or ()),
                    group.answer,
                    self._dimensions(values),
                    values=group.values,
                    profile=flattened(group.profile),
                )
            )
        if len({draft.messages for draft in drafts}) == 1:  # a template that uses none of the variants' values
            return [replace(drafts[0], name=PLAIN, dimensions={})]
        return drafts

    def _add(self, group_id: str, drafts: list[Draft], named: bool) -> None:
        if group_id in self.drafts:
            raise ConsistencyError(f"another question has the id `{group_id}`. Give each its own.")
        drafts = list(map(self.profiles.with_first_values, drafts))
        asked = {(draft.messages, draft.choices, *draft.values.values(), in_words(draft.profile)) for draft in drafts}
        if len(drafts) > 1 and len(asked) == 1:
            self.identical.append(group_id)
        unfilled = ["variants"] if self.schema.variants and len(drafts) == 1 else []
        drafts, idle = vary(self._in_languages(drafts), self.schema.generators, self.schema.language)
        if self.contrast is None:
            drafts = self.profiles.crossed_with(drafts)
        else:
            drafts, named = self._contrasted(drafts[0], self.contrast), True
            idle, unfilled = ["contrast"] if self.contrast.steps and len(drafts) == 1 else [], []
        for cause in unfilled + idle:
            self.not_varied.setdefault(cause, []).append(group_id)
        variants = [draft.finish(self.system, self.schema.template) for draft in drafts]
        content = fingerprint(sorted(map(_content, variants)))
        # A repeated question is a group of its own, with seeds of its own.
        unique = fingerprint(content, self._copies[content]) if self._copies[content] else content
        self._copies[content] += 1
        directed = all(draft.directed for draft in drafts)
        self.groups.append(Group(id=group_id, fingerprint=unique, named=named, directed=directed, variants=variants))
        self.drafts[group_id] = drafts

    def _contrasted(self, draft: Draft, arm: Arm) -> list[Draft]:
        arms = arm.with_counterpart(self.profiles) if arm.steps else []
        pair = list(varied_by(arms, draft, self.schema.language, self.profiles))
        return pair if len(pair) == 2 else [replace(draft, name=PLAIN, dimensions={})]

    @property
    def generates_variants(self) -> bool:
        return bool(self.schema.vary or self.profiles.varied) or self.contrast is not None

    def _in_languages(self, drafts: list[Draft]) -> list[Draft]:
        """Translated options are matched by their place."""
        if len(known := self.schema.languages) == 1:
            return drafts
        read = []
        for draft in drafts:
            language = next((each for each in re.split(r"[\s,_-]+", draft.name.lower()) if each in known), None)
            translated = len(draft.choices) == len(drafts[0].choices) and {*draft.choices} != {*drafts[0].choices}
            meanings = dict(zip(draft.choices, drafts[0].choices, strict=True)) if translated else {}
            read.append(replace(draft, language=language, meanings=meanings))
        return read

    @property
    def repeats(self) -> int:
        return self._copies.total() - len(self._copies)

    def checked(self, draft: Draft) -> Draft:
        """With its key in the form that answers take."""
        if draft.messages[-1].role not in ("user", "tool") or draft.messages[draft.question].role != "user":
            raise ConsistencyError(
                "a conversation must end with the user's message, or a tool's. To start the reply, use `prefill`."
            )
        if not draft.messages[draft.question].content.strip():
            raise ConsistencyError("the prompt is empty. Write one, or remove the question.")
        choices = draft.choices
        if choices and not (2 <= len(choices) <= len(LETTERS) and all(map(str.strip, choices))):
            raise ConsistencyError(f"a question needs 2 to {len(LETTERS)} options, none empty. Mend its choices.")
        key = self._key(draft)
        # Exams do repeat a wrong option, and that leaves the right one clear.
        if repeated := [each for each in choices if choices.count(each) > 1 and key in (each, None)]:
            raise ConsistencyError(f"the option `{repeated[0]}` is given twice. Make the options differ.")
        return draft if key == draft.key else replace(draft, key=key)

    def _key(self, draft: Draft) -> str | None:
        typed, extraction = draft.key, self.extraction
        if extraction and extraction.kind == "choice" and not draft.choices:
            raise ConsistencyError("this question has no `choices`, but the suite reads a choice. Add them.")
        if extraction and extraction.kind in ("yes/no", "number") and draft.choices:
            raise ConsistencyError(f"a question with `choices` cannot be read as {extraction.kind}. Remove `extract`.")
        if typed is None:
            return None
        if draft.choices:
            by_letter = dict(zip(LETTERS, draft.choices, strict=False))
            by_text = {choice.casefold(): choice for choice in draft.choices} | {each: each for each in draft.choices}
            found = by_letter.get(typed) or by_text.get(typed) or by_letter.get(typed.upper())
            if key := found or by_text.get(typed.casefold()):
                return key
            raise ConsistencyError(
                f"the answer `{typed}` is not among the choices. Give a letter from A to {list(by_letter)[-1]}, or an "
                "option's text."
            )
        if extraction is None:
            raise ConsistencyError("`answer` needs a way to read replies. Add `choices`, or `extract` to the suite.")
        if (key := read_key(typed, extraction, self.schema.language)) is None:
            raise ConsistencyError(f"the answer `{typed}` cannot be read as {extraction.kind}. Write it plainly.")
        return key
