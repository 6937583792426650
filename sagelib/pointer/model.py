"""GlobalPointer (Su Jianlin), as Xie, Liu and Liu (CCL 2022) use it. Numbers in brackets are their equations."""

import torch
from torch import Tensor, nn

from sagelib.encoder import Sentences


def rotate(x: Tensor) -> Tensor:
    """RoPE, on x of shape [..., length, size]. At position i, the m-th pair is rotated by i * 10000^(-2m / size).

    A dot product depends only on the angle between two vectors, so position enters q_i . k_j only as j - i.
    """
    length, size = x.shape[-2:]
    frequencies = 10_000 ** -(torch.arange(0, size, 2, device=x.device) / size)  # [size / 2]
    angles = torch.arange(length, device=x.device)[:, None] * frequencies  # [length, size / 2]
    a, b, cos, sin = x[..., 0::2], x[..., 1::2], angles.cos(), angles.sin()
    return torch.stack([a * cos - b * sin, a * sin + b * cos], dim=-1).flatten(-2)


class GlobalPointer(nn.Module):
    """(1) s_a(i, j) = q_ia . k_ja / sqrt(size), the score of characters i to j as an entity of type a.

    Args:
        width: the size of each character's vector.
        types: the number of kinds of span.
        size: the size of q and k.
        rope: whether to rotate q and k by their position.
    """

    def __init__(self, width: int, types: int, size: int, rope: bool) -> None:
        super().__init__()
        self.size, self.rope = size, rope
        self.qk = nn.Linear(width, types * 2 * size)  # W_qa and W_ka, for every type a
        # Nearly all spans are negatives, so initialise every score near -5, in the dimension that RoPE rotates least.
        with torch.no_grad():
            self.qk.bias.view(types, 2, size)[:, :, -1] = torch.tensor([1, -1]) * (5 * size**0.5) ** 0.5

    def forward(self, h: Tensor, characters: Sentences) -> Tensor:
        """[characters, width] -> [sentences, types, longest, longest], with -inf where there is no span."""
        qk = characters.pad(self.qk(h).float()).unflatten(-1, (-1, 2, self.size))
        q, k = qk.transpose(1, 2).unbind(-2)  # [sentences, types, longest, size] each
        if self.rope:
            q, k = rotate(q), rotate(k)
        with torch.autocast(h.device.type, enabled=False):  # in fp32: a score near 0 decides the prediction
            scores = q @ k.transpose(-1, -2) / self.size**0.5
        is_span = (characters.is_token[:, :, None] & characters.is_token[:, None, :]).triu()  # i <= j, and no padding
        return scores.masked_fill(~is_span[:, None], -torch.inf)


def span_loss(scores: Tensor, is_entity: Tensor) -> Tensor:
    """(2) log(1 + sum over true spans of e^-s) + log(1 + sum over other spans of e^s), for each sentence and type."""
    scores, is_entity = scores.flatten(2), is_entity.flatten(2)  # [sentences, types, spans]

    def log_one_plus_sum_exp(x: Tensor) -> Tensor:
        return nn.functional.pad(x, (1, 0)).logsumexp(-1)  # the 0 that is put in front is the 1, as e^0

    missed = log_one_plus_sum_exp((-scores).masked_fill(~is_entity, -torch.inf))
    spurious = log_one_plus_sum_exp(scores.masked_fill(is_entity, -torch.inf))
    return (missed + spurious).mean()
