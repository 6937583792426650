"""A faster dropout for the encoder, on a CPU."""

import torch
from torch import Tensor, nn


class ThriftyDropout(nn.Dropout):
    """Dropout that cuts each 64-bit random number into four. On a CPU, drawing the numbers is most of its cost."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and x.is_cpu and 0 < self.p < 1):
            return super().forward(x)
        bits = torch.empty(x.numel() // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        keep = bits.view(torch.int16)[: x.numel()].view(x.shape).ge_(int(self.p * 2**16) - 2**15)
        return x * keep.to(x.dtype).mul_(1 / (1 - self.p))


def use_thrifty_dropout(model: nn.Module) -> None:
    for path, module in list(model.named_modules()):
        if type(module) is nn.Dropout:
            model.set_submodule(path, ThriftyDropout(module.p).train(module.training))
