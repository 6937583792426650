"""What the model explorer shows, from plain functions."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress

import pandas as pd
from IPython.display import HTML
from matplotlib.colors import LinearSegmentedColormap, to_hex

from sagelib.errors import UserError
from sagelib.formats.text import safe
from sagelib.metaphor import LABELS
from sagelib.metaphor.corpus import read
from sagelib.metaphor.detector import Detector
from sagelib.metaphor.explain import METAPHOR, Contrast, Explainer, syntax_influence, tree_influence
from sagelib.skeleton.behaviour import is_patched
from sagelib.syntax.diagram import arc_diagram
from sagelib.syntax.svg import Mark, Marks
from sagelib.syntax.tree import Tree
from sagelib.views import markup
from sagelib.views.lesson import glosses_in, sentence_gloss
from sagelib.views.theme import COLOURS, INK

FULL_COLOUR = 3.0  # logits. Fixed, so that a tiny effect stays pale however tiny the others are.
SLIGHT = 0.03  # a syntax branch that moves less probability than this hardly matters
STRONGEST = 6  # words
CONTRASTS = [(METAPHOR, "literal"), ("verb", "literal"), ("noun", "literal"), ("verb", "noun")]
METHOD = (
    "The margin is the logit of one class minus that of the other. Each number in the drawing is the change in the "
    "margin when that word is masked, or that arc removed. So a word with a negative number (purple) supports the "
    f"first class, and one with a positive number (green) supports the second. Full colour is ±{FULL_COLOUR:.0f}."
)
WORD_SCALE = LinearSegmentedColormap.from_list("words", ["#b79be0", "#ffffff", "#5fcfa6"], N=255)
ARC_SCALE = LinearSegmentedColormap.from_list("arcs", ["#6a2fb8", "#d3d7dc", "#007a52"], N=255)


def effect_marks(explainer: Explainer, tree: Tree, contrast: Contrast) -> Marks:
    """The strongest come first."""

    def marks(effects: list[float], scale: LinearSegmentedColormap, digits: int) -> dict[int, Mark]:
        return {
            word: Mark(_shade(scale, effect), f"{effect:+z.{digits}f}")
            if math.isfinite(effect)
            else Mark(_shade(scale, 0), "undefined")
            for word, effect in sorted(enumerate(effects, 1), key=lambda pair: -abs(pair[1]))
        }

    words, arcs = explainer.word_effects(tree, contrast), explainer.arc_effects(tree, contrast)
    legend = [
        Mark(to_hex(WORD_SCALE(end)), f"{sign} supports {name}")
        for end, sign, name in zip((0.0, 1.0), "−+", contrast, strict=True)
    ]
    legend.append(Mark("", "Numbers: the change in {} − {} without it.".format(*contrast)))
    return Marks(marks(words, WORD_SCALE, 1), marks(arcs, ARC_SCALE, 2), legend)


def strongest_words(tree: Tree, marks: Marks) -> str:
    """From `effect_marks`. In a widget, a click on one picks it."""
    style = f"padding:1px 6px;border-radius:4px;white-space:nowrap;color:{INK}"
    chips = [
        f'<span data-click="strongest {word}" style="{style};background:{mark.colour}">'
        f"{safe(tree.words[word - 1])} {mark.note}</span>"
        for word, mark in list(marks.words.items())[:STRONGEST]
    ]
    return f"Strongest words: {' '.join(chips)}"


def report(explainer_of: Callable[[Tree], Explainer], trees: Mapping[str, Tree], contrast: Contrast) -> str:
    """For each named tree, its prediction, the three probabilities, the margin and, if the model has one, its split."""
    try:
        splits, limit = [explainer_of(tree).split(tree, contrast) for tree in trees.values()], ""
    except UserError as error:
        splits, limit = [{} for _ in trees], f"<div>The margin is not split: {safe(str(error))}.</div>"
    rows = []
    for (name, tree), split in zip(trees.items(), splits, strict=True):
        p, margin = explainer_of(tree).probabilities(tree), explainer_of(tree).margin(tree, contrast)
        cells = [f"{markup.bar(p[label], COLOURS[label])} {p[label]:.1%}" for label in LABELS]
        rows.append(
            [
                name,
                f"<b>{max(LABELS, key=p.__getitem__)}</b>",
                *cells,
                f"<b>{margin:+z.2f}</b>",
                *(f"{term:+z.2f}" for term in split.values()),
            ]
        )
    first, second = contrast
    terms = [] if limit else ["= semantic", "+ syntax", "+ bias"]
    return markup.table(["tree", "prediction", *LABELS, f"margin, {first} − {second}", *terms], rows) + limit


def syntax_verdict(model: Detector, corpus: pd.DataFrame | None = None) -> str:
    """How much trees matter to this model, measured on about 30 sentences of the corpus, or else of the sample."""
    if not model.settings.syntax:
        return "<b>This model has no syntax branch:</b> no edit can change its prediction."
    rows = read("sample:dev") if corpus is None else corpus.sample(min(30, len(corpus)), random_state=0)
    moved = None
    if not is_patched(model.sage):  # in a model of one's own, x_syn may be absent, or hold more than the tree
        with suppress(UserError):  # as its logits may not be equation (8)
            subject, change, moved = "syntax branch", "the average tree's vector", syntax_influence(model, rows)
    if moved is None:
        subject, change, moved = "tree", "a random tree", tree_influence(model, rows)
    verdict = "hardly matters" if moved < SLIGHT else "matters"
    return (
        f"<b>The {subject} {verdict} to this model:</b> on {len(rows)} sentences, giving each {change} "
        f"moves {moved:.1%} of the probability."
    )


def show_explanation(model: Detector, tree: Tree, edited: Tree | None = None) -> HTML:
    """The model explorer's static twin: for one tree, or for a tree and an edit of it."""
    shown = edited or tree
    explainers = {words: Explainer(model, each) for words, each in {shown.words: shown, tree.words: tree}.items()}
    explainer = explainers[shown.words]
    contrast, trees = explainer.contrast(shown), {"as given": tree} | ({"edited": edited} if edited else {})
    marks = effect_marks(explainer, shown, contrast)
    drawing = arc_diagram(shown, glosses_in(tree.text), marks, markup.WIDTH)
    table = report(lambda each: explainers[each.words], trees, contrast)
    parts = [markup.caption(tree.text, sentence_gloss(tree.text)), table]
    parts += [markup.scrolling(drawing), f"<p>{strongest_words(shown, marks)}</p>"]
    return markup.static("".join([*parts, f"<p>{syntax_verdict(model)}</p>"]))


def _shade(scale: LinearSegmentedColormap, effect: float) -> str:
    return to_hex(scale(0.5 + effect / FULL_COLOUR / 2))
