"""Learning from a few sentences without forgetting the rest, by replaying the starting model's own answers.

Each step also takes some sentences of the sample, and keeps the model's scores for them close to those that it began
with. This is knowledge distillation, and needs neither labels nor the corpus that the model first learned from.
"""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, TypeVar

import pandas as pd
import torch
from torch import Tensor, nn

from sagelib.formats.text import bare
from sagelib.skeleton.model import TaskModel

Item = TypeVar("Item")

BATCH = 16  # sentences that are replayed in a step
TEMPERATURE = 2.0  # softens the probabilities, so that a score is held in place even far from the threshold
NOISE, COPIES = 0.5, 4  # the most that is added to a sentence's states, in standard deviations, and in how many copies
SPARED = 6  # one in this many of the sample's sentences is never replayed, and so can show what training changed


def spared(sample: pd.DataFrame) -> list[str]:
    return list(sample["text"][::SPARED])


def replayed(model: TaskModel, sample: pd.DataFrame, own: Sequence[str], disputed: Collection[str] = ()) -> list[Any]:
    """Return the examples to replay: the sample's, but for the user's own and any that hold disputed words."""
    texts, taken = list(sample["text"].drop(sample.index[::SPARED])), set(map(bare, own))
    is_free = [bare(text) not in taken and not any(words in text for words in disputed) for text in texts]
    return [example for example in model.with_states(list(model.examples(texts))) if is_free[example.row]]


def with_noise(examples: list[Any]) -> list[Any]:
    """Return several copies of each example, with noise in its frozen states, to stand for text unlike the sample."""

    def noisy(x: Tensor) -> Tensor:
        shared = torch.randn(x.shape[1])  # moves the whole sentence, as another style would
        return x + NOISE * torch.rand(()) * x.std() * (torch.randn(x.shape) + shared)

    if any(example.states is None for example in examples):  # the encoder is being fine-tuned
        return examples
    return [example._replace(states=noisy(example.states)) for _ in range(COPIES) for example in examples]


def divergence(now: Tensor, at_first: Tensor) -> Tensor:
    """Return the Kullback-Leibler divergence of the softened probabilities of some spans, summed over them."""
    is_span = at_first.isfinite()
    now, at_first = now[is_span].float() / TEMPERATURE, at_first[is_span].float() / TEMPERATURE
    cross_entropy = partial(nn.functional.binary_cross_entropy_with_logits, target=at_first.sigmoid(), reduction="sum")
    return TEMPERATURE * (cross_entropy(now) - cross_entropy(at_first))


def with_replay(
    loss_of: Callable[[list[Item]], Tensor],
    scores_of: Callable[[list[Any]], Any],
    examples: list[Any],
    weight: float,
    drift: Callable[[Any, Any], Tensor] = divergence,
) -> Callable[[list[Item]], Tensor]:
    """Return a loss that also counts how far the model has moved, on a batch of the examples, from where it is now.

    Args:
        loss_of: the task's own loss.
        scores_of: gives the model's scores for some examples.
        examples: to replay. With none, the task's own loss is returned.
        weight: of the replay, against the task's own loss.
        drift: gives the distance of a batch's scores from those that it had at first.
    """
    by_length = sorted(examples, key=lambda example: len(example.tokens))
    batches = [by_length[start : start + BATCH] for start in range(0, len(by_length), BATCH)]
    with torch.no_grad():
        at_first = list(map(scores_of, batches))

    def loss_with_replay(batch: list[Item]) -> Tensor:
        number = int(torch.randint(len(batches), ()))
        moved = drift(scores_of(batches[number]), at_first[number])
        return loss_of(batch) + weight * moved / len(batches[number])

    return loss_with_replay if batches else loss_of
