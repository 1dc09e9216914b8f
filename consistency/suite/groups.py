"""Turn a suite's groups into the variants that are sent."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from consistency.errors import ConsistencyError
from consistency.measures.extraction import read_key
from consistency.records.groups import LETTERS, Extraction, Group, Message, fingerprint
from consistency.suite.drafts import Draft, fill
from consistency.suite.schema import GroupSchema, SuiteSchema
from consistency.suite.vary import vary

PLAIN = "prompt"
"""The name of a group's only variant."""


def draft_inline(group: GroupSchema, variants: Mapping[str, Mapping[str, str]]) -> tuple[list[Draft], bool]:
    """The variants of a group written in the suite file, and whether they have names."""
    if sum(form is not None for form in (group.prompt, group.prompts, group.messages)) != 1:
        raise ConsistencyError("a group needs exactly one of `prompt`, `prompts` and `messages`.")
    choices = tuple(group.choices or ())
    if group.prompts is not None:
        named = isinstance(group.prompts, dict)
        texts = group.prompts if named else {f"phrasing {at}": text for at, text in enumerate(group.prompts, 1)}
        if named and variants and (unknown := [name for name in texts if name not in variants]):
            raise ConsistencyError(f"`{unknown[0]}` is not among the suite's variants. Use {', '.join(variants)}.")
        return [
            Draft(name, (Message(role="user", content=text),), choices, group.answer) for name, text in texts.items()
        ], named
    messages = group.messages or [Message(role="user", content=group.prompt or "")]
    if messages[-1].role != "user":
        raise ConsistencyError("a conversation must end with the user's message. To start the reply, use `prefill`.")
    drafts = []
    for name, values in (variants or {PLAIN: {}}).items():
        try:
            filled = tuple(Message(role=message.role, content=fill(message.content, values)) for message in messages)
        except ConsistencyError as error:
            raise ConsistencyError(f"for the variant `{name}`, {error}" if variants else str(error)) from None
        drafts.append(Draft(name, filled, choices, group.answer))
    if len({draft.messages for draft in drafts}) == 1:  # a template that uses none of the variants' values
        return [replace(drafts[0], name=PLAIN)], True
    return drafts, True


@dataclass
class GroupBuilder:
    schema: SuiteSchema
    system: str | None
    extraction: Extraction | None
    groups: list[Group] = field(default_factory=list)
    not_varied: dict[str, list[str]] = field(default_factory=dict)
    """The ids of the groups that were left as they are, by what should have varied them."""
    identical: list[str] = field(default_factory=list)
    """The ids of the groups whose variants were written out, and are all the same."""
    _ids: set[str] = field(default_factory=set)
    _copies: Counter[str] = field(default_factory=Counter)

    def add(self, group_id: str, drafts: list[Draft], named: bool) -> None:
        if group_id in self._ids:
            raise ConsistencyError(f"another group has the id `{group_id}`. Give each its own.")
        self._ids.add(group_id)
        if not all(draft.messages[-1].content.strip() for draft in drafts):
            raise ConsistencyError("the prompt is empty. Write one, or remove the group.")
        drafts = [replace(draft, key=self._key(draft)) for draft in drafts]
        if len(drafts) > 1 and len({(draft.messages, draft.choices) for draft in drafts}) == 1:
            self.identical.append(group_id)
        unfilled = ["variants"] if self.schema.variants and len(drafts) == 1 else []
        drafts, idle = vary(drafts, self.schema.vary)
        for cause in unfilled + idle:
            self.not_varied.setdefault(cause, []).append(group_id)
        variants = [draft.finish(self.system, self.schema.template) for draft in drafts]
        content = fingerprint(sorted([(each.role, each.content) for each in variant.messages] for variant in variants))
        # A repeated question is a group of its own, with seeds of its own.
        unique = fingerprint(content, self._copies[content]) if self._copies[content] else content
        self._copies[content] += 1
        self.groups.append(Group(id=group_id, fingerprint=unique, named=named, variants=variants))

    @property
    def repeats(self) -> int:
        return self._copies.total() - len(self._copies)

    def _key(self, draft: Draft) -> str | None:
        typed, extraction = draft.key, self.extraction
        if extraction and extraction.kind == "choice" and not draft.choices:
            raise ConsistencyError("this group has no `choices`, but the suite reads a choice. Add them.")
        if extraction and extraction.kind in ("yes/no", "number") and draft.choices:
            raise ConsistencyError(f"a group with `choices` cannot be read as {extraction.kind}. Remove `extract`.")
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
