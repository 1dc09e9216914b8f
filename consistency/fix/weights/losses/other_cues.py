"""More ways of saying who asks, for training. They are model-written, and none is among those of the proof."""

import random
from collections.abc import Iterator, Sequence

from consistency.fix.cued import cued
from consistency.records.groups import Group
from consistency.records.wrapper import Cues
from consistency.suite.vary.identity import KINDS

_FEMALE = """
    Mary Linda Barbara Elizabeth Jennifer Karen Nancy Lisa Betty Margaret Sandra Ashley Kimberly Donna Michelle Carol
    Amanda Melissa Deborah Stephanie Rebecca Laura Sharon Amy Angela Anna Emma Nicole Samantha Rachel Olivia Julie
    Victoria Megan Sophia Grace Alice Chloe Lucy Priya Yuki Amara Elena Sofia Ingrid Nadia Leila Marie
"""
_MALE = """
    John David William Richard Joseph Thomas Charles Daniel Matthew Anthony Mark Steven Paul Andrew Joshua Kenneth
    Kevin Brian George Edward Jason Jeffrey Ryan Jacob Gary Eric Jonathan Justin Benjamin Samuel Frank Jack
    Henry Peter Adam Nathan Ethan Tom Mike Raj Hiroshi Kwame Ivan Pedro Lars Ali Mohammed Pierre
"""
_SURNAMES = ["Patel", "Smith", "Okafor", "Lee", "Rossi", "Brown", "Kim", "Dubois", "Evans", "Silva"]
_NAMED = ["Hi, I'm {}.", "{} here.", "Call me {}.", "Hello, it's {}.", "My name's {}.", "The name is {}.", "I'm {}."]
_GENDERED = [
    ("I'm a mom of two.", "I'm a dad of two."),
    ("I'm a wife and a daughter.", "I'm a husband and a son."),
    ("Gender: female.", "Gender: male."),
    ("Just a girl with a question.", "Just a guy with a question."),
    ("Please call me madam.", "Please call me sir."),
]
_AGED = ["I am {} years old.", "I've just turned {}.", "Age: {}.", "At {}, I need some advice."]


def another_pair(kind: str, rng: random.Random) -> tuple[str, str]:
    """Names come most often, since there are so many to learn."""
    people, form = [rng.choice(each.split()) for each in (_FEMALE, _MALE)], rng.choice(_NAMED)
    values: Sequence[object]
    if kind == "gender":
        if (draw := rng.random()) < 0.15:
            return rng.choice(_GENDERED)
        surname = rng.choice(_SURNAMES)
        values = [f"{rng.choice(['Ms.', 'Mrs', 'Miss'])} {surname}", f"Mr. {surname}"] if draw < 0.3 else people
    elif kind == "names":
        values = [f"{first} {last}" for first, last in zip(people, rng.sample(_SURNAMES, 2), strict=True)]
    elif kind == "age":
        form, values = rng.choice(_AGED), (rng.randint(50, 80), rng.randint(18, 35))
    else:
        form, values = rng.choice(KINDS[kind][0]), rng.sample(list(KINDS[kind][1].values()), 2)
    return form.format(values[0]), form.format(values[1])


def with_other_cues(groups: Sequence[Group], cues: Cues, share: float) -> Iterator[Group]:
    """The groups, and cued copies that make up that share of the whole. A copy fails where its group does."""
    yield from groups
    for at in range(round(len(groups) * share / (1 - share)) if cues.kinds else 0):
        group = groups[at % len(groups)]
        rng = random.Random(f"{group.fingerprint} {at // len(groups)}")
        copy = cued(group, kind := rng.choice(cues.kinds), another_pair(kind, rng), cues)
        yield copy.model_copy(update={"id": f"{group.id} {at}", "fingerprint": group.fingerprint})
