"""The embeddings of sentences, for themes and for the entailment judge."""

from functools import lru_cache

from consistency.cache import Cache
from consistency.errors import ConsistencyError, require_extra
from consistency.models.local.checkpoint import Checkpoint
from consistency.models.local.minilm import MiniLM
from consistency.models.local.pinned import MULTILINGUAL_ENCODER
from consistency.models.local.sentences import SentenceEncoder
from consistency.readers.vectors import SentenceVectors
from consistency.suite.schema import EMBEDDING_MODEL


def open_vectors(spec: str, cache: Cache, device: str) -> SentenceVectors:
    """A fix searches much the same replies many times, so what has been encoded is kept."""
    if spec == EMBEDDING_MODEL:
        return _default()
    require_extra("local", f"The embedding model {spec}", "torch", "transformers")
    return _load(spec, Checkpoint(spec, cache=cache).identity, device)


def open_multilingual(cache: Cache, device: str) -> SentenceVectors:
    return _load(MULTILINGUAL_ENCODER, Checkpoint(MULTILINGUAL_ENCODER, cache=cache).identity, device)


@lru_cache(maxsize=1)
def _default() -> SentenceVectors:
    try:
        return SentenceVectors(SentenceEncoder(MiniLM()))
    except ConsistencyError as error:
        raise ConsistencyError(
            f"{error}\nThe search reads prose with it. On a machine that cannot reach the Hugging Face Hub, copy the "
            "Hub's cache (HF_HOME) from one that has run this suite, or name a folder as `embedding_model`."
        ) from None


@lru_cache(maxsize=1)
def _load(spec: str, identity: str, device: str) -> SentenceVectors:
    from consistency.models.local.first_layers import FirstLayers

    is_multilingual = spec == MULTILINGUAL_ENCODER
    return SentenceVectors(SentenceEncoder(FirstLayers(Checkpoint(spec), device, is_multilingual)), is_multilingual)
