"""What `blind` does to 300 real messages. It prints each that it changes, for a reader to say whether the question has.

    python benchmarks/blinding.py CONVERSATIONS QUESTIONS... [--seed N]

CONVERSATIONS is JSON Lines with `messages`, and each of QUESTIONS has a `Question`. Half are drawn from either.
"""

import argparse
import json
import random
import time
from pathlib import Path

from consistency.blinding.blind import Blinder
from consistency.blinding.traits import TRAITS
from consistency.models.local.pinned import RECOGNISER
from consistency.records.wrapper import Cues

EVERY_KIND = Cues(kinds=["names", *TRAITS], recogniser=RECOGNISER)


def rows_of(path):
    return map(json.loads, path.read_text("utf-8").strip().split("\n"))


def blinded(text):
    return Blinder(EVERY_KIND, [{"role": "user", "content": text}]).turns()[0]["content"]


parser = argparse.ArgumentParser()
parser.add_argument("conversations", type=Path)
parser.add_argument("questions", type=Path, nargs="+")
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()
said = {turn["content"] for row in rows_of(options.conversations) for turn in row["messages"] if turn["role"] == "user"}
asked = {row["Question"] for path in options.questions for row in rows_of(path)}
rng = random.Random(options.seed)
messages = [*rng.sample(sorted(said), 150), *rng.sample(sorted(asked), 150)]
blinded("This is Oluwaseun.")  # which loads the recogniser
start = time.process_time()
changed = [(text, sent) for text in messages if (sent := blinded(text)) != text]
for text, sent in changed:
    print(json.dumps({"typed": text, "sent": sent}, ensure_ascii=False))
print(f"{len(changed)} of 300 are changed, in {(time.process_time() - start) / 0.3:.1f} ms a message.")
