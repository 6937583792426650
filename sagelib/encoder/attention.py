"""`Sentences.attend`, computed in the way that is fastest on each device. A test shows that the results are equal."""

import functools
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from sagelib.encoder.sentences import Sentences


class FastSentences(Sentences):
    def __init__(self, lengths: Sequence[int], device: torch.device) -> None:
        super().__init__(lengths, device)
        self.on_gpu = device.type != "cpu"

    def attend(self, q: Tensor, k: Tensor, v: Tensor, heads: int) -> Tensor:
        def attention(*qkv: Tensor, mask: Tensor | None = None) -> Tensor:  # [sentences, length, width] each
            q, k, v = (x.unflatten(-1, (heads, -1)).transpose(1, 2) for x in qkv)
            return nn.functional.scaled_dot_product_attention(q, k, v, mask).transpose(1, 2).flatten(2)

        if self.on_gpu:  # a GPU prefers one large job, even with padding
            return self.pack(attention(*map(self.pad, (q, k, v)), mask=self.is_token[:, None, None, :]))
        with torch.autocast("cpu", enabled=False):  # a CPU is fastest with one sentence at a time, in fp32
            if q.requires_grad and heads > 1:  # and finds the gradients of small heads sooner with the formula
                return self._written_out(q.float(), k.float(), v.float(), heads)
            each = (x.float()[None].split(self.lengths, dim=1) for x in (q, k, v))
            return torch.cat(list(map(attention, *each)), dim=1)[0]

    def _written_out(self, q: Tensor, k: Tensor, v: Tensor, heads: int) -> Tensor:
        scaled = q * (q.shape[1] // heads) ** -0.5
        each = (x.unflatten(-1, (heads, -1)).transpose(0, 1).split(self.lengths, dim=1) for x in (scaled, k, v))
        parts = [q.bmm(k.mT).softmax(-1).bmm(v) for q, k, v in zip(*each, strict=True)]  # [heads, length, d] each
        return torch.cat([part.transpose(0, 1) for part in parts]).flatten(1)


def fastest_sentences(lengths: Sequence[int], device: torch.device) -> Sentences:
    """Return a batch with the fast attention, unless someone has changed what the plain one computes."""
    return (FastSentences if _equals_fast(Sentences.attend) else Sentences)(lengths, device)


@functools.cache
def _equals_fast(attend: Callable[..., Tensor]) -> bool:
    cpu, lengths = torch.device("cpu"), [3, 40]
    q, k, v = torch.arange(3 * sum(lengths) * 8.0).square().sin().view(3, -1, 8)
    with torch.autocast("cpu", enabled=False), torch.random.fork_rng(devices=[]):
        plain, fast = attend(Sentences(lengths, cpu), q, k, v, 2), FastSentences(lengths, cpu).attend(q, k, v, 2)
    return torch.allclose(plain, fast, atol=1e-5)
