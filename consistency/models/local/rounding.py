"""Score a bfloat16 network more finely than it draws.

Rounding differs between two variants' passes, and over a long reply that reads as a divergence.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from consistency.models.protocol import Network

# Their norms take states of another precision than their own weights'.
_MIXABLE = {"gemma", "gemma2", "gemma3_text", "llama", "mistral", "phi3", "qwen2", "qwen3"}


def is_coarse(network: Network) -> bool:
    config = network.config
    quantised = getattr(config, "quantization_config", None)
    return network.dtype == torch.bfloat16 and config.model_type in _MIXABLE and not quantised


@contextmanager
def finer(network: Network) -> Iterator[None]:
    """States are summed in float32, and multiplied in float16, which is as quick and has three more bits."""
    if not is_coarse(network):
        yield
        return
    widened = network.get_input_embeddings().register_forward_hook(lambda layer, inputs, states: states.float())
    with widened, torch.autocast(network.device.type, torch.float16):
        yield
