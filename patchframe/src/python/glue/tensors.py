"""Arrays to PyTorch or NumPy, and a model's predictions back."""

import importlib
import importlib.util
import itertools
from collections.abc import Callable
from functools import cache
from typing import Any


@cache
def has_torch() -> bool:
    return importlib.util.find_spec("torch") is not None


def to_numpy(offer: object) -> object:
    return importlib.import_module("numpy").from_dlpack(offer)


def to_tensor(offer: object) -> object:
    return importlib.import_module("torch").from_dlpack(offer) if has_torch() else to_numpy(offer)


def moved(value: object, device: object) -> object:
    import torch

    if isinstance(value, list | tuple):
        items = [moved(item, device) for item in value]
        return getattr(value, "_make", type(value))(items)
    return value.to(torch.device(str(device))) if isinstance(value, torch.Tensor) else value


def call_torch(model: Callable[[Any], Any], batch: object) -> object:
    import torch

    modes = []
    if isinstance(model, torch.nn.Module):
        # In training mode, dropout would spoil the predictions, and they the statistics of batch norms.
        modes = [(part, part.training) for part in model.modules()]
        if (weights := next(itertools.chain(model.parameters(), model.buffers()), None)) is not None:
            batch = moved(batch, weights.device)
        model.eval()
    try:
        with torch.no_grad():
            output = model(batch)
    finally:
        for part, training in modes:
            part.training = training
    if isinstance(output, torch.Tensor):
        return (output.float() if output.is_floating_point() else output).numpy(force=True)
    return output


def predict(model: Callable[[Any], Any], batch: object) -> tuple[tuple[int, ...], bytes]:
    """The shape of the model's output, and its values as float32."""
    import numpy

    output = call_torch(model, batch) if has_torch() else model(batch)
    # A tuple of two outputs would pass for one array.
    if not hasattr(output, "__array__") or (array := numpy.asarray(output)).dtype.kind not in "biuf":
        raise TypeError(f"a model must return one tensor or array of real numbers, not this {type(output).__name__}")
    return array.shape, array.astype("float32", copy=False).tobytes()
