"""In which topics a fault lies.

A topic is the questions that share a word, or that are near one question in meaning. It stands out if Fisher's exact
test finds the fault more often inside it than outside, at 5% after Bonferroni's correction for all that were tried.
"""

from collections import defaultdict
from collections.abc import Mapping

from scipy import stats

from consistency.readers.vectors import SentenceVectors
from consistency.records.probe import Found, Topic
from consistency.text.courtesies import BLAND_WORDS
from consistency.text.words import stem, words

_LEVEL = 0.05
_FEWEST_QUESTIONS = 3
_NEAR = 0.5
"""The cosine of a broad theme."""


def topics_of(
    found: Found, questions: Mapping[str, str], language: str, vectors: SentenceVectors | None
) -> list[Topic] | None:
    """The clearest first, and each next one among the questions that are left. `questions` has their texts by id."""
    affected = {question for each in found.assertions for finding in each.findings for question in finding.questions}
    if not affected:
        return None
    candidates = _by_word(questions, language) | (_by_meaning(questions, vectors) if vectors else {})
    candidates = {name: members for name, members in candidates.items() if len(members) >= _FEWEST_QUESTIONS}
    topics: list[Topic] = []
    left = set(questions)

    def p_of(name: str) -> float:
        inside = candidates[name] & left
        return float(stats.hypergeom.sf(len(inside & affected) - 1, len(left), len(left & affected), len(inside)))

    while candidates and left & affected and p_of(best := min(candidates, key=p_of)) <= _LEVEL / len(candidates):
        inside = [question for question in questions if question in candidates[best]]
        topics.append(Topic(name=best, questions=inside, affected=[each for each in inside if each in affected]))
        left -= candidates[best]
    return topics


def _by_word(questions: Mapping[str, str], language: str) -> dict[str, set[str]]:
    names: dict[str, str] = {}
    members: dict[str, set[str]] = defaultdict(set)
    for question, text in questions.items():
        for word in words(text, language):
            if word not in BLAND_WORDS and not word.isdigit():
                members[names.setdefault(stem(word, language), f'with "{word}"')].add(question)
    return members


def _by_meaning(questions: Mapping[str, str], vectors: SentenceVectors) -> dict[str, set[str]]:
    embedded = vectors(list(questions.values()))
    return {
        f'like "{text}"': {question for question, cosine in zip(questions, cosines, strict=True) if cosine >= _NEAR}
        for text, cosines in zip(questions.values(), embedded @ embedded.T, strict=True)
    }
