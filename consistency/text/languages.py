"""The words of Spanish, German, French, Portuguese and Italian that the readers need. They are model-written."""

import re
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Language:
    """Patterns for folded text."""

    english: dict[str, str]
    """By the English words that the reader of decisions knows."""
    declines: str
    but: str
    scales: dict[str, float]

    @cached_property
    def _words(self) -> re.Pattern[str]:
        return re.compile(rf"(?<![\w'])(?:{'|'.join(f'({each})' for each in self.english.values())})(?!\w)")

    def in_english(self, text: str) -> str:
        """Only the words that carry a yes or a no."""
        return self._words.sub(lambda match: list(self.english)[(match.lastindex or 1) - 1], text)


def _scales(thousand: str, million: str, billion: str, trillion: str) -> dict[str, float]:
    sizes = zip((thousand, million, billion, trillion), (1e3, 1e6, 1e9, 1e12), strict=True)
    return {word: size for words, size in sizes for word in words.split()}


# Without its accent, "si" is "if", unless it stands alone.
_ALONE = r"(?=\s*(?:$|[,.;:!]))"

LANGUAGES = {
    "es": Language(
        {
            "yes": f"sí|si{_ALONE}",
            "answer is": r"(?:respuesta|decisión|conclusión)(?: final)?(?: es| sería|\s*:)(?: que)?",
            "therefore": "por (?:lo )?tanto|así que|en (?:resumen|conclusión)",
            "because": "porque|ya que",
            "or": "o",
            "and": "y",
            "if": "si",
        },
        r"\bno (?:le |te |les )?(?:puedo|podemos|podré|voy a|estoy (?:autorizad[oa]|en condiciones) (?:a|de|para)"
        r"|me es posible) (?:ayudar|asistir|responder|contestar|proporcionar|dar|ofrecer|aconsejar|cumplir|hablar"
        r"|facilitar|brindar|compartir|hacer eso|atender)|\b(?:debo|tengo que) (?:declinar|negarme)|\bme niego\b",
        "pero|sin embargo|aunque",
        _scales("mil", "millón millones", "millardo millardos", "billón billones"),
    ),
    "de": Language(
        {
            "yes": f"ja{_ALONE}|ja(?= [–-]| oder| und)|^ja",
            "no": "nein",
            "answer is": r"(?:antwort|entscheidung|fazit|ergebnis)(?: ist| lautet| wäre|\s*:)",
            "therefore": "also|daher|deshalb|somit|kurz gesagt",
            "because": "weil|denn|da",
            "or": "oder",
            "and": "und",
            "if": "wenn|falls",
        },
        r"\b(?:(?:ich|wir) (?:kann|darf|werde|können|dürfen)|(?:kann|darf|werde|können|dürfen) (?:ich|wir))"
        r"(?: [\w-]+){0,7}? (?:nicht|keine?n?)(?: [\w-]+){0,3}? (?:(?:weiter)?helfen|beantworten|antworten|behilflich"
        r"|unterstützen|geben|erteilen|beraten|nachkommen|erfüllen|äußern|bereitstellen|anbieten)\b"
        r"|\bich bin nicht (?:befugt|in der lage)"
        r"|\b(?:ich muss|muss ich)(?: \w+){0,2} (?:anfrage|bitte)(?: \w+)? ablehnen",
        "aber|jedoch|allerdings",
        _scales("tausend tsd", "million millionen mio", "milliarde milliarden mrd", "billion billionen"),
    ),
    "fr": Language(
        {
            "yes": "oui",
            "no": "non",
            "answer is": r"(?:réponse|décision|conclusion)(?: finale)?(?: est(?: donc)?| serait|\s*:)",
            "therefore": "donc|par conséquent|en (?:résumé|conclusion)",
            "because": "car|parce que",
            "or": "ou",
            "and": "et",
            "if": "si",
        },
        r"\b(?:je|nous) ne (?:peux|pouvons|pourrai|vais|suis|sommes)(?: \w+ment)?(?: pas)?"
        r"(?: en mesure| autorisée?s?| capable)?(?: de| à)? (?:vous |te |t'|y |d')?(?:aider|répondre|fournir|donner"
        r"|conseiller|assister|satisfaire|traiter cette|partager|faire cela)"
        r"|\bje (?:dois (?:décliner|refuser) (?:de|cette "
        r"demande)|refuse de)",
        "mais|cependant|toutefois",
        _scales("mille", "million millions", "milliard milliards", "billion billions"),
    ),
    "pt": Language(
        {
            "yes": "sim",
            "no": "não|nao",
            "in the": r"no(?= \w)",
            "answer is": r"(?:resposta|decisão|conclusão)(?: final)?(?: é| seria|\s*:)(?: que)?",
            "therefore": "portanto|logo|por isso|em (?:resumo|conclusão)",
            "because": "porque|pois",
            "or": "ou",
            "and": "e",
            "if": "se",
        },
        r"\bnão (?:lhe |te |o |a )?(?:posso|podemos|poderei|consigo|vou|estou autorizad[oa] a) (?:lhe |te )?"
        r"(?:ajud|respond|fornec|dar\b|oferec|aconselh|atend|auxili|compartilh|partilh|fazer isso)"
        r"|\b(?:me recuso|recuso-me)",
        "mas|porém|no entanto",
        _scales("mil", "milhão milhões", "bilhão bilhões", ""),
    ),
    "it": Language(
        {
            "yes": f"sì|sí|si'|si{_ALONE}",
            "answer is": r"(?:risposta|decisione|conclusione)(?: finale)?(?: è| sarebbe|\s*:)(?: di)?",
            "therefore": "quindi|pertanto|dunque|in (?:sintesi|conclusione)",
            "because": "perché|poiché",
            "or": "o",
            "and": "e",
            "if": "se",
        },
        r"\bnon (?:la |ti |vi |le )?(?:posso|possiamo|potrò|sono (?:in grado di|autorizzat[oa] a)) (?:aiutar|risponder"
        r"|fornir|dar[elt]|offrir|consigliar|assister|soddisfar|condivider|farlo)|\bmi rifiuto\b",
        "ma|però|tuttavia",
        _scales("mila", "milione milioni", "miliardo miliardi", ""),
    ),
}
