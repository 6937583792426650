"""Sources and targets in their text, and the path that joins them in the tree."""

from collections.abc import Mapping

import pandas as pd
from IPython.display import display

from sagelib.formats.page import STYLE
from sagelib.mapping import report
from sagelib.mapping.metaphors import Metaphor
from sagelib.syntax.diagram import arc_diagram
from sagelib.syntax.svg import Mark, Marks
from sagelib.syntax.tree import Tree
from sagelib.views import markup
from sagelib.views.drawings import path_marks

SOURCE, TARGET = "#ffe3b3", "#dcedfa"  # as in formats/page.css


def path_drawing(tree: Tree, metaphor: Metaphor, glosses: Mapping[str, str] | None = None) -> str:
    """The tree with the path from the target to the source lit, under the path in words."""
    path = report.arcs_between(tree, metaphor)
    marks = path_marks(tree, path)
    ends = {path[0]: Mark(TARGET, "target"), path[-1]: Mark(SOURCE, "source")}
    said = report.describe(tree, path) if metaphor.target else f"{metaphor.source.text} has no target"
    drawing = arc_diagram(tree, glosses, Marks({**marks.words, **ends}, marks.arcs), markup.WIDTH)
    return markup.caption(said) + markup.scrolling(drawing, show=path[-1])


def show_path(tree: Tree, metaphor: Metaphor, glosses: Mapping[str, str] | None = None) -> None:
    display(markup.static(path_drawing(tree, metaphor, glosses)))


def show_marked(rows: pd.DataFrame, column: str = "predicted", glosses: bool = False) -> None:
    """The text with its metaphors marked. With `glosses`, each row stands alone above its English."""
    if glosses:
        rows = rows.drop(columns="offset", errors="ignore")
    notes = list(rows["gloss"]) if glosses else []
    display(markup.static(f"<style>{STYLE}</style>{report.KEY}{report.marked(rows, column, glosses=notes)}"))
