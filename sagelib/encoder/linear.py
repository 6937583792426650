"""Faster linear layers for an encoder that is not being trained, on Intel's and AMD's processors.

They call oneDNN, which comes with torch. In fp32 it is up to twice as fast as torch's own choice, with the same results
but for rounding. int8 is up to twice as fast again, and changes the results a little.
"""

import weakref
from typing import Any

import torch
from torch import Tensor, nn

from sagelib.hardware import has_onednn

FEWEST_TOKENS = 128  # with fewer, oneDNN's setting up costs more than it saves
TOP = 127  # the largest magnitude in int8
OUTLIERS = 16  # input features that stay in fp32
# What the encoder reads once, so that the size of each feature is known.
CALIBRATION = [
    "夜色像一张网，慢慢罩住了河边的小镇。",
    "会议定于3月12日下午在二楼举行，请各部门准时参加。",
    "她问：“这些年你都去了哪里？”他没有回答，只是低头喝茶。",
    "物价的上涨吞掉了大半工资，年轻人只好搬到城外去住！",
    "齊王使將軍將兵十萬伐燕，三月而拔其城。",
    "太守闻之，乃遣使者持书往，问其所以然。",
]


class Int8:
    """A linear layer in int8. Each token has its own scale, so its vector does not depend on the rest of its batch.

    A few of BERT's features are far larger than the others, and would leave them almost no precision. So the worst stay
    in fp32, as in LLM.int8() (Dettmers et al. 2022), and the rest share their range with their weights, as in
    SmoothQuant (Xiao et al. 2023).
    """

    def __init__(self, layer: nn.Linear, inputs: Tensor) -> None:
        weight = layer.weight.detach()
        of_input, of_weight = (x.abs().amax(0) for x in (inputs, weight))  # each feature's size
        self.outliers = (of_input * of_weight).topk(min(OUTLIERS, len(of_input) // 2)).indices
        of_input, of_weight = (x.clamp(min=x.median().item() + 1e-12) for x in (of_input, of_weight))
        smoothing = (of_input / of_weight).sqrt()
        self.factors = (1 / smoothing).index_fill_(0, self.outliers, 0)
        smooth = weight * smoothing.index_fill_(0, self.outliers, 0)
        scales = _scale_of_each_row(smooth)
        packed = torch.ops.onednn.qlinear_prepack((smooth / scales).round_().to(torch.int8), None)
        self.weights = packed, scales.flatten(), torch.zeros(len(scales), dtype=torch.long)
        self.exact = weight[:, self.outliers], layer.bias

    def __call__(self, x: Tensor) -> Tensor:
        """[tokens, in] -> [tokens, out]"""
        scales = _scale_of_each_row(smooth := x * self.factors)
        unsigned = smooth.mul_(1 / scales).add_(TOP + 1.5).int().to(torch.uint8)  # the half rounds; via int is faster
        y = torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, TOP + 1, *self.weights, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return _linear(x.index_select(1, self.outliers), *self.exact).addcmul_(y, scales)


_in_int8: weakref.WeakKeyDictionary[nn.Linear, Int8] = weakref.WeakKeyDictionary()  # they cannot be copied or saved


class FastLinear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        needs_gradient = torch.is_grad_enabled() and (x.requires_grad or self.weight.requires_grad)
        if needs_gradient or not x.is_cpu or x.dtype != torch.float32 or torch.is_autocast_enabled("cpu"):
            return super().forward(x)
        if int8 := _in_int8.get(self):
            return int8(x.reshape(-1, self.in_features)).reshape(*x.shape[:-1], -1)
        if x.numel() < FEWEST_TOKENS * self.in_features:
            return super().forward(x)
        return _linear(x, self.weight, self.bias)


def use_fast_linear(model: nn.Module) -> None:
    for module in model.modules():
        if type(module) is nn.Linear and has_onednn():
            module.__class__ = FastLinear


@torch.no_grad()
def use_int8(encoder: Any) -> None:
    """From now on it computes with an int8 copy of its present weights. Those in fp32 stay, to be saved."""
    made = {}

    def quantise(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        made[layer] = Int8(layer, inputs[0].reshape(-1, layer.in_features))

    hooks = [each.register_forward_pre_hook(quantise) for each in encoder.modules() if isinstance(each, FastLinear)]
    encoder.eval()(encoder.tokenize(CALIBRATION))
    for hook in hooks:
        hook.remove()
    _in_int8.update(made)


def _linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


def _scale_of_each_row(x: Tensor) -> Tensor:
    return torch.maximum(x.amax(1, keepdim=True), -x.amin(1, keepdim=True)).clamp_(min=1e-12) / TOP
