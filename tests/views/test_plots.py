import io
import re
import warnings
from itertools import combinations

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from sagelib import Tree
from sagelib.ner.entities import Entity
from sagelib.views.plots import plot_confusion, plot_probabilities
from sagelib.views.spans import span_diagram
from sagelib.views.theme import use_theme
from sagelib.views.trees import plot_adjacency, plot_hierarchy


@pytest.fixture(autouse=True)
def themed():
    use_theme()
    yield
    plt.close("all")


def test_chinese_has_glyphs_and_dollar_signs_stay_text():
    text = r"寒风啃着耳朵 $\oops{$ <b>"
    ax = plot_probabilities(pd.DataFrame([{"text": text, "p_literal": 0.1, "p_verb": 0.6, "p_noun": 0.3}]), "title")
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # a missing glyph is a warning
        ax.figure.savefig(io.BytesIO())
    assert ax.get_yticklabels()[0].get_text() == text
    assert [bar.get_x() for bar in ax.patches] == pytest.approx([0, 0.1, 0.7])


def test_a_confusion_matrix_has_gold_in_its_rows():
    ax = plot_confusion(["literal"] * 4, ["literal", "noun", "noun", "noun"], "title")
    assert [cell.get_text() for cell in ax.texts[:4]] == ["1\n25%", "0\n0%", "3\n75%", "0\n0%"]


@pytest.mark.parametrize(
    "heads", [[0] + [1] * 29, range(30), [n // 3 + (n > 0) for n in range(30)]], ids=["star", "chain", "bush"]
)
def test_no_boxes_overlap_in_a_hierarchy_of_30_words(heads):
    words = ["晚风", "啃", "中华人民共和国", r"$\x$", "。"] * 6
    tree = Tree("".join(words), words, heads, ["nmod:assmod", "dep", "parataxis:prnmod"] * 10)
    ax = plot_hierarchy(tree.to_networkx(), "title")
    ax.figure.canvas.draw()
    boxes = [text.get_bbox_patch().get_window_extent() for text in ax.texts]
    assert len(boxes) == 31
    assert not [pair for pair in combinations(boxes, 2) if pair[0].overlaps(pair[1])]


def test_the_adjacency_matrix_has_heads_in_its_rows():
    ax = plot_adjacency(Tree("风吹", ["风", "吹"], [2, 0], ["nsubj", "ROOT"]).to_networkx(), "title")
    assert ax.collections[0].get_array().tolist() == [[0, 0, 1], [0, 0, 0], [0, 1, 0]]


def test_an_entity_is_kept_on_one_line_or_else_says_that_it_goes_on():
    text = "王" * 60
    for end, labels in [(25, ["PER"]), (43, ["PER …", "… PER"])]:
        drawing = span_diagram(text, [Entity.at(text, 20, end, "PER")])
        assert re.findall(r">([^<>:]*PER[^<>]*)</text>", drawing) == labels
