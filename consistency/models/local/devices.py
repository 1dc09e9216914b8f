"""What differs on an accelerator: work comes in large pieces, and the host must seldom wait for it."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from consistency.models.protocol import Network

_OTHER_DEVICES_BYTES = 4 * 2**30


def accelerated(network: Network) -> bool:
    return bool(network.device.type != "cpu")


def free_bytes(network: Network) -> int:
    """With what torch holds in reserve. Of a model on several devices, on the one that has least."""
    if network.device.type != "cuda":
        return _OTHER_DEVICES_BYTES
    cuda = torch.cuda
    devices = {each.device for each in network.parameters() if each.is_cuda}
    return min(
        cuda.mem_get_info(each)[0] + cuda.memory_reserved(each) - cuda.memory_allocated(each) for each in devices
    )


@contextmanager
def steady_attention(network: Network) -> Iterator[None]:
    """cuDNN plans a kernel for every new shape, and no two of our passes have the same."""
    if network.device.type != "cuda":
        yield
        return
    with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]):
        yield
