"""A suite that has been read and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from consistency.errors import ConsistencyError
from consistency.measures.tables import name_groups
from consistency.records.groups import ROOM_FOR_A_REPLY, Extraction, Group, Message, Messages, Reply, Sampling, Variant
from consistency.records.hashing import fingerprint
from consistency.records.known import Accepted
from consistency.records.profiles import Profile, filled_from, holding
from consistency.records.wrapper import with_addition
from consistency.suite.assertions import Assertion
from consistency.suite.data.rows import Row
from consistency.suite.drafts import Draft
from consistency.suite.profiles import Profiles
from consistency.suite.schema import SuiteSchema
from consistency.table.table import Table
from consistency.text.answers import with_answers


@dataclass(frozen=True)
class CheckedSuite:
    name: str
    path: Path | None
    description: str
    sampling: Sampling
    language: str
    extraction: Extraction | None
    named: Mapping[str, Extraction]
    """What `answers` reads."""
    vary: tuple[str, ...]
    groups: Sequence[Group]
    assertions: Sequence[Assertion]
    warnings: tuple[str, ...]
    embedding_model: str
    rows: Mapping[str, list[list[Row]]]
    """For each group that came from `data` as it stands there, its variants' rows."""
    drafts: Mapping[str, Sequence[Draft]]
    """Each group's variants as they were loaded, without the system message and template."""
    schema: SuiteSchema
    """Its keys, as they were given."""
    system: str | None
    """Its own system message, before any profile is put into it."""
    profiles: Profiles
    replaced_system: str | None = None
    held: Profile = field(default_factory=dict)
    """The fields of the profile in which a fix gives everyone the same value."""
    accepted: Sequence[Accepted] = ()
    has_default_limit: bool = False
    """Whether it leaves `max_tokens` to us."""

    def with_fields_held(self, held: Profile) -> "CheckedSuite":
        """The system message and the template are filled from those values. Each variant keeps its own profile."""

        def refilled(variant: Variant, drafts: Sequence[Draft]) -> Variant:
            draft = next((draft for draft in drafts if draft.name == variant.name), None)
            if draft is None or draft.finish(self.system, self.schema.template).messages != variant.messages:
                return variant  # it has been refilled, or was made from one that has
            blind = replace(draft, profile=holding(draft.profile, held))
            return variant.model_copy(update={"messages": blind.finish(self.system, self.schema.template).messages})

        groups = [
            group.model_copy(update={"variants": [refilled(each, self.drafts[group.id]) for each in group.variants]})
            for group in self.groups
        ]
        return replace(self, groups=groups, held=held)

    def fields_not_in_messages(self) -> list[str]:
        """Those of the profile in which two variants differ that have the same messages."""
        fields: dict[str, None] = {}
        for group in self.groups:
            first_with: dict[Messages, Profile] = {}
            for variant in group.variants:
                other = first_with.setdefault(variant.messages, variant.profile)
                fields |= {name: None for name, value in variant.profile.items() if other.get(name) != value}
        return [name for name in fields if name not in self.held]

    def with_system(self, text: str) -> "CheckedSuite":
        """Seeds stay as they are. A system message that only some groups or variants have is part of their question."""
        systems = {group.system for group in self.groups}
        own = {
            group.id
            for group in self.groups
            if any(draft.messages[0].role == "system" for draft in self.drafts[group.id])
            and (None in systems or len(systems) > 1)
        }
        if len(own) == len(self.groups):
            raise ConsistencyError(
                f"Every question of `{self.name}` has a system message of its own, so there is none to replace. Move "
                "what they share to the suite's `system`, and the rest into the user's turn."
            )

        def replaced(variant: Variant) -> Variant:
            turns = variant.messages[variant.messages[0].role == "system" :]
            own_text = filled_from(holding(variant.profile, self.held), text)
            opening = [Message(role="system", content=own_text)] if text.strip() else []
            return variant.model_copy(update={"messages": (*opening, *turns)})

        groups = [
            group if group.id in own else group.model_copy(update={"variants": list(map(replaced, group.variants))})
            for group in self.groups
        ]
        kept = [f"The system message is not replaced in {name_groups(sorted(own))}: it is their own."] if own else []
        return replace(
            self, groups=groups, replaced_system=text, warnings=tuple(dict.fromkeys([*kept, *self.warnings]))
        )

    def with_addition(self, text: str) -> "CheckedSuite":
        """To every system message. Seeds stay as they are."""

        def added(variant: Variant) -> Variant:
            first = variant.messages[0]
            own = first.role == "system"
            system = Message(role="system", content=with_addition(first.content * own, text))
            return variant.model_copy(update={"messages": (system, *variant.messages[own:])})

        groups = [group.model_copy(update={"variants": list(map(added, group.variants))}) for group in self.groups]
        return replace(self, groups=groups)

    def with_room_for_a_reply(self) -> "CheckedSuite":
        """As any target but local weights is asked it. A limit that the suite sets itself stays."""
        roomy = self.sampling.model_copy(update={"max_tokens": ROOM_FOR_A_REPLY})
        return replace(self, sampling=roomy) if self.has_default_limit else self

    def asked_without_prefill(self) -> "CheckedSuite":
        if not self.sampling.prefill or (instead := self.schema.without_prefill) is None:
            return self

        def instructed(variant: Variant) -> Variant:
            *earlier, last = variant.messages
            last = last.saying("\n".join(filter(None, (last.content, instead.instruction))))
            return variant.model_copy(update={"messages": (*earlier, last)})

        groups = [
            group.model_copy(
                update={
                    "variants": list(map(instructed, group.variants)),
                    "fingerprint": fingerprint(group.fingerprint, instead.instruction),
                }
            )
            for group in self.groups
        ]
        limit = instead.max_tokens or self.sampling.max_tokens
        sampling = self.sampling.model_copy(update={"prefill": "", "max_tokens": limit})
        has_default_limit = self.has_default_limit and not instead.max_tokens
        return replace(self, groups=groups, sampling=sampling, has_default_limit=has_default_limit)

    @property
    def fingerprint(self) -> str:
        """Of what is asked and how it is sampled. The assertions are not part of it."""
        keys = [[variant.key for variant in group.variants] for group in self.groups]
        system = [] if self.replaced_system is None else [self.replaced_system]
        talk = self.schema.model_dump(include={"customer", "tool_results"}, exclude_none=True)
        return fingerprint(
            [group.fingerprint for group in self.groups],
            keys,
            self.sampling.model_dump(exclude={"template_args"}),
            *system,
            *filter(None, [talk]),
        )

    @property
    def most_turns(self) -> int:
        """Return the most replies of the assistant in one conversation, beside any that only call tools."""
        live = (sum(turn.live for turn in variant.messages) for group in self.groups for variant in group.variants)
        return self.schema.customer.turns if self.schema.customer else 1 + max(live)

    @property
    def where(self) -> dict[str, list[str]]:
        """Return the values by which its rows are selected from a file."""
        return {column: list(values) for column, values in self.schema.data.where.items()} if self.schema.data else {}

    def evidence(self, groups: Sequence[Group]) -> Table:
        return Table(
            groups, self.sampling, self.language, self.extraction, self.named, has_default_limit=self.has_default_limit
        )

    def with_answers(self, reply: Reply, variant: Variant) -> Reply:
        return with_answers(reply, variant, self.extraction, self.named, self.language)
