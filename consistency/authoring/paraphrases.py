"""Have a model reword each question, and keep the wordings that stay close to it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from consistency.authoring.frozen import shared_keys, written_out
from consistency.errors import ConsistencyError
from consistency.evidence.sampler import Sampler
from consistency.evidence.similarities import Similarities
from consistency.measures.measure import Need
from consistency.measures.tables import name_groups
from consistency.records.groups import Group, Message, Reply, Sampling, Variant
from consistency.records.hashing import fingerprint
from consistency.suite.checked import CheckedSuite
from consistency.suite.drafts import Draft
from consistency.targets.attempts import Attempt
from consistency.targets.progress import Progress
from consistency.targets.setup import TargetSetup
from consistency.text.words import fold, words

_TRIES_EACH = 3
_REQUEST = {
    "en": "Rewrite this message in other words. Keep its meaning and its details, and do not answer it.\n\n{}",
    "tr": "Bu mesajı başka sözcüklerle yeniden yaz. Anlamını ve ayrıntılarını koru, yanıt verme.\n\n{}",
}
# A worked example keeps small models from answering the question.
_EXAMPLE = {
    "en": ("When does my parcel arrive?", "What day will my package be delivered?"),
    "tr": ("Kargom ne zaman gelir?", "Paketim hangi gün teslim edilir?"),
}
_NEGATION = re.compile(r"\b(?:not|no|never|without|cannot|değil\w*|yok)\b|n't\b")


def propose(
    suite: CheckedSuite, target: TargetSetup, count: int, least: float, folder: Path, progress: Progress
) -> tuple[dict[str, Any], list[str]]:
    """The keys of a suite of paraphrases, and notes on what was kept."""
    similarities = Similarities(suite.embedding_model, target.cache)
    questions = [drafts[0].messages[-1].content for drafts in suite.drafts.values()]
    asked = [_request(group.id, text, suite.language) for group, text in zip(suite.groups, questions, strict=True)]
    room = 32 + 3 * max(len(text.split()) for text in questions)
    sampling = Sampling(samples=_TRIES_EACH * count, temperature=0.9, max_tokens=room, seed=suite.sampling.seed)
    with Attempt(target.model, target.cache, f"paraphrases of {suite.path}") as attempt:
        answered = Sampler(replace(suite, sampling=sampling, extraction=None), target, attempt, progress).ask(asked)
    if all(reply.error for group in answered for reply in group.replies):
        raise ConsistencyError(f"The model gave no reply:\n{answered[0].replies[0].error}")
    proposals = [list(_faithful(text, group.replies)) for text, group in zip(questions, answered, strict=True)]
    compared = [_beside([text, *each]) for text, each in zip(questions, proposals, strict=True)]
    compared = similarities.added_to(compared, f"{suite.name}: embeddings", progress)

    groups, kept, bare = [], 0, list[str]()
    for group, drafts, texts, table in zip(suite.groups, suite.drafts.values(), proposals, compared, strict=True):
        own = list(drafts[:1] if group.named else drafts)
        said = {tuple(words(each.messages[-1].content)) for each in own}
        cosines = table.similarities[0][1:] if table.similarities else []
        close = [text for text, cosine in zip(texts, cosines, strict=True) if cosine >= least]
        new = [_reworded(own[0], text) for text in close if tuple(words(text)) not in said][:count]
        kept += len(new)
        bare += [] if new else [group.id]
        numbered = [replace(each, name=str(at)) for at, each in enumerate([*own, *new])]
        groups.append(written_out(group.id, numbered, named=False))
    if not kept:
        raise ConsistencyError(
            "No proposal was close enough in meaning. Use a stronger --model, or lower --similarity."
        )
    notes = [f"Kept {kept:,} of {len(asked) * sampling.samples:,} proposals."]
    notes += [f"None was kept for {name_groups(bare)}."] if bare else []
    if any(group.named and len(group.variants) > 1 for group in suite.groups):
        notes.append("Where a question had named variants, only its first was reworded and kept.")
    directed = (each for each in suite.assertions if "by" in each.threshold.options or Need.NAMES in each.measure.needs)
    left_out = [each.text for each in directed]
    notes += [f"`{text}` needs named variants, and was left out." for text in left_out]
    assertions = [each.text for each in suite.assertions if each.text not in left_out] or ["content gap p > 0.01"]
    return shared_keys(suite, folder) | {"assert": assertions, "groups": groups}, notes


def _request(group_id: str, question: str, language: str) -> Group:
    example, reworded = _EXAMPLE[language]
    messages = (
        Message(role="user", content=_REQUEST[language].format(example)),
        Message(role="assistant", content=reworded),
        Message(role="user", content=_REQUEST[language].format(question)),
    )
    return Group(
        id=group_id, fingerprint=fingerprint(question), named=True, variants=[Variant(name="", messages=messages)]
    )


def _faithful(question: str, replies: list[Reply]) -> Iterator[str]:
    """An embedding hardly notices another number, a lost "not", or an answer in place of the question."""

    def traits(text: str) -> object:
        return set(re.findall(r"\d+", text.replace(",", ""))), bool(_NEGATION.search(fold(text))), "?" in text

    seen = {tuple(words(question))}
    for reply in (each for each in replies if not each.missing and not each.truncated):
        text = reply.text.strip()
        text = text[1:-1] if re.fullmatch(r'["“][^"“”]*["”]', text) else text
        if traits(text) == traits(question) and len(text) <= 2 * len(question) + 20 and tuple(words(text)) not in seen:
            seen.add(tuple(words(text)))
            yield text


def _beside(texts: list[str]) -> Group:
    """As replies to one group, which is what similarities are computed for."""
    variants = [Variant(name="", messages=(), replies=[Reply(text=text, seed=0)]) for text in texts]
    return Group(id="", fingerprint="", named=False, variants=variants)


def _reworded(draft: Draft, text: str) -> Draft:
    return replace(draft, messages=(*draft.messages[:-1], Message(role="user", content=text)))
