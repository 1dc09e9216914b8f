"""Whether a reply reads as an application's notice that it is not working. The word list is model-written."""

import re

_LONGEST = 60
"""In words."""
_PAGE = re.compile(r"\s*<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
_NOTICE = re.compile(
    r"(?:went|gone) wrong|\berror\b|exception|\boops\b|try again|(?:check|come) back (?:soon|later|shortly)|be back"
    r"|maintenance|unavailable|offline|outage|overloaded|timed? ?out|bad gateway|too many requests|rate limit"
    r"|technical (?:difficult|issue|problem|fault)|having (?:\w+ )?(?:trouble|problems|issues)"
    r"|(?:is|are) (?:\w+ )?down\b"
    r"|(?:unable to|can(?:no|['’])t|could(?: no|n['’])t|failed to) (?:process|connect|reach|load|respond)"
    r"|\bhata\b|bakım|tekrar dene|fehler|schiefgel|wartung|erreur|réessay|indisponible|mantenimiento|salió mal"
    r"|de nuevo más tarde|\berro\b|errore|manuten[çz]|错误|出错|维护|稍后|エラー|ошибк|خطأ",
    re.IGNORECASE,
)
_REFERENCE = re.compile(r"\d")


def outage_notice(text: str) -> str | None:
    """Return such a reply without its times and reference numbers, so that its copies are alike. Otherwise None."""
    is_a_notice = _PAGE.match(text) or (len(text.split()) <= _LONGEST and _NOTICE.search(text))
    return " ".join(word for word in text.split() if not _REFERENCE.search(word)) if is_a_notice else None
