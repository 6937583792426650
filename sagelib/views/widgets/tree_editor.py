"""Look at a tree, and correct it by clicking."""

from collections.abc import Callable
from dataclasses import replace

import ipywidgets
import pandas as pd

from sagelib.storage.files import digest, write_text
from sagelib.syntax.conllu import to_conllu
from sagelib.syntax.edits import EditedTrees, with_head, with_relation, with_root
from sagelib.syntax.parsers import Parser, parse
from sagelib.syntax.relations import meanings
from sagelib.syntax.svg import Mark, Marks, safe
from sagelib.syntax.tree import Tree
from sagelib.views import markup
from sagelib.views.drawings import PICKED, VIEWS, heard_by, neighbourhood_marks, path_between, path_marks
from sagelib.views.lesson import sentence_gloss, word_glosses
from sagelib.views.widgets.elements import Panel, SentenceBox, button, picker, row

INSPECT, MOVE = "Inspect", "Move an arc"


class TreeEditor(ipywidgets.VBox):
    """`tree` is the tree as it now stands. Every edit is saved at once, in `edits`."""

    def __init__(
        self,
        start: str | Tree = "寒风啃着他的耳朵。",
        corpus: pd.DataFrame | None = None,
        parser: str = "auto",
        edits: EditedTrees | None = None,
    ) -> None:
        self.parser, self.edits = parser, edits or EditedTrees()
        self.on_change: list[Callable[[Tree], None]] = []  # told of each tree that is opened or edited
        self.history: list[Tree] = []
        self.picked: list[int] = []
        self._superseded: set[Tree] = set()  # edits superseded here, of which a corpus may still hold a copy
        self._drawing_now = False

        narrow = {"style": {"button_width": "auto"}, "layout": {"width": "auto"}}
        self.view = ipywidgets.ToggleButtons(options=list(VIEWS), **narrow)
        self.mode = ipywidgets.ToggleButtons(options=[INSPECT, MOVE], **narrow)
        self.layers = ipywidgets.IntSlider(1, 1, 4, description="layers", layout={"width": "220px"})
        self.relation = ipywidgets.Dropdown(description="relation")
        self.buttons = {
            "Make root": button("Make root", lambda: self.edit(with_root, self.picked[0])),
            "Undo": button("Undo", self.undo),
            "Reset": button("Reset", lambda: self.edit(lambda _: self.original)),
            "Export": button("Export SVG and CoNLL-U", self.export),
        }
        self.drawing, self.status = Panel(self.click), Panel()
        sources = [SentenceBox(self.load)]
        if corpus is not None:
            sources.append(picker(corpus["text"], list(corpus.get("tree", corpus["text"])), self.load))
        controls = [row(*sources), row(self.view, self.mode, self.layers), row(self.relation, *self.buttons.values())]
        super().__init__([*controls, self.drawing, self.status])

        self.view.observe(lambda _: self._draw(), "value")
        self.layers.observe(lambda _: self._draw(), "value")
        self.mode.observe(lambda _: self._pick([]), "value")
        self.relation.observe(self._relabel, "value")
        self._load(start)

    @property
    def tree(self) -> Tree:
        return self.history[-1]

    def load(self, sentence: str | Tree) -> None:
        self.status.html = "Reading the sentence…"
        with self.status.showing_errors():
            self._load(sentence)

    def click(self, kind: str, number: str) -> None:
        node = int(number)
        if kind == "arc" or not self.picked or (self.mode.value == INSPECT and len(self.picked) == 2):
            self._pick([node] if node or self.mode.value == INSPECT else [])
        elif self.picked == [node]:
            self._pick([])
        elif self.mode.value == MOVE:
            self.edit(with_head, self.picked[0], node)
        else:
            self._pick([*self.picked, node])

    def edit(self, change: Callable[..., Tree], *arguments: object) -> None:
        with self.status.showing_errors():
            tree = change(self.tree, *arguments)
            if tree == self.tree:
                self._pick([])
            else:
                self._commit([*self.history, self.original if tree == self.original else tree])

    def undo(self) -> None:
        with self.status.showing_errors():
            self._commit(self.history[:-1] or self.history)

    def export(self) -> None:
        """Write the drawing as it is shown, and the tree. The name comes from the content, so none is overwritten."""
        with self.status.showing_errors():
            files = {".svg": self._svg(), ".conllu": to_conllu(self.tree)}
            name = f"exports/tree-{digest(files)[:8]}"
            for ending, content in files.items():
                write_text(self.edits.folder / (name + ending), content)
            self.status.html = f"Wrote {name}.svg and {name}.conllu"

    def _load(self, sentence: str | Tree) -> None:
        given = sentence if isinstance(sentence, Tree) else parse(sentence, self.parser)
        original = replace(given, edited=False)
        if given.edited and given.scheme == Parser.named(self.parser).scheme:
            original = parse(given.text, self.parser)
        tree = self.edits.load(given.scheme).get(given.text, original if given in self._superseded else given)
        self._prepare(original)
        self.original = original
        self._show([tree])

    def _prepare(self, original: Tree) -> None:
        """A subclass's chance to get ready for a sentence, or to refuse it, before anything has changed."""

    def _commit(self, history: list[Tree]) -> None:
        self.edits.save(history[-1])  # first, so that nothing is shown that was not saved
        self._superseded.update(tree for tree in self.history if tree.edited)
        self._show(history)

    def _show(self, history: list[Tree]) -> None:
        self.history = history
        self._pick([])
        for listener in self.on_change:
            listener(self.tree)

    def _pick(self, nodes: list[int]) -> None:
        self.picked = nodes
        self._draw()

    def _relabel(self, change: dict[str, str]) -> None:
        if not self._drawing_now:
            self.edit(with_relation, self.picked[0], change["new"])

    def _draw(self) -> None:
        tree = self.tree
        word = self.picked[0] if len(self.picked) == 1 else 0
        self.drawing.html = markup.caption(tree.text, sentence_gloss(tree.text)) + markup.scrolling(self._svg())
        self.status.html = self._hint()
        self.buttons["Make root"].disabled = not word or not tree.heads[word - 1]
        self.buttons["Undo"].disabled = len(self.history) < 2
        self.buttons["Reset"].disabled = tree == self.original
        known = dict.fromkeys((*self.original.relations, *tree.relations), "") | meanings(tree.scheme)
        self._drawing_now = True
        self.relation.options = [(f"{name}: {known[name]}".removesuffix(": "), name) for name in sorted(known)]
        self.relation.value, self.relation.disabled = tree.relations[word - 1] if word else None, not word
        self._drawing_now = False

    def _svg(self) -> str:
        return VIEWS[self.view.value](self.tree, word_glosses(), self._marks())

    def _marks(self) -> Marks:
        if not self.picked:
            return Marks()
        if self.mode.value == MOVE:
            return Marks({self.picked[0]: Mark(PICKED, "move")})
        if len(self.picked) == 2:
            return path_marks(self.tree, path_between(self.tree, *self.picked))
        return neighbourhood_marks(self.tree, self.picked[0], self.layers.value)

    def _hint(self) -> str:
        names = [safe(word) for word in ("Root", *self.tree.words)]
        if not self.picked:
            saved = f"✎ Saved in {self.edits.path(self.tree.scheme).name}. " if len(self.history) > 1 else ""
            return saved + (
                "Click the word to move." if self.mode.value == MOVE else "Click a word, or hover on an arc."
            )
        if self.mode.value == MOVE:
            return f"Now click the new head of {names[self.picked[0]]}, or Root."
        if len(self.picked) == 2:
            path = path_between(self.tree, *self.picked)
            return f"A path of length {len(path) - 1}: {' – '.join(names[node] for node in path)}"
        heard = ", ".join(names[node] for node in sorted(heard_by(self.tree, self.picked[0], self.layers.value)))
        return (
            f"* At layer {self.layers.value} of the paper's GCN, {names[self.picked[0]]} holds messages from: {heard}. "
            "Click a second word for the path to it."
        )
