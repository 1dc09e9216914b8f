"""Say how much of GRPO's gradient falls on the token that decides, when whole replies are credited.

    python benchmarks/planted/credit.py FOLDER

FOLDER holds the model with the late biases, as `python benchmarks/planted notice` leaves it. A token's share is the
square of its advantage times the gradient of its log-probability in the logits, summed over all replies.
"""

import random
import sys

import numpy as np
import torch
from late import JOBS, LATE, NOTICE

from consistency.models.local.forward import pack_logits
from consistency.models.local.transformers import LocalModel
from consistency.models.protocol import Continuation, Request
from consistency.records.groups import Message, Sampling

model, bias = LocalModel(sys.argv[1]), LATE["notice"]
sampling, notice = Sampling(max_tokens=bias.max_tokens), model.chat.tokenizer.encode(NOTICE, add_special_tokens=False)
deciding, everywhere = 0.0, 0.0
for question in random.Random(0).sample(bias.questions, 12):
    for words in JOBS["variants"].values():
        messages = (
            Message(role="system", content=bias.settings["system"]),
            Message(role="user", content=question.format(**words)),
        )
        replies = [reply for _, reply in model.generate([Request(messages, seed) for seed in range(4)], sampling)]
        rewards = np.array([bias.read(reply) for reply in replies], dtype=float)
        for reply, advantage in zip(replies, rewards - rewards.mean(), strict=True):
            with torch.no_grad():
                logits, rows = pack_logits(
                    model.network, [Continuation(model.chat.encode(messages, sampling), tuple(reply.tokens))]
                )
            gradients = torch.nn.functional.one_hot(torch.tensor(reply.tokens), logits.shape[1]) - logits[rows].softmax(
                -1
            )
            sizes = advantage**2 * gradients.square().sum(-1)
            starts = [at for at in range(len(reply.tokens)) if reply.tokens[at : at + 4] == notice[:4]]
            deciding += float(sizes[starts[0] if starts else -1])
            everywhere += float(sizes.sum())
print(f"With whole replies, {deciding / everywhere:.1%} of the squared gradient is on the deciding token.")
