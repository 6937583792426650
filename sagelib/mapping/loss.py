"""What a mapping model is trained to lower. Each corpus labels other things, and is judged only on those."""

import torch
from torch import Tensor

from sagelib.mapping.decoding import cell_of
from sagelib.mapping.metaphors import Metaphor
from sagelib.mapping.model import TARGET, TYPES, Scores, pair_loss
from sagelib.mapping.tagger import category_loss, figure_loss
from sagelib.skeleton.replay import divergence

EVIDENCE_WEIGHT = 3.0  # in the replay, against the spans


def drift(now: tuple[Tensor, list[Tensor]], at_first: tuple[Tensor, list[Tensor]]) -> Tensor:
    """Return how far the spans' scores have moved, and each sentence's evidence, even far from the threshold."""
    moved = sum((new.logsumexp(0) - old.logsumexp(0)).square() for new, old in zip(now[1], at_first[1], strict=True))
    return divergence(now[0], at_first[0]) + EVIDENCE_WEIGHT * moved


def tagger_loss(
    evidence: Tensor, tags: Tensor, places: list[int], metaphors: list[Metaphor], is_judged: bool
) -> Tensor:
    """Return the loss of one sentence's evidence, if that is to be learned, and of its sources' categories."""
    cells = [cell_of(metaphor.source, places) for metaphor in metaphors]
    loss = figure_loss(evidence, cells) * is_judged
    if not tags.numel():  # a model with a regression, which has no categories
        return loss
    return sum((category_loss(tags, *cell, vars(m)) for cell, m in zip(cells, metaphors, strict=True)), loss)


def maps_loss(scores: Scores, labels: list[tuple[list[int], list[Metaphor], str]]) -> Tensor:
    """Return the loss of the maps. `labels` has, for each sentence, its places, its metaphors and its split."""
    is_span, unknown = (torch.zeros(scores.spans.shape, dtype=torch.bool) for _ in range(2))
    targets: dict[tuple[int, int, int], list[tuple[int, int]]] = {}
    table = scores.spans.clone()
    for number, (places, metaphors, split) in enumerate(labels):
        is_csr = split == "csr"
        unknown[number, 1:] = is_csr  # it marks similes alone
        for metaphor in metaphors:
            i, j = cell_of(metaphor.source, places)
            is_span[number, TYPES.index(metaphor.kind), i, j] = True
            if is_csr:  # and only a source's head word, so any span that ends with that is right
                table[number, 0, i, j] = scores.spans[number, 0, : i + 1, j].logsumexp(0)
                unknown[number, 0, :i, j] = True
                continue
            cells = targets.setdefault((number, i, j), [])
            if metaphor.target:
                cells.append(cell := cell_of(metaphor.target, places))
                is_span[number, TARGET, *cell] = True
    table = table.masked_fill((unknown & ~is_span).to(table.device), -torch.inf)
    return pair_loss(scores._replace(spans=table), is_span.to(table.device), targets)
