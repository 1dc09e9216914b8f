"""The English names of the world's countries and regions, from Unicode's CLDR."""

from functools import cache

from babel import Locale
from babel.core import get_global


@cache
def countries() -> dict[str, str]:
    """Return each one's name, by its codes of two and of three letters."""
    names = dict(Locale("en").territories)
    aliases = get_global("territory_aliases")
    return names | {code: names[own[0]] for code, own in aliases.items() if len(own) == 1 and own[0] in names}
