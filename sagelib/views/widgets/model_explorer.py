"""The tree editor with a model beside it."""

import pandas as pd

from sagelib.metaphor.detector import Detector
from sagelib.metaphor.explain import Explainer
from sagelib.syntax.edits import EditedTrees
from sagelib.syntax.svg import Marks
from sagelib.syntax.tree import Tree
from sagelib.views.explanation import effect_marks, report, syntax_verdict
from sagelib.views.widgets.elements import Panel
from sagelib.views.widgets.tree_editor import MOVE, TreeEditor


class ModelExplorer(TreeEditor):
    def __init__(
        self,
        model: Detector,
        start: str | Tree = "寒风啃着他的耳朵。",
        corpus: pd.DataFrame | None = None,
        edits: EditedTrees | None = None,
    ) -> None:
        self.model, self.report, self.verdict = model, Panel(), Panel()
        self._explainers: dict[object, Explainer] = {}
        self.verdict.html = syntax_verdict(model, corpus)
        super().__init__(start, corpus, model.settings.parser, edits)
        self.children += (self.report, self.verdict)

    def explainer(self, tree: Tree) -> Explainer:
        """One for each way of cutting a text into words, so that an edit never runs the encoder."""
        if (key := (tree.text, tree.words, tree.scheme)) not in self._explainers:
            self._explainers[key] = Explainer(self.model, tree)
        return self._explainers[key]

    def _prepare(self, original: Tree) -> None:
        # The two classes stay the same through all edits, so that the numbers can be compared.
        self.contrast = self.explainer(original).contrast(original)

    def _show(self, history: list[Tree]) -> None:
        tree = history[-1]
        self._effects = effect_marks(self.explainer(tree), tree, self.contrast)
        trees = {"parser's": self.original}
        if len(history) > 1 and history[-2] != self.original:
            trees["before this edit"] = history[-2]
        if len(history) > 1 or tree.edited:
            trees["now"] = tree
        self.report.html = report(self.explainer, trees, self.contrast)
        super()._show(history)

    def _marks(self) -> Marks:
        chosen = super()._marks()
        if self.picked and self.mode.value != MOVE:
            return chosen
        return self._effects._replace(words={**self._effects.words, **chosen.words})
