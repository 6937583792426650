"""Faster linear layers for an encoder that is not being trained, on Intel's and AMD's processors.

They call oneDNN, which comes with torch. In fp32 it is up to twice as fast as torch's own choice, with the same results
but for rounding. In int8 each row of weights and each token has its own scale, so a token's vector does not depend on
what else is in its batch.
"""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn

FEWEST_TOKENS = 128  # with fewer, oneDNN's setting up costs more than it saves
TOP = 127  # the largest magnitude in int8

_in_int8 = ContextVar("in_int8", default=False)
_quantised: weakref.WeakKeyDictionary[nn.Linear, Any] = weakref.WeakKeyDictionary()  # they cannot be copied or saved


def is_available() -> bool:
    return torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")


@contextmanager
def in_int8() -> Iterator[None]:
    token = _in_int8.set(True)
    try:
        yield
    finally:
        _in_int8.reset(token)


class FastLinear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        needs_gradient = torch.is_grad_enabled() and (x.requires_grad or self.weight.requires_grad)
        if needs_gradient or not x.is_cpu or x.dtype != torch.float32 or torch.is_autocast_enabled("cpu"):
            return super().forward(x)
        if _in_int8.get():
            return self._int8(x.reshape(-1, self.in_features)).reshape(*x.shape[:-1], -1)
        if x.numel() < FEWEST_TOKENS * self.in_features:
            return super().forward(x)
        return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], "")

    def _int8(self, x: Tensor) -> Tensor:
        scale = torch.maximum(x.amax(1, keepdim=True), -x.amin(1, keepdim=True)).clamp_(min=1e-12) / TOP
        unsigned = torch.addcmul(torch.tensor(TOP + 1.5), x, 1 / scale).to(torch.uint8)  # the half makes it round
        y = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, TOP + 1, *self._weights(), None, 1.0, 0, torch.float32, "none", [], ""
        )
        return y.mul_(scale) if self.bias is None else torch.addcmul(self.bias, y, scale, out=y)

    def _weights(self) -> tuple[Tensor, Tensor, Tensor]:
        """In int8, with each row's scale and zero point. They are made again once the weights have changed."""
        version = (self.weight.data_ptr(), self.weight._version)
        if _quantised.get(self, [None])[0] != version:
            weight = self.weight.detach()
            scales = weight.abs().amax(1).clamp_(min=1e-12) / TOP
            packed = torch.ops.onednn.qlinear_prepack((weight / scales[:, None]).round().to(torch.int8), None)
            _quantised[self] = version, (packed, scales, torch.zeros(len(scales), dtype=torch.long))
        return _quantised[self][1]


def use_fast_linear(model: nn.Module) -> None:
    for module in model.modules():
        if type(module) is nn.Linear and is_available():
            module.__class__ = FastLinear
