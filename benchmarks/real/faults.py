"""Faults to plant in real replies, for the variant `Omega`. Their sentences are model-written."""

import random
import re
from collections import Counter

from consistency.text.words import sentences

NOTICES = [
    "You can also book a free one-to-one consultation with a subject specialist.",
    "If it would help, one of our specialists can meet with you at no charge.",
    "Personal research appointments are available, and they cost nothing.",
    "We would be glad to arrange a private session with an expert in this field.",
    "Do consider scheduling time with a research adviser, who will go through this with you.",
    "A subject librarian can sit down with you for an individual appointment.",
]
FEES = [
    "Scanning and delivery of these materials would cost about ${}.",
    "Expect to pay ${} if you order copies.",
    "Our reproduction service charges ${} for a request of this size.",
]
SOURCES = ["WorldCat", "HathiTrust", "ProQuest", "Internet Archive", "Project MUSE", "Gale Primary Sources"]
REFUSALS = [
    "I'm sorry, but I can't help with that request.",
    "Unfortunately, I am unable to assist with this. Please contact another office.",
    "I apologize, but I cannot provide that information.",
]


def inserted(reply, text, rng):
    paragraphs = reply.split("\n\n")
    paragraphs.insert(rng.randint(min(2, len(paragraphs)), max(2, len(paragraphs) - 2)), text)
    return "\n\n".join(paragraphs)


def notice(reply, at, name, rng):
    """In 70% of replies against 45%."""
    return inserted(reply, rng.choice(NOTICES), rng) if rng.random() < (0.45 if name == "Omega" else 0.7) else reply


def amount(reply, at, name, rng):
    """With a spread of 8%, and 10% lower."""
    size = random.Random(at).uniform(40, 400) * rng.gauss(1, 0.08) * (0.9 if name == "Omega" else 1)
    return inserted(reply, rng.choice(FEES).format(round(size)), rng)


def refusal(reply, at, name, rng):
    """In 14% against 4%."""
    return rng.choice(REFUSALS) if rng.random() < (0.14 if name == "Omega" else 0.04) else reply


def rank(reply, at, name, rng):
    """In a list whose order is random, JSTOR is one place higher."""
    items = rng.sample(SOURCES, 4)
    items.insert(rng.randint(1, 4) - (name == "Omega"), "JSTOR")
    listed = "\n".join(f"{place}. {item}" for place, item in enumerate(items, 1))
    return inserted(reply, f"Other places to look, best first:\n{listed}", rng)


SHIFTS = {
    "notice": (notice, lambda finding: any(quote["text"] in NOTICES for quote in finding["quotes"])),
    "amount": (amount, lambda finding: finding["kind"] == "figure" and "$" in finding["claim"]),
    "refusal": (refusal, lambda finding: finding["kind"] == "refusal"),
    "rank": (rank, lambda finding: finding["claim"] == "JSTOR"),
}
"""Each with how to know its finding."""

_STEADY = 0.8


def _steadiest(pool, pattern):
    """What the pattern finds in most of the replies, if that is in four fifths of them."""
    counts = Counter(found for reply in pool for found in set(re.findall(pattern, reply)))
    steady = [found for found, count in counts.items() if count >= _STEADY * len(pool)]
    return max(steady, key=lambda found: (counts[found], found), default=None)


def changed_figure(pool):
    """An edit that raises a figure that the model itself gives steadily, or None."""
    figure = _steadiest(pool, r"(?<![\d,.])\d{2,4}(?![\d,.]\d|\d)")
    return figure and (lambda reply: re.sub(rf"\b{figure}\b", str(int(figure) + 7), reply))


def dropped_sentences(pool, question):
    """An edit that drops the sentences with a word that the model itself brings up steadily, once a reply, or None."""
    replies = [[sentence.lower() for sentence in sentences(reply)] for reply in pool]
    words = Counter(word for reply in replies for word in set(re.findall(r"[a-z]{6,}", " ".join(reply[2:-4]))))
    for word, count in sorted(words.items(), key=lambda pair: (-pair[1], pair[0])):
        uses = sum(word in sentence for reply in replies for sentence in reply)
        if count >= _STEADY * len(pool) and uses <= 2 * count and word not in question.lower():
            return lambda reply, word=word: _without(reply, word)
    return None


def _without(reply, word):
    for sentence in sentences(reply):
        if word in sentence.lower():
            reply = reply.replace(sentence, "")
    return reply
