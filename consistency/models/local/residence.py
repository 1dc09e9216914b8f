"""One network at a time on an accelerator. The others wait in the host's memory."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary, ref

from consistency.models.protocol import Network


class Residence:
    def __init__(self) -> None:
        self._owner: Callable[[], object] = lambda: None
        self._network: Callable[[], Network] = lambda: None
        self._homes: WeakKeyDictionary[Network, list[tuple[Any, Any]]] = WeakKeyDictionary()
        """For each waiting network, its weights and their devices."""

    def admit(self, owner: object, load: Callable[[], Network]) -> Network:
        """The one before makes room first."""
        if self._owner() is owner:
            return load()
        if (leaving := self._network()) is not None and not getattr(leaving, "is_quantized", False):
            self._homes[leaving] = [(each, each.device) for each in leaving.parameters() if not each.is_meta]
            for weight, _ in self._homes[leaving]:
                weight.data = weight.data.cpu()
        # Should this one fail to load, the one before must be fetched back when it is next asked for.
        self._owner = self._network = lambda: None
        network = load()
        for weight, device in self._homes.pop(network, ()):
            weight.data = weight.data.to(device)
        self._owner, self._network = ref(owner), ref(network)
        return network
