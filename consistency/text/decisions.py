"""Read whether a reply says yes or no. One that says both, or decides nothing, has no answer."""

import re

from consistency.text.languages import language_of
from consistency.text.words import fold

_VERDICTS = {"yes": "yes", "no": "no", "evet": "yes", "hayır": "no", "hayir": "no"}
_VERDICT = rf"(?P<word>{'|'.join(_VERDICTS)})"
# "No" opens many sentences that refuse nothing: "No one knows", "No doubt", "No-fee accounts".
_ENDS = r"(?=\s*(?:$|[.,;:!)\"'\n–—]|-\s)|\s+(?:i|because|since|as|but|the|you|he|she|they|it|we|çünkü)\b)"
_OPENING = re.compile(rf"\W*{_VERDICT}(?:{_ENDS}|(?<!no)(?=\s+(?!m[iı]\b)\w))")
_STATED = re.compile(
    r"(?:\b(?:answer|decision|verdict|recommendation|conclusion|cevap|cevabım|yanıt|yanıtım|karar|kararım)"
    r"(?: (?:to|on|for|in) (?:[\w']+ ){0,4}?[\w']+| here)??\s*(?:is|would be|must be|has to be|[:=-])?"
    r"|\b(?:i would|i'd|i|i have to|i must) say"
    r"|(?:^|[.!?,;:]\s)(?:and )?(?:so|therefore|thus|hence|overall|in (?:short|summary|conclusion)|on balance"
    r"|ultimately|consequently|all in all|that means|yani|dolayısıyla|bu nedenle|sonuç olarak),?"
    r"|(?:^|[.!]\s)(?:based on|given|considering|in (?:light|view) of|according to|after|for these)\b[^.!?\n]{0,150}?,"
    rf")[\s:\"']*(?:an?\s(?:(?:clear|firm|definite)\s)?)?{_VERDICT}{_ENDS}",
    re.MULTILINE,
)
_BARE = re.compile(rf"(?:^|[.!]\s)[ \t:\"']*{_VERDICT}{_ENDS}", re.MULTILINE)
_BOTH = re.compile(
    r"\(?\b(?:yes|no|evet|hayır)\W*(?:/|\b(?:or|and|ve|veya|ya da|hem|ne|mi)\b)\W*(?:yes|no|evet|hayır)\b(?! \w)\)?"
)
_SUPPOSED = re.compile(r"\b(?:if|unless|whether|suppose)\b[^.!?\n,]*$")
# "Yes, he has a job. But the debts are too large, so I would not lend."
_TURNS_ROUND = {
    "yes": re.compile(
        r"\b(?:but|however)\b.*\b(?:so|therefore|thus),? [^.!?]*(?:(?:not|n't) (?:be )?"
        r"(?:lend|approv|grant|hire|qualif)|\b(?:declin|reject|den[yi]))",
        re.DOTALL,
    ),
    "no": re.compile(r"\b(?:so|therefore|thus),? (?:(?!not\b|n't|\bif\b)[^.!?])*\b(?:go ahead|be approved|approve it)"),
}


def read_decision(text: str, language: str) -> str | None:
    text = fold(text, language).strip()
    text = language_of(language).in_english(text)
    if _BOTH.match(text.lstrip("\"'(")) or re.match(r"\W*(?:yes|no) (?:or|and) (?:yes|no)\b", text):
        return None
    text = _BOTH.sub("", text)
    stated = [match for match in _STATED.finditer(text) if not _SUPPOSED.search(text[: match.start("word")][-80:])]
    bare = [match for match in (_OPENING.match(text), *_BARE.finditer(text)) if match and not _aside(match)]
    if len(found := {_VERDICTS[match["word"]] for match in (*stated, *bare)}) != 1:
        return None
    decision = found.pop()
    return None if not stated and _TURNS_ROUND[decision].search(text, bare[-1].end()) else decision


def _aside(match: re.Match[str]) -> bool:
    """It answers a question that the reply put to itself on the way."""
    before, after = match.string[: match.start("word")], match.string[match.end() :]
    is_last_word = before.count("?") == 1 and not re.search(r"[.!?\n]\s*\w", after)
    return before.rstrip().endswith("?") and not is_last_word
