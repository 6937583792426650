"""The tree editor with a model beside it."""

import ipywidgets
import pandas as pd

from sagelib.metaphor.detector import Detector
from sagelib.metaphor.explain import Contrast, Explainer
from sagelib.syntax.edits import EditedTrees
from sagelib.syntax.svg import Mark, Marks
from sagelib.syntax.tree import Tree
from sagelib.views.explanation import CONTRASTS, METHOD, effect_marks, report, strongest_words, syntax_verdict
from sagelib.views.widgets.elements import Panel, button, group, row
from sagelib.views.widgets.tree_editor import MOVE, SENTENCE, TreeEditor


class ModelExplorer(TreeEditor):
    """An edit here is an experiment. Nothing is saved in `edits` until `keep` is called."""

    saving = (
        "An edit here is an experiment, and is not saved. If the new tree is the right one, press <b>Keep as "
        "correction</b>. To take a correction away, press <b>Reset</b> and keep the parser's tree."
    )

    def __init__(
        self,
        model: Detector,
        start: str | Tree = "寒风啃着他的耳朵。",
        corpus: pd.DataFrame | None = None,
        edits: EditedTrees | None = None,
    ) -> None:
        self.model, self.report, self.strongest = model, Panel().add_class("sage-result"), Panel(self.click)
        self._explainers: dict[object, Explainer] = {}
        choices = [("prediction against runner-up", ()), *((" against ".join(pair), pair) for pair in CONTRASTS)]
        self.against = ipywidgets.Dropdown(
            options=choices, tooltip="The two classes to compare", layout={"width": "215px"}
        )
        self.keeper = button("Keep as correction", self.keep, "Save this tree as the right one for its sentence")
        super().__init__(start, corpus, model.settings.parser, edits)
        self.buttons["Keep as correction"] = self.keeper
        self.footer.children += (self.keeper,)
        self.add_class("sage-explorer")
        self.strongest.add_class("sage-wide").add_class("sage-line")
        self.result.children = (
            self.report,
            row(self.strongest, group("Explain", self.against).add_class("sage-right")),
        )
        self.verdict = self.about
        self.about.add(METHOD, syntax_verdict(model, corpus))
        self.against.observe(lambda _: self._show(self.history), "value")

    @property
    def contrast(self) -> Contrast:
        """The user's choice, or else the prediction for the tree as it now stands, and the runner-up."""
        return self.against.value or self.explainer(self.tree).contrast(self.tree)

    def explainer(self, tree: Tree) -> Explainer:
        """One for each way of cutting a text into words, so that moving an arc never runs the encoder."""
        if (key := (tree.text, tree.words, tree.scheme)) not in self._explainers:
            self._explainers[key] = Explainer(self.model, tree)
        return self._explainers[key]

    def keep(self) -> None:
        """Save the tree as it now stands, as a correction."""
        with self._trying():
            self._check_screen(SENTENCE)
            super()._commit(self.history)

    def _commit(self, history: list[Tree]) -> None:
        self._prepare(history[-1])
        self._step_to(history)

    def _draw(self) -> None:
        super()._draw()
        self.keeper.disabled = self.tree == self.kept

    def _hint(self) -> str:
        return "<b>An experiment: not saved.</b> " * (self.tree != self.kept) + super()._hint()

    def _prepare(self, tree: Tree) -> None:
        """Run the encoder on new words now, so that all of the screen then changes at once."""
        explainer = self.explainer(tree)
        if not self.history or tree.words != self.tree.words:
            explainer.word_effects(tree, explainer.contrast(tree))

    def _explain(self) -> None:
        tree, history, contrast = self.tree, self.history, self.contrast
        explainer, trees = self.explainer(tree), {"parser's": self.original}
        if len(history) > 1 and history[-2] != self.original:
            trees["before this edit"] = history[-2]
        if len(history) > 1 or tree.edited:
            trees["now"] = tree
        p, marks = explainer.probabilities(tree), effect_marks(explainer, tree, contrast)
        best = max(p, key=p.__getitem__)
        self._effects = marks._replace(legend=[Mark("", f"Prediction: {best}, {p[best]:.0%}."), *marks.legend])
        self.report.html, self.strongest.html = report(self.explainer, trees, contrast), strongest_words(tree, marks)

    def _focus(self) -> int:
        return super()._focus() or next(iter(self._effects.words))  # the strongest

    def _marks(self) -> Marks:
        chosen = super()._marks()
        if self.picked and self.mode.value != MOVE:
            return chosen
        effects = self._effects
        return Marks({**effects.words, **chosen.words}, effects.arcs, [*effects.legend, *chosen.legend])
