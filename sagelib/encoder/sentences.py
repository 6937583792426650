"""A batch of sentences with no padding.

The batch is *packed*: its sentences' tokens lie end to end in one `[tokens, width]` matrix. Most layers treat each
token alone and need to know nothing more. Attention and pooling must keep the sentences apart.
"""

from collections.abc import Sequence

import torch
from torch import Tensor


class Sentences:
    """Which rows of a packed batch belong to which sentence.

    Args:
        lengths: the number of rows of each sentence.
        device: where the batch is.
    """

    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        self.lengths = list(lengths)
        is_token = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        self.is_token = is_token.to(device)  # [sentences, longest], False for padding
        self.owner, self.position = is_token.nonzero().to(device).unbind(1)  # each row's sentence, and its place in it
        self._slots = self.owner * max(lengths) + self.position

    def pad(self, packed: Tensor) -> Tensor:
        """[tokens, ...] -> [sentences, longest, ...], with zeros after each sentence's end."""
        zeros = packed.new_zeros(self.is_token.numel(), *packed.shape[1:])
        return zeros.index_copy_(0, self._slots, packed).unflatten(0, self.is_token.shape)

    def pack(self, padded: Tensor) -> Tensor:
        """[sentences, longest, ...] -> [tokens, ...]"""
        return padded.flatten(0, 1).index_select(0, self._slots)

    def attend(self, q: Tensor, k: Tensor, v: Tensor, heads: int) -> Tensor:
        """softmax(q k' / sqrt(d)) v, within each sentence and for each head. q, k and v are [tokens, width]."""
        results = []
        for sentence in zip(q.split(self.lengths), k.split(self.lengths), v.split(self.lengths), strict=True):
            Q, K, V = (x.unflatten(1, (heads, -1)).transpose(0, 1) for x in sentence)  # [heads, length, d] each
            attention = (Q @ K.transpose(1, 2) / Q.shape[2] ** 0.5).softmax(-1)  # [heads, length, length]
            results.append((attention @ V).transpose(0, 1).flatten(1))  # [length, width]
        return torch.cat(results)  # [tokens, width]

    def mean(self, x: Tensor) -> Tensor:
        """Mean pooling, in fp32: [tokens, width] -> [sentences, width]."""
        return self.pad(x.float()).sum(1) / self.is_token.sum(1, keepdim=True)
