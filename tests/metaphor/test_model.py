"""Each part of SaGE beside something independent."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from strategies import trees

from sagelib.encoder import Sentences
from sagelib.metaphor import LABELS
from sagelib.metaphor.model import SaGE, SyntaxBranch, TransformerLayer
from sagelib.metaphor.presets import preset
from sagelib.metaphor.scores import score
from sagelib.metaphor.vocabulary import Vocabulary
from sagelib.syntax.graph import to_graph

CPU = torch.device("cpu")


def gcn_by_loop(branch, vocabulary, tree):
    """Equations (5)-(7) for one tree, from its heads, one message at a time."""
    x = [branch.words.weight[1], *(branch.words.weight[vocabulary.words.get(word, 0)] for word in tree.words)]
    for layer in branch.layers:
        W, b = layer.linear.weight.T, layer.linear.bias
        sums = [0] * len(x)
        for word, (head, relation) in enumerate(zip(tree.heads, tree.relations, strict=True), 1):
            down, up = branch.relations.weight[2 * vocabulary.relations.get(relation, 0) :][:2]
            sums[word] = sums[word] + torch.cat([x[head], down]) @ W + b
            sums[head] = sums[head] + torch.cat([x[word], up]) @ W + b
        x = [total.relu() for total in sums]
    return torch.stack(x).mean(0)


@given(st.lists(trees(), min_size=1, max_size=3), st.integers(1, 4))
def test_the_gcn_equals_a_loop_over_edges(batch, depth):
    torch.manual_seed(0)
    vocabulary = Vocabulary.of(batch[:1], min_count=1)  # the other trees bring unknown words and relations
    branch = SyntaxBranch(vocabulary, preset("full", size=8, gcn_layers=depth))
    expected = torch.stack([gcn_by_loop(branch, vocabulary, tree) for tree in batch])
    actual = branch(vocabulary.batch([to_graph(tree) for tree in batch], CPU))
    torch.testing.assert_close(actual, expected, atol=1e-5, rtol=1e-4)


def test_equation_2_equals_torchs_own_layer_on_each_sentence():
    torch.manual_seed(0)
    ours, theirs = TransformerLayer(12, 20, 0.3).eval(), torch.nn.TransformerEncoderLayer(12, 1, 20).eval()
    theirs.self_attn.in_proj_weight, theirs.self_attn.in_proj_bias = ours.qkv.weight, ours.qkv.bias
    theirs.self_attn.out_proj, theirs.linear1, theirs.linear2 = ours.output, ours.expand, ours.contract
    E, lengths = torch.randn(11, 12), [3, 1, 7]
    torch.testing.assert_close(ours(E, Sentences(lengths, CPU)), torch.cat([theirs(x) for x in E.split(lengths)]))


def test_with_both_switches_off_it_is_a_linear_map_of_the_mean():
    model, E = SaGE(12, Vocabulary([], []), preset("encoder-only")).eval(), torch.randn(5, 12)
    means = torch.stack([E[:2].mean(0), E[2:].mean(0)])
    torch.testing.assert_close(model(E, Sentences([2, 3], CPU), None), model.classify(model.semantic.project(means)))


@pytest.mark.parametrize(
    ("name", "transformer", "syntax"),
    [
        ("quick", True, True),
        ("full", True, True),
        ("paper", True, True),
        ("no-syntax", True, False),
        ("encoder-only", False, False),
        ("encoder-plus-syntax", False, True),
    ],
)
def test_presets_are_one_model_with_two_switches(name, transformer, syntax):
    model = SaGE(12, Vocabulary([], []), preset(name))
    assert (model.semantic.transformer is not None, model.syntax is not None) == (transformer, syntax)


@pytest.mark.parametrize(("seed", "size", "classes"), [(0, 300, 3), (1, 7, 3), (2, 40, 2), (3, 1, 1)])
def test_scores_equal_scikit_learns(seed, size, classes):
    gold, predicted = np.random.default_rng(seed).choice(LABELS[:classes], (2, size))
    ours, theirs = (
        score(gold, predicted),
        metrics.classification_report(gold, predicted, output_dict=True, zero_division=0),
    )
    assert ours["accuracy"] == pytest.approx(theirs["accuracy"])
    assert ours["macro_f1"] == pytest.approx(theirs["macro avg"]["f1-score"])
    for label in set(gold):
        assert list(ours["per_class"][label].values()) == pytest.approx(list(theirs[label].values()))
    assert ours["confusion_matrix"][0][1] == sum((gold == "literal") & (predicted == "verb"))


def test_the_interval_matches_resampling_the_sentences():
    rng = np.random.default_rng(0)
    gold = rng.choice(3, 400, p=[0.1, 0.45, 0.45])
    predicted = np.where(rng.random(400) < 0.7, gold, rng.choice(3, 400))
    resampled = [metrics.f1_score(gold[rows], predicted[rows], average="macro") for rows in rng.choice(400, (600, 400))]
    interval = score(np.take(LABELS, gold), np.take(LABELS, predicted))["macro_f1_interval"]
    assert interval == pytest.approx(np.percentile(resampled, [2.5, 97.5]), abs=0.007)
