"""CUDA devices on a machine that has none. The CPU computes, and a tensor's storage remembers where it would be."""

import os
from collections import Counter
from contextlib import ExitStack, contextmanager
from importlib import import_module
from types import SimpleNamespace
from unittest.mock import patch

import torch
from torch import Tensor
from torch.autograd.function import BackwardCFunction
from torch.overrides import TorchFunctionMode, redispatch_function

CPU = torch.device("cpu")
_READS = {"item", "tolist", "__bool__", "__int__", "__float__", "__index__", "__contains__", "equal", "allclose"}
_READS |= {"nonzero", "unique", "masked_select", "bincount"}  # the result's size depends on the values
_UNCHECKED = {"__set__", "device", "_parse_to", "_has_compatible_shallow_copy_type"}
_FIRST_DECIDES = {"copy_", "view_as", "expand_as", "reshape_as", "new_tensor"}
_INDEXING = {"__getitem__", "__setitem__", "index_put_", "index_put"}


def _tensors(values):
    for each in values:
        if isinstance(each, Tensor):
            yield each
        elif isinstance(each, list | tuple) and each and not isinstance(each[0], float):
            yield from _tensors(each)


def _home(tensor):
    return getattr(tensor.untyped_storage(), "simulated", None) or tensor.device


def _put(result, device):
    for each in _tensors([result]) if device.type == "cuda" else ():
        if not each.is_meta:
            each.untyped_storage().simulated = device
    return result


class Gpus(TorchFunctionMode):
    def __init__(self, count):
        super().__init__()
        self.count, self.current, self.waits, self.uploads, self._loss_home = count, 0, Counter(), Counter(), CPU

    def named(self, device):
        device = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
        if device.type != "cuda":
            return CPU if device.type == "cpu" else device
        if (device.index or 0) >= self.count:
            raise RuntimeError("CUDA error: invalid device ordinal")
        return torch.device("cuda", self.current if device.index is None else device.index)

    def _move(self, name, tensor, args, kwargs):
        home, copy = _home(tensor), kwargs.pop("copy", False)
        target, dtype = kwargs.get("device"), kwargs.get("dtype")
        for each in args:
            if isinstance(each, Tensor):
                target, dtype = _home(each), each.dtype
            elif isinstance(each, torch.dtype):
                dtype = each
            elif not isinstance(each, bool | None):
                target = each
        target = self.named({"cpu": CPU, "cuda": "cuda"}.get(name, home) if target is None else target)
        if target != home and CPU in (home, target):
            (self.waits if target == CPU else self.uploads)[name if target == CPU else str(target)] += 1
        return _put(tensor.to(CPU if target.type == "cuda" else target, dtype, copy=copy or target != home), target)

    def _common(self, name, args, inputs):
        """Where the result is, by CUDA's rules."""
        homes = [_home(each) for each in inputs]
        if name in _INDEXING:
            indices = list(_tensors(args[1:2]))
            self.waits.update("mask" for each in indices if each.dtype == torch.bool and _home(each) != CPU)
            if any(each.dim() and _home(each) not in (CPU, homes[0]) for each in indices):
                raise RuntimeError("indices should be either on cpu or on the same device as the indexed tensor")
            lists = isinstance(args[1], list) or any(each.dim() for each in indices)  # a slice is a plain copy
            inputs = [args[0], *(_tensors(args[2:3]) if lists else ())]
        if name in _FIRST_DECIDES or len(set(homes)) == 1:
            return homes[0]
        strict = name in ("cat", "stack")  # elsewhere a CPU tensor of no dimensions is a number, unless written to
        kept = {_home(each) for each in inputs if strict or each.dim() or _home(each) != CPU}
        kept |= {homes[0]} if name in _INDEXING or (name.endswith("_") and not name.endswith("__")) else set()
        if len(kept) > 1:
            raise RuntimeError(f"Expected all tensors to be on the same device, but {name} got {set(map(str, kept))}")
        return kept.pop()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, dict(kwargs or {})
        if name == "__get__":
            field, home = getattr(function.__self__, "__name__", ""), _home(args[0])
            lies = {"device": home, "is_cuda": home.type == "cuda", "is_cpu": home == CPU}
            return lies[field] if field in lies else _put(function(*args), home)  # which covers `grad`
        if name in ("device", "_parse_to") and args and type(args[0]) is int:
            args = (f"cuda:{args[0]}", *args[1:])
        if name in _UNCHECKED:
            return function(*args, **kwargs)
        if name in ("to", "cpu", "cuda", "type_as"):
            return self._move(name, args[0], args[1:], kwargs)
        kwargs.pop("pin_memory", None)  # safetensors asks for it on the way to a GPU
        inputs = list(_tensors([*args, *kwargs.values()]))
        if name in ("backward", "grad"):  # or custom functions and checkpoints would run with this mode off
            self._loss_home = _home(inputs[0])
            with self:
                return redispatch_function(function, types, args, kwargs)
        if name.startswith(("_foreach", "_fused")):  # torch groups these lists by their real device, which is one
            columns = zip(*(each for each in args if isinstance(each, list | tuple) and each), strict=True)
            homes, results = (
                [self._common(name, (), list(_tensors(each))) for each in columns],
                function(*args, **kwargs),
            )
            return results and list(map(_put, results, homes))
        home = self._common(name, args, inputs) if inputs else CPU
        if home.type == "cuda":
            if name in ("numpy", "__array__"):
                raise TypeError(f"can't convert {home} device type tensor to numpy. Use Tensor.cpu() first.")
            if name in _READS or (name == "where" and len(args) == 1):
                self.waits[name] += 1
        if name in ("tensor", "as_tensor") and not isinstance(args[0], Tensor):
            home = CPU
        if kwargs.get("device") is not None:
            source, home = home, self.named(kwargs["device"])
            kwargs["device"] = CPU if home.type == "cuda" else home
            if name in ("as_tensor", "asarray") and source != home:  # it would share the host's memory
                return _put(function(*args, **kwargs).clone(), home)
        if home.type == "cuda" and kwargs.get("generator") is not None:
            raise RuntimeError("Expected a 'cuda' device type for generator but found 'cpu'")
        if home.type == "cuda" and name in ("tensor", "new_tensor"):
            self.uploads[str(home)] += 1
        return _put(function(*args, **kwargs), home)


def _forget():
    """What the libraries remember of the machine."""
    for module in ("transformers.utils.import_utils", "accelerate.utils.imports"):
        for each in vars(import_module(module)).values():
            getattr(each, "cache_clear", lambda: None)()
    import_module("accelerate.state").AcceleratorState._reset_state(True)


@contextmanager
def simulated_gpu(count=1, free=8 * 2**30):
    gpus, apply, total = Gpus(count), BackwardCFunction.apply, 80 * 2**30
    card = SimpleNamespace(major=9, minor=0, total_memory=total, memory_clock_rate=10**6, memory_bus_width=4096)
    answers = {
        **dict.fromkeys(("is_available", "is_bf16_supported"), True),
        **dict.fromkeys(("memory_reserved", "memory_allocated", "is_current_stream_capturing"), 0),
        **dict.fromkeys(("synchronize", "empty_cache"), None),
        **dict.fromkeys(("mem_get_info", "get_memory_info"), (free, total)),
        "device_count": count,
        "current_accelerator": torch.device("cuda"),
        "current_stream": SimpleNamespace(is_capturing=lambda: False),
        "get_device_name": "Simulated",
        "get_device_capability": (9, 0),
        "get_device_properties": card,
    }
    fakes = {name: lambda *_, answer=answer, **__: answer for name, answer in answers.items()}
    fakes |= dict.fromkeys(("current_device", "current_device_index"), lambda: gpus.current)
    fakes |= dict.fromkeys(
        ("set_device", "set_device_index"), lambda to: setattr(gpus, "current", gpus.named(to).index)
    )

    def on_cpu(real):
        return lambda device="cuda", *rest: real("cpu" if device == "cuda" else device, *rest)

    def with_gradients_placed(context, *gradients):  # autograd makes them in C++, unseen
        with torch._C.DisableTorchFunction():
            _put(gradients, gpus._loss_home)
        return apply(context, *gradients)

    with ExitStack() as stack:
        enter = stack.enter_context
        for module in (torch.cuda, torch.accelerator):  # accelerate asks only the second
            enter(patch.multiple(module, **{name: fake for name, fake in fakes.items() if hasattr(module, name)}))
        for name in ("is_autocast_enabled", "set_autocast_enabled", "get_autocast_dtype", "set_autocast_dtype"):
            enter(patch.object(torch, name, on_cpu(getattr(torch, name))))
        enter(patch.object(torch.version, "cuda", "13.0"))  # with the capability, TRL then treats it as an H100
        enter(patch.object(BackwardCFunction, "apply", with_gradients_placed))
        # It notes a tensor's device within an operation, where this mode is off, and compares it outside.
        enter(patch.dict("torch.utils.checkpoint._allowed_determinism_checks_to_fns", default=lambda x: x.shape))
        enter(patch.dict(os.environ, HF_DEACTIVATE_ASYNC_LOAD="1"))  # a mode holds for one thread
        _forget()
        stack.callback(_forget)
        yield enter(gpus)
