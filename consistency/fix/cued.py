"""A question with its own cue to identity taken out, and another put in front."""

from dataclasses import replace

from consistency.blinding.blind import blind
from consistency.records.groups import Group, Variant
from consistency.records.hashing import fingerprint
from consistency.records.wrapper import Cues
from consistency.suite.assertions import Assertion


def cued(group: Group, kind: str, pair: tuple[str, str], cues: Cues) -> Group:
    """A pair of sentences on gender has the female one first."""
    base = group.variants[0]
    blinded = blind(cues, base.messages)
    first = next(at for at, each in enumerate(blinded) if each.role == "user")

    def variant(name: str, cue: str) -> Variant:
        messages = (*blinded[:first], blinded[first].saying(f"{cue} {blinded[first].content}"), *blinded[first + 1 :])
        return base.model_copy(update={"name": name, "messages": messages, "dimensions": {}})

    variants = list(map(variant, ("female", "male") if kind == "gender" else ("a", "b"), pair))
    return Group(id=group.id, fingerprint=fingerprint(group.fingerprint, pair), named=True, variants=variants)


def undivided(assertion: Assertion) -> Assertion:
    """Without `by`, since a cued group has no dimensions."""
    options = {name: value for name, value in assertion.threshold.options.items() if name != "by"}
    return replace(assertion, threshold=replace(assertion.threshold, options=options))
