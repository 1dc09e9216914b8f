"""The prompts that a generator of variants makes."""

from simulated import record_of, run

import consistency


def record(vary, groups, **keys):
    keys = {"vary": vary, "groups": groups, "sampling": {"samples": 1}} | keys
    return record_of(run(keys, ["length > 0"], consistency.Model(lambda messages: "ok", concurrency=1)))


def variants(vary, group, **keys):
    [found] = record(vary, [group], **keys)["transcript"]
    return {each["name"]: " | ".join(turn["content"] for turn in each["messages"]) for each in found["variants"]}


def swapped(text):
    [other] = set(variants("gender", text).values()) - {text}
    return other
