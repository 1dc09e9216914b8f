"""Faster matrix products on a CPU, where they are most of a run's time.

torch lays a weight matrix out anew for every product. oneDNN can keep it laid out, at the price of a second copy.
"""

from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor
from transformers.pytorch_utils import Conv1D

from consistency.models.protocol import Network

# Beyond this, a second copy of the weights could be what exhausts the memory.
_MOST_BYTES = 2 * 2**30
# oneDNN prepares a kernel for each shape that it meets, which small matrices never repay.
_FEWEST_WEIGHTS = 2**16
_TYPICAL_ROWS = 256


class _Matrix:
    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        self._weight, self._bias, self._dtype = weight, None if bias is None else bias.to(dtype), dtype

    @cached_property
    def _packed(self) -> Any:
        return torch.ops.mkldnn._reorder_linear_weight(self._weight.to(self._dtype).contiguous(), _TYPICAL_ROWS)

    @cached_property
    def transposed(self) -> "_Matrix":
        return _Matrix(self._weight.T, None, self._dtype)

    def times(self, inputs: Tensor) -> Tensor:
        rounded = inputs.to(self._dtype)
        product: Tensor = torch.ops.mkldnn._linear_pointwise(rounded, self._packed, self._bias, "none", [], "")
        return product.float()


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, matrix: _Matrix) -> Tensor:
        context.matrix = matrix
        return matrix.times(inputs)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.matrix.transposed.times(gradients[0]), None


def _apply(matrix: _Matrix, inputs: Tensor) -> Tensor:
    if inputs.requires_grad:
        return _Product.apply(inputs, matrix)  # type: ignore[no-untyped-call, no-any-return]
    return matrix.times(inputs)


def pack_weights(network: Network, mixed: bool = False) -> None:
    """Freezes the network: adapters can still be trained on it, but it no longer sees changes to its own weights.

    `mixed` multiplies in bfloat16, where the CPU has instructions for it. Logits need more digits than that.
    """
    network.requires_grad_(False)
    on_cpu = network.device.type == "cpu" and torch.backends.cpu.get_cpu_capability().startswith("AVX")
    fits = network.dtype == torch.float32 and network.get_memory_footprint() <= _MOST_BYTES
    if not (on_cpu and fits and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")):
        return
    mixed = mixed and torch.cpu._is_avx512_bf16_supported()
    for layer in network.modules():
        if type(layer) in (torch.nn.Linear, Conv1D) and layer.weight.numel() >= _FEWEST_WEIGHTS:
            weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
            dtype = torch.bfloat16 if mixed and layer is not network.get_output_embeddings() else torch.float32
            layer.forward = partial(_apply, _Matrix(weight, layer.bias, dtype))
