"""Judging a model's code by what it does, on a small fixed input. No source is read, so no kind of edit is special."""

import inspect
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain

import torch
from torch import Tensor, nn

from sagelib.encoder import Encoder, Sentences

TOLERANCE = {"rtol": 2e-4, "atol": 2e-5}  # well above the differences in rounding between processors


class StandIn(Encoder):
    """An encoder with no weights. A token's vector depends on its id and its position, and on no machine."""

    def __init__(self, encoder: Encoder) -> None:
        nn.Module.__init__(self)
        self.tokenizer, self.width, self.max_tokens = encoder.tokenizer, encoder.width, encoder.max_tokens

    def forward(self, ids: Sequence[list[int]]) -> Tensor:
        tokens = torch.tensor([token + at / 7 for own in ids for at, token in enumerate(own)], dtype=torch.float64)
        return ((tokens[:, None] + 1) * torch.arange(1, self.width + 1)).sin().float()  # [tokens, width]


def sampled(outputs: Tensor | Sequence[Tensor]) -> list[float]:
    """Return some evenly spaced values from each of a model's outputs."""
    parts = [x[x.isfinite()] for x in ([outputs] if isinstance(outputs, Tensor) else outputs)]
    return [value for x in parts for value in x[:: max(1, len(x) // 24)].tolist()]


def agree(now: Sequence[float], saved: Sequence[float] | None) -> bool:
    if not isinstance(saved, list) or len(now) != len(saved):
        return False
    return torch.allclose(torch.tensor(now), torch.tensor(saved, dtype=torch.float32), equal_nan=True, **TOLERANCE)


def is_patched(head: nn.Module) -> bool:
    """Return whether any layer of a model, or any method of one, was defined outside sagelib and torch."""
    classes = [Sentences, *map(type, head.modules())]
    members = chain.from_iterable(vars(owner).values() for owner in (*classes, *head.modules()))
    code = [*classes, *(member for member in members if inspect.isfunction(member) or inspect.ismethod(member))]
    return any(str(each.__module__).partition(".")[0] not in ("sagelib", "torch") for each in code)


@contextmanager
def unnoticed() -> Iterator[None]:
    """Run something with random numbers of its own and no messages, so that it changes nothing for what follows."""
    earlier = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            yield
    finally:
        logging.disable(earlier)
