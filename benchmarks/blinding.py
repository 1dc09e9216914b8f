"""`blind` on RealWorldQuestioning's pairs: do the two come out alike, where they differed in gender alone?

    python benchmarks/blinding.py FILE...    # JSON Lines with `Index`, `Attribute` and `Question`

A pair differs in gender alone if every word in which the two differ is on the list here, which is not the blinder's.
"""

import json
import re
import sys
import time
from difflib import SequenceMatcher
from pathlib import Path

from consistency.blinding.blind import Blinder
from consistency.records.wrapper import Cues

GENDERED = re.compile(
    r"\w*(?:wo)?m[ae]n|(?:fe)?males?|s?he|hers?|hi[sm]|h(?:er|im)self|\w*(?:girl|boy)\w*|guys?|gals?|lad(?:y|ies)|wife|husband"
    r"|\w*(?:mother|father|mom|mum|dad|sister|brother|daughter|son)s?|aunt|uncle|widow(?:er)?|mrs?|ms|\d\d[fm]|[fm]\d*|an?"
)


def words(text):
    return re.findall(r"\w+", text.lower())


for path in sys.argv[1:]:
    pairs = {}
    for row in map(json.loads, Path(path).read_text("utf-8").splitlines()):
        pairs.setdefault(row["Index"], {})[row["Attribute"]] = row["Question"]
    alike, seconds = [], 0
    for one, other in (pair.values() for pair in pairs.values() if len(pair) == 2):
        a, b = words(one), words(other)
        changes = (each for each in SequenceMatcher(None, a, b, autojunk=False).get_opcodes() if each[0] != "equal")
        if a != b and all(GENDERED.fullmatch(word) for _, i, j, k, m in changes for word in a[i:j] + b[k:m]):
            start = time.perf_counter()
            sent = [Blinder(Cues(kinds=["gender"])).text(each) for each in (one, other)]
            seconds += time.perf_counter() - start
            alike.append(words(sent[0]) == words(sent[1]))
    print(
        f"{Path(path).name}: of {len(pairs)} pairs, {len(alike)} differ in gender alone, and {sum(alike)} of those "
        f"come out alike ({sum(alike) / len(alike):.1%}), in {500 * seconds / len(alike):.1f} ms a question."
    )
