"""What the model explorer shows, from plain functions."""

import math
from collections.abc import Callable, Mapping

import pandas as pd
from IPython.display import HTML
from matplotlib.colors import LinearSegmentedColormap, to_hex

from sagelib.errors import UserError
from sagelib.metaphor import LABELS
from sagelib.metaphor.corpus import read
from sagelib.metaphor.detector import Detector
from sagelib.metaphor.explain import Contrast, Explainer, syntax_influence, tree_influence
from sagelib.syntax.diagram import arc_diagram
from sagelib.syntax.svg import Mark, Marks, safe
from sagelib.syntax.tree import Tree
from sagelib.views import markup
from sagelib.views.lesson import sentence_gloss, word_glosses
from sagelib.views.theme import COLOURS

FULL_COLOUR = 3.0  # logits. Fixed, so that a tiny effect stays pale however tiny the others are.
SLIGHT = 0.03  # a syntax branch that moves less probability than this hardly matters
WORD_SCALE = LinearSegmentedColormap.from_list("words", ["#b79be0", "#ffffff", "#5fcfa6"], N=255)
ARC_SCALE = LinearSegmentedColormap.from_list("arcs", ["#6a2fb8", "#d3d7dc", "#007a52"], N=255)


def effect_marks(explainer: Explainer, tree: Tree, contrast: Contrast) -> Marks:
    def marks(effects: list[float], scale: LinearSegmentedColormap, digits: int) -> dict[int, Mark]:
        return {
            word: Mark(to_hex(scale(0.5 + effect / FULL_COLOUR / 2)), f"{effect:+z.{digits}f}")
            if math.isfinite(effect)
            else Mark(to_hex(scale(0.5)), "undefined")
            for word, effect in enumerate(effects, 1)
        }

    words, arcs = explainer.word_effects(tree, contrast), explainer.arc_effects(tree, contrast)
    return Marks(marks(words, WORD_SCALE, 1), marks(arcs, ARC_SCALE, 2))


def report(explainer_of: Callable[[Tree], Explainer], trees: Mapping[str, Tree], contrast: Contrast) -> str:
    """For each named tree, the three probabilities, the margin and, if the model has one, its split."""
    try:
        splits, limit = [explainer_of(tree).split(tree, contrast) for tree in trees.values()], ""
    except UserError as error:
        splits, limit = [{} for _ in trees], f" <b>Not shown:</b> {safe(str(error))}."
    rows = []
    for (name, tree), split in zip(trees.items(), splits, strict=True):
        p, margin = explainer_of(tree).probabilities(tree), explainer_of(tree).margin(tree, contrast)
        cells = [f"{markup.bar(p[label], COLOURS[label])} {p[label]:.1%}" for label in LABELS]
        rows.append([name, *cells, f"<b>{margin:+z.2f}</b>", *(f"{term:+z.2f}" for term in split.values())])
    first, second = contrast
    terms = [] if limit else ["= semantic", "+ syntax", "+ bias"]
    return markup.table(["tree", *LABELS, f"margin, {first} − {second}", *terms], rows) + (
        f'<p style="margin:4px 0">The numbers in the drawing are the change in that margin, in logits, when a word is '
        f"masked or an arc removed. Purple (−): the answer <b>{first}</b> leans on it. Green (+): it tells against. "
        f"Full colour is ±{FULL_COLOUR:.0f}.{limit}</p>"
    )


def syntax_verdict(model: Detector, corpus: pd.DataFrame | None = None) -> str:
    """How much trees matter to this model, measured on about 30 sentences of the corpus, or else of the sample."""
    if not model.settings.syntax:
        return "<b>This model has no syntax branch:</b> no edit can change its answer."
    rows = read("sample:dev") if corpus is None else corpus.sample(min(30, len(corpus)), random_state=0)
    if model.partner or model.running_code():  # x_syn may then be absent, or hold more than the tree
        subject, change, moved = "tree", "a random tree", tree_influence(model, rows)
    else:
        subject, change, moved = "syntax branch", "the average tree's vector", syntax_influence(model, rows)
    verdict = "hardly matters" if moved < SLIGHT else "matters"
    return (
        f"<b>The {subject} {verdict} to this model:</b> on {len(rows)} sentences, giving each {change} "
        f"moves {moved:.1%} of the probability."
    )


def show_explanation(model: Detector, tree: Tree, edited: Tree | None = None) -> HTML:
    """The model explorer's static twin: for one tree, or for a tree and an edit of it."""
    explainer = Explainer(model, tree)
    contrast, shown = explainer.contrast(tree), edited or tree
    trees = {"as given": tree} | ({"edited": edited} if edited else {})
    drawing = arc_diagram(shown, word_glosses(), effect_marks(explainer, shown, contrast))
    parts = [markup.caption(tree.text, sentence_gloss(tree.text)), markup.scrolling(drawing)]
    return markup.static(
        "".join([*parts, report(lambda _: explainer, trees, contrast), f"<p>{syntax_verdict(model)}</p>"])
    )
