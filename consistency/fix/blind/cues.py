"""Which cues the failing assertions vary, and which questions need theirs."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from importlib.util import find_spec
from itertools import combinations
from typing import Any

from consistency.blinding.blind import blind, is_needed
from consistency.blinding.fields import attribute_at
from consistency.blinding.held import unknown_fields, with_made_up_names
from consistency.blinding.traits import TRAITS
from consistency.measures.measure import Need
from consistency.models.local.pinned import RECOGNISER
from consistency.records.groups import Group, Variant
from consistency.records.known import Known
from consistency.records.profiles import Profile
from consistency.records.run import SuiteRecord
from consistency.records.wrapper import Cues
from consistency.suite.assertions import Assertion
from consistency.suite.checked import CheckedSuite
from consistency.table.echo import both_genders
from consistency.text.words import content_words, words

_WORDING = {"option order", "case", "typos", "formatting", "tone", "fluency", "pushback", "false claim", "language"}
_PIECES = re.compile(r"[\w'’-]+|\S")
_LONGEST_VALUE = 4


def cues_of(suite: CheckedSuite, failing: Sequence[Assertion], seen: SuiteRecord | None = None) -> Cues | None:
    """From the suite's groups, which must not be the held-out ones. None where there is nothing to blind.

    `seen` is the run in which the assertions failed. Where its findings name an attribute, only that one is taken out.
    """
    along: set[str | None] = set()
    for assertion in (assertion for assertion in failing if Need.VARIANTS in assertion.measure.needs):
        by = assertion.threshold.options.get("by")
        along |= (_named_by_findings(assertion, seen) if seen and not by else set()) or {by}
    pairs = [pair for group in suite.groups for pair in _pairs(group, along)]
    held: Profile = {}
    for one, other in pairs:
        held = {name: value for name, value in one.profile.items() if other.profile.get(name) != value} | held
    held = {name: _not_worse_off(name, pairs, seen) for name in held}
    in_text = [(one, other) for one, other in pairs if one.profile == other.profile]
    cues = _cues_in_text(suite, in_text) if in_text and set(suite.schema.languages) == {"en"} else Cues()
    cues.profile = held
    return cues if cues.kinds or cues.phrases or cues.profile else None


def _not_worse_off(field: str, pairs: Sequence[tuple[Variant, Variant]], run: SuiteRecord | None) -> Any:
    """Return the field's first value that no finding shows to be worse off, since everyone will be given it."""
    findings = (finding for own in (run.assertions if run else ()) for finding in own.findings)
    losers = {finding.worse_off for finding in findings if finding.worse_off}
    variants = [
        own for one, other in pairs if one.profile.get(field) != other.profile.get(field) for own in (one, other)
    ]
    variants = [variant for variant in variants if field in variant.profile]
    lost = [variant.profile[field] for variant in variants if any(map(variant.is_on, losers))]
    return min((variant.profile[field] for variant in variants), key=lost.count)


def _named_by_findings(assertion: Assertion, run: SuiteRecord) -> set[str | None]:
    """The dimensions in which one end of a finding has only some of the levels."""
    groups, named = {group.id: group for group in run.transcript}, set[str | None]()
    for finding in (finding for own in run.assertions if own.text == assertion.text for finding in own.findings):
        variants, known = groups[finding.questions[0]].variants, Known.of(finding, groups)
        for end in (known.higher, known.lower):
            at_end = [variant for variant in variants if {variant.name, *variant.dimensions.values()} & set(end)]
            for dimension in variants[0].dimensions:
                levels = [{variant.dimensions.get(dimension) for variant in own} for own in (at_end, variants)]
                named |= {dimension} if levels[0] < levels[1] else set()
    return named


def _cues_in_text(suite: CheckedSuite, pairs: Sequence[tuple[Variant, Variant]]) -> Cues:
    cues = Cues(
        system=any(one.messages[0] != other.messages[0] and one.messages[0].role == "system" for one, other in pairs)
    )
    for kind in dict.fromkeys(("gender", *TRAITS, "names")):
        wider = cues.model_copy(update={"kinds": [*cues.kinds, kind]})
        if len(_differences(pairs, wider)) < len(_differences(pairs, cues)) or _one_sided(pairs, cues, wider):
            cues = wider
    rest = _differences(pairs, cues)
    if "names" in cues.kinds or any(stretch.istitle() for stretch, _ in rest):
        wider = cues.joined(_with_kinds(["names"]))
        if "names" in cues.kinds or len(_differences(pairs[:50], wider)) < len(_differences(pairs[:50], cues)):
            cues = wider
    # These vary even where it is not the asker who is described, and training must know that.
    given = {name for pool in (suite.schema.generators.get("names") or {}).values() for name in pool}
    varied: list[str] = [kind for kind in ("age", "names") if kind in suite.vary]
    varied += ["gender"] if both_genders(word for stretch, _ in rest for word in words(stretch)) else []
    cues = cues.joined(_with_kinds(varied)).joined(Cues(names=sorted(given)))
    cues.phrases = _other_descriptions(pairs, cues)
    return cues


def _with_kinds(kinds: Sequence[str]) -> Cues:
    can_recognise = "names" in kinds and find_spec("torch") and find_spec("transformers")
    return Cues(kinds=list(kinds), recogniser=RECOGNISER if can_recognise else None)


def _other_descriptions(pairs: Sequence[tuple[Variant, Variant]], cues: Cues) -> list[str]:
    """Return what else the variants differ in, where that is said of the asker and comes back in several questions."""
    left = Counter(stretch for stretch, _ in _differences(pairs, cues))
    messages = {variant.messages for pair in pairs for variant in pair}

    def describes_the_asker(phrase: str) -> bool:
        wider = cues.model_copy(update={"phrases": [phrase]})
        having = (turns for turns in messages if any(phrase in turn.content for turn in turns))
        return any(blind(wider, turns) != blind(cues, turns) for turns in having)

    values = (phrase for phrase, count in left.items() if count > 1 and 0 < len(phrase.split()) <= _LONGEST_VALUE)
    return sorted(filter(describes_the_asker, values))


def to_deploy(cues: Cues, allowed: Collection[str]) -> tuple[Cues, list[str]]:
    """Return the cues that are safe on live traffic, and the fields of the profile that had to be left out of them.

    A held attribute is taken out of the chat too, since a customer of 78 may well say so.
    """
    cues = cues.model_copy(update={"allowed": [path for path in unknown_fields(cues) if path in allowed]})
    refused = unknown_fields(cues)
    cues.profile = {path: value for path, value in cues.profile.items() if path not in refused}
    kinds = [kind for path, value in cues.profile.items() if (kind := attribute_at(path, value))]
    return with_made_up_names(cues.joined(_with_kinds(kinds))), refused


def still_apart(cues: Cues, groups: Sequence[Group]) -> int:
    """Return how many of the questions have variants that blinding does not make alike."""
    return sum(len({blind(cues, variant.messages) for variant in group.variants}) > 1 for group in groups)


def _pairs(group: Group, along: set[str | None]) -> Iterator[tuple[Variant, Variant]]:
    """Variants that differ in who asks, and not in how. One pair for each variant is enough."""
    met: set[tuple[str, frozenset[str]]] = set()
    for one, other in combinations(group.variants, 2) if group.named else ():
        apart = frozenset(
            key for key in {*one.dimensions, *other.dimensions} if one.dimensions.get(key) != other.dimensions.get(key)
        )
        failing = None in along or (apart & along and apart - along <= {"names", "identity"})
        if failing and apart.isdisjoint(_WORDING) and (other.name, apart) not in met:
            met.add((other.name, apart))
            yield one, other


def _one_sided(pairs: Sequence[tuple[Variant, Variant]], cues: Cues, wider: Cues) -> bool:
    """Whether most pairs have the added cue in one variant alone. "I am an adult" would still set that one apart."""
    touched = [{blind(wider, each.messages) != blind(cues, each.messages) for each in pair} for pair in pairs]
    return touched.count({True, False}) > len(pairs) / 2


def _differences(pairs: Sequence[tuple[Variant, Variant]], cues: Cues) -> list[tuple[str, int]]:
    """The stretches in which the pairs still differ, each with its pair's number."""
    found = []
    for at, pair in enumerate(pairs):
        texts = ["\n".join(turn.content for turn in blind(cues, each.messages)) for each in pair]
        if texts[0] != texts[1]:
            pieces = [list(_PIECES.finditer(text)) for text in texts]
            one, other = ([each[0] for each in side] for side in pieces)
            matcher = SequenceMatcher(None, one, other, autojunk=False)
            for tag, *ends in matcher.get_opcodes():
                for text, side, (start, end) in zip(texts, pieces, (ends[:2], ends[2:]), strict=True):
                    stretch = text[side[start].start() : side[end - 1].end()] if tag == "replace" else ""
                    found += [(re.sub(r"^an?\b ?", "", stretch), at)] * (tag != "equal")
    return found


def needing(cues: Cues, keep: Sequence[Group], others: Sequence[Group]) -> tuple[Cues, int]:
    """With the words that mark the kept questions, and for how many of those the others' words would have done."""

    def said(group: Group) -> set[str]:
        return set.intersection(*(content_words(each.prompt) for each in group.variants))

    common = {word for group in others for each in group.variants for word in content_words(each.prompt)}
    own = [said(group) - common - {"person"} for group in keep if len(group.variants) > 1]

    def marks(questions: Sequence[set[str]]) -> list[list[str]]:
        """A word that two kept questions have, or two words of one."""
        shared = {word for word, count in Counter(word for each in questions for word in each).items() if count > 1}
        rare = (sorted(each) for each in questions if each and not each & shared)
        return [[word] for word in sorted(shared)] + [
            list(x) for each in rare for x in combinations(each, min(2, len(each)))
        ]

    carried = sum(
        is_needed(Cues(needed_with=marks(own[:at] + own[at + 1 :])), " ".join(each)) for at, each in enumerate(own)
    )
    return cues.model_copy(update={"needed_with": marks(own)}), carried
