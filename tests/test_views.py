import io
import warnings

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from sagelib.views.plots import plot_confusion, plot_probabilities
from sagelib.views.theme import use_theme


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
