"""Load a checkpoint with transformers."""

from typing import Any

import torch
import transformers
from transformers import (
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    AutoModelForSeq2SeqLM,
    AutoTokenizer,
)
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

from consistency.errors import ConsistencyError, require_extra
from consistency.models.local.checkpoint import Checkpoint, loading
from consistency.models.local.onednn import pack_weights
from consistency.models.options import ModelOptions
from consistency.models.protocol import Network, Tokenizer


def choose_device(wanted: str = "auto") -> torch.device:
    if wanted in ("auto", "all"):
        wanted = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return torch.zeros(1, device=wanted).device
    except (RuntimeError, AssertionError, ImportError):  # torch asserts when it was built without the device
        raise ConsistencyError(
            f"There is no device `{wanted}` here. Use cpu, cuda, cuda:N, mps, all or auto."
        ) from None


def from_pretrained(kind: Any, checkpoint: Checkpoint, trust: bool = False, **settings: Any) -> Any:
    transformers.logging.disable_progress_bar()
    if kind not in (AutoConfig, AutoTokenizer):
        settings["use_kernels"] = False  # or code is fetched from the Hub
    with loading(checkpoint.spec):
        return kind.from_pretrained(checkpoint.spec, revision=checkpoint.revision, trust_remote_code=trust, **settings)


def load_tokenizer(checkpoint: Checkpoint, options: ModelOptions) -> Tokenizer:
    return from_pretrained(AutoTokenizer, checkpoint.tokenizer_home, options.trust_remote_code)


def _kind_of(config: Any) -> Any:
    """A model that also takes images is loaded whole, so that its weights keep their names when it is saved."""
    if config.is_encoder_decoder:
        return AutoModelForSeq2SeqLM
    sees = config.model_type in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES and hasattr(config, "text_config")
    return AutoModelForImageTextToText if sees else AutoModelForCausalLM


def load_network(checkpoint: Checkpoint, options: ModelOptions) -> Network:
    device, weights = choose_device(options.device), checkpoint.base or checkpoint
    if checkpoint.base:
        require_extra("train", f"The adapter {checkpoint.spec}", "peft")
    config = from_pretrained(AutoConfig, weights, options.trust_remote_code)
    # Half precision is slow on a CPU, and its rounding would let a reply depend on its batch.
    dtype = "float32" if options.dtype == "auto" and device.type != "cuda" else options.dtype
    # A quantised network cannot be moved once it is loaded.
    place: dict[str, Any] = {"device_map": device} if getattr(config, "quantization_config", None) else {}
    if options.device == "all":
        require_extra("local", "Spreading a model over all devices", "accelerate")
        place = {"device_map": "auto"}
    network = from_pretrained(_kind_of(config), weights, options.trust_remote_code, dtype=dtype, **place)
    with loading(checkpoint.spec):
        if checkpoint.base:
            from peft import PeftModel

            adapted: Network = PeftModel.from_pretrained(
                network, checkpoint.spec, revision=checkpoint.revision, torch_device="cpu"
            )
            network = adapted.merge_and_unload()
        network = (network if place else network.to(device)).eval()
    pack_weights(network)
    return network
