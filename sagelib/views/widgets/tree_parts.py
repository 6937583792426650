"""Two parts of the tree editor: its drawing, and the controls for one word."""

from collections.abc import Callable

import ipywidgets

from sagelib.syntax.diagram import arc_diagram
from sagelib.syntax.edits import ROOT_RELATIONS, with_join, with_relation, with_root, with_split, with_tag
from sagelib.syntax.relations import TAGS, meanings
from sagelib.syntax.svg import Marks
from sagelib.syntax.tree import Tree
from sagelib.views import markup
from sagelib.views.drawings import VIEWS
from sagelib.views.lesson import glosses_in, sentence_gloss
from sagelib.views.widgets.elements import Choice, Panel, button, group, tabs

FIT, ZOOMS = "Fit", {"50%": 0.5, "75%": 0.75, "100%": 1.0, "150%": 1.5}
SMALLEST_FIT = 0.8  # arcs that would need less go on in further lines


class TreeDrawing(Panel):
    """`controls` choose the view and the zoom."""

    def __init__(self, on_click: Callable[..., None]) -> None:
        super().__init__(on_click)
        self.view = tabs(VIEWS)
        self.zoom = ipywidgets.Dropdown(options=[FIT, *ZOOMS], tooltip="Zoom", layout={"width": "70px"})
        self.controls = ipywidgets.HBox([self.view, group("Zoom", self.zoom)]).add_class("sage-row")
        for control in (self.view, self.zoom):
            control.observe(lambda _: self.show(*self._shown), "value")

    def show(self, tree: Tree, marks: Marks, focus: int, shows: str) -> None:
        """Draw a tree. The legend stands outside it, so that it does not scroll away. `shows` is for `Frame`."""
        self._shown, zoom = (tree, marks, focus, shows), self.zoom.value
        drawing = f'<div style="zoom:{ZOOMS.get(zoom, 1)}">{self._svg(marks._replace(legend=()))}</div>'
        caption = markup.caption(tree.text, sentence_gloss(tree.text))
        fit = "sage-fit" * (zoom == FIT)
        frame = f'<div class="{fit}" data-shows="{shows}">{markup.scrolling(drawing, focus)}</div>'
        self.html = caption + frame + markup.legend(marks.legend)

    def svg(self) -> str:
        return self._svg(self._shown[1])

    def _svg(self, marks: Marks) -> str:
        tree, view = self._shown[0], VIEWS[self.view.value]
        wrapping = [(markup.WIDTH - 40) / ZOOMS.get(self.zoom.value, SMALLEST_FIT)] if view is arc_diagram else []
        return view(tree, glosses_in(tree.text), marks, *wrapping)


class WordTools(ipywidgets.HBox):
    """`edit` gets a function of `syntax.edits`, and its arguments after the tree."""

    def __init__(self, edit: Callable[..., None]) -> None:
        self._word = 0
        self.relation = Choice(lambda name: edit(with_relation, self._word, name), "The relation to its head", 180)
        self.tag = Choice(lambda name: edit(with_tag, self._word, name), "Its part of speech", 85)
        self.split = Choice(lambda length: edit(with_split, self._word, length), "Cut the word in two", 110)
        self.buttons = {
            "Make root": button("Make root", lambda: edit(with_root, self._word)),
            "Join": button("Join with next", lambda: edit(with_join, self._word)),
        }
        arcs = group("Relation", self.relation, self.buttons["Make root"])
        super().__init__([arcs, group("Tag", self.tag), group("Cut", self.split, self.buttons["Join"])])
        self.add_class("sage-row").add_class("sage-bar")

    def show(self, tree: Tree, word: int, original: Tree) -> None:
        """With word 0, every control is off."""
        self._word, text = word, tree.words[word - 1] if word else ""
        known = dict.fromkeys((*original.relations, *tree.relations), "") | meanings(tree.scheme) if word else {}
        names = sorted(
            known.keys() - ({*ROOT_RELATIONS} - {tree.relations[word - 1]} if tree.heads[word - 1] else set())
        )
        relations = {name: f"{name}: {known[name]}".removesuffix(": ") for name in names}
        tags = sorted({*TAGS.get(tree.scheme, ()), *original.tags, *tree.tags}) if word else []
        self.relation.show(relations, tree.relations[word - 1])
        self.tag.show({tag: tag for tag in tags}, tree.tags[word - 1])
        self.split.show({n: f"{text[:n]} | {text[n:]}" for n in range(1, len(text))}, otherwise="Split…")
        self.buttons["Make root"].disabled = not word or not tree.heads[word - 1]
        self.buttons["Join"].disabled = word in (0, len(tree.words))
