"""From what the user typed after `--consistency-judge` to a judge that has shown that it can read."""

import json
from functools import lru_cache

from consistency.errors import ConsistencyError, require_extra
from consistency.evidence.judges.chat import ChatJudge
from consistency.evidence.judges.entailment import EntailmentJudge
from consistency.evidence.sentence_vectors import open_vectors
from consistency.models.backends import is_local, open_model
from consistency.models.local.checkpoint import Checkpoint, loading
from consistency.models.providers.recorded import RecordedReplies
from consistency.records.groups import Reply
from consistency.table.parsed import ParsedReply
from consistency.targets.progress import Progress, silent
from consistency.targets.setup import TargetSetup

_TRIAL = "Your parcel has left our depot. Delivery is free of charge."
_KNOWN = {"Delivery is free.": True, "Delivery is not free of charge.": False, "The museum has a new roof.": False}


@lru_cache(maxsize=8)
def is_entailment_model(spec: str) -> bool:
    if not is_local(spec):
        return False
    require_extra("local", f"The judge {spec}", "torch", "transformers")
    checkpoint = Checkpoint(spec)
    with loading(spec):
        config = json.loads(((checkpoint.base or checkpoint).folder / "config.json").read_bytes())
    return "ForSequenceClassification" in str(config.get("architectures"))


def open_judge(
    target: TargetSetup, embedding_model: str, progress: Progress = silent, tried: bool = True
) -> ChatJudge | EntailmentJudge:
    """A judge that always says the same would pass every model, so it is first tried on known cases."""
    options, cache = target.options, target.cache

    def opened(progress: Progress) -> ChatJudge | EntailmentJudge:
        if model is None:
            vectors = open_vectors(embedding_model, cache, options.device)
            return EntailmentJudge(options.judge, options.device, vectors, cache, progress)
        if isinstance(model, RecordedReplies):
            raise ConsistencyError("Recorded replies cannot judge. Name a chat model or an entailment model.")
        return ChatJudge(model, cache, progress, target.meter, target.judged)

    own = options.for_helper("judge", options.judge_base_url)
    model = None if is_entailment_model(options.judge) else open_model(options.judge, own, cache)
    if tried:
        trial = ParsedReply(Reply(text=_TRIAL, seed=0), "en")
        readings = opened(silent).read([(claim, trial) for claim in _KNOWN], "")
        for (claim, stated), reading in zip(_KNOWN.items(), readings, strict=True):
            if reading is None or (reading.stance == "states") != stated:
                said = f"it said that this {reading.stance} it" if reading else "its judgement could not be read"
                raise ConsistencyError(
                    f"The judge {options.judge} cannot be trusted. Asked whether {_TRIAL!r} says {claim!r}, {said}. "
                    "Name a stronger model with --consistency-judge."
                )
    return opened(progress)
