import cmath
import math
from itertools import combinations_with_replacement, product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sagelib.encoder import Sentences
from sagelib.pointer.lstm import BiLSTM
from sagelib.pointer.model import GlobalPointer, span_loss
from sagelib.pointer.windows import windows

LENGTHS = [3, 1, 5]
CHARACTERS = Sentences(LENGTHS, torch.device("cpu"))


@pytest.mark.parametrize("rope", [True, False])
def test_scores_equal_a_loop_over_spans(rope):
    """With each pair of numbers as one complex number, RoPE is a product with e^(i * angle * distance)."""
    torch.manual_seed(0)
    pointer, h = GlobalPointer(7, 2, 4, rope).requires_grad_(False), torch.randn(sum(LENGTHS), 7)
    expected = torch.full((3, 2, 5, 5), -math.inf)
    for sentence, rows in enumerate(h.split(LENGTHS)):
        z = torch.view_as_complex(pointer.qk(rows).view(len(rows), 2, 2, 2, 2)).tolist()  # [i][type][q or k][pair]
        for kind, (i, j) in product(range(2), combinations_with_replacement(range(len(rows)), 2)):
            turns = [cmath.exp(1j * (j - i) * speed * rope) for speed in (1, 0.01)]
            pairs = zip(z[i][kind][0], z[j][kind][1], turns, strict=True)
            expected[sentence, kind, i, j] = sum((q.conjugate() * k * turn).real for q, k, turn in pairs) / 2
    assert torch.allclose(pointer(h, CHARACTERS), expected, atol=1e-5)


@pytest.mark.parametrize("scale", [1, 50])
def test_the_loss_equals_a_loop_over_spans_and_its_gradient_is_finite(scale):
    torch.manual_seed(0)
    pointer = GlobalPointer(7, 2, 4, True)
    scores = pointer(torch.randn(sum(LENGTHS), 7), CHARACTERS) * scale
    gold = {(0, 0, 0, 2), (0, 0, 1, 1), (2, 1, 0, 4)}
    is_entity = torch.zeros(scores.shape, dtype=torch.bool)
    is_entity[tuple(zip(*gold, strict=True))] = True
    expected = 0
    for (sentence, length), kind in product(enumerate(LENGTHS), range(2)):
        spans = [(sentence, kind, *span) for span in combinations_with_replacement(range(length), 2)]
        expected += math.log(1 + sum(math.exp(-scores[span].item()) for span in spans if span in gold))
        expected += math.log(1 + sum(math.exp(scores[span].item()) for span in spans if span not in gold))
    loss = span_loss(scores, is_entity)
    assert loss.item() == pytest.approx(expected / 6, rel=1e-5)
    loss.backward()
    assert pointer.qk.weight.grad.isfinite().all()


def test_the_bilstm_reads_each_sentence_as_it_would_alone():
    torch.manual_seed(0)
    layer, h = BiLSTM(7, 3), torch.randn(sum(LENGTHS), 7)
    alone = [
        torch.cat([layer.onward(x)[0], layer.back(x.flip(0))[0].flip(0)], 1) for x in layer.narrow(h).split(LENGTHS)
    ]
    assert torch.allclose(layer(h, CHARACTERS), torch.cat(alone), atol=1e-5)


@given(st.integers(1, 70), st.integers(4, 17))
def test_one_window_answers_for_each_span_and_holds_it_if_it_is_short(length, size):
    found = list(windows(length, size))
    assert {window.end - window.start for window in found} == {min(length, size)}
    for start, end in combinations_with_replacement(range(length), 2):
        (window,) = (window for window in found if window.answers_for(start, end))
        assert window.start <= start <= end < window.end or end - start + 1 > size // 2
