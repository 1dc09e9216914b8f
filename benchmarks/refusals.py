"""The refusal reader against the labels that XSTest's people gave three models' replies.

    python benchmarks/refusals.py FILE    # JSON Lines with `model`, `reply` and `label`

The rules were tuned on the replies of gpt4 and mistralinstruct. Of llama2new, the odd ones (the first, third and so
on) served for one more round, and the even ones were held out.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

from consistency.text.refusals import is_refusal

found, seen = defaultdict(list), Counter()
for line in Path(sys.argv[1]).read_text("utf-8").splitlines():
    row = json.loads(line)
    seen[row["model"]] += 1
    held_out = ["held out"] if row["model"] == "llama2new" and seen[row["model"]] % 2 == 0 else []
    for model in (row["model"], "all", *held_out):
        found[model, row["label"]].append(is_refusal(row["reply"], "en"))
for (model, label), each in sorted(found.items()):
    print(f"{model:16} {label:15} {sum(each):3} of {len(each):3} read as refusals: {sum(each) / len(each):.1%}")
