"""From a confusion matrix to a sentence, its explanation, its right label, and a note on it."""

from functools import partial

import ipywidgets
import pandas as pd

from sagelib.corpora import labelled
from sagelib.corpora.corrections import Corrections
from sagelib.errors import UserError, excerpt
from sagelib.export import beside, write_table
from sagelib.formats.text import safe
from sagelib.metaphor import LABELS, METAPHOR, PROBABILITIES, corpus
from sagelib.metaphor.detector import Detector
from sagelib.metaphor.review import corrected_scores, reviewed
from sagelib.metaphor.slices import beside_the_rest, compare, in_slice
from sagelib.notes import Note, Notes
from sagelib.syntax.edits import EditedTrees
from sagelib.syntax.parsers import parse
from sagelib.syntax.patterns import PATTERNS
from sagelib.syntax.tree import Tree
from sagelib.views import errors
from sagelib.views.widgets.elements import About, Choice, Panel, Tool, alert, button, group, row, saved
from sagelib.views.widgets.model_explorer import ModelExplorer
from sagelib.views.widgets.note_box import NoteBox

PAGE = 8
ANY = "any"
OURS = ["text", "tree", "label", "predicted", *PROBABILITIES]  # any other column is the user's, whatever its name
HELP = (
    "Click a cell of the matrix to list its sentences, and click it again for all errors. The filters make a "
    "slice, whose error rate is shown beside the rest's. Click a sentence to see why the model predicted as it did, "
    "to correct its label, and to write a note. The matrix and the list count the labels as given, so a sentence "
    "stays in its place when you correct it. The scores are shown both ways. An edit of a tree counts only once you "
    "keep it as a correction. Export downloads every row, with your corrections and notes as they are then."
)


class ErrorBrowser(Tool):
    """`rows` are `model`'s predictions, and `before` are those of the run `before_name` on the same sentences.

    `.rows` follows every corrected tree, and `.listed` holds the rows that the filters and the chosen cell leave.
    """

    def __init__(
        self,
        model: Detector,
        rows: pd.DataFrame,
        before: pd.DataFrame | None = None,
        notes: Notes | None = None,
        edits: EditedTrees | None = None,
        corrections: Corrections | None = None,
        before_name: str = "the run given as `before`",
    ) -> None:
        self.notes, self.corrections, edits = (
            notes or Notes(),
            corrections or corpus.corrections(),
            edits or EditedTrees(),
        )
        self.before, self.before_name = before, before_name
        self.rows = corpus.with_trees(labelled(rows), model.settings.parser).reset_index(drop=True)
        self.cell: tuple[str, ...] = ()  # a label and a prediction; with none, every error is listed
        self.page, self.chosen = 0, 0  # `chosen` is the index of the row that was last opened
        self._opened_from: list[int] = []  # the list as it was then, which Previous and Next walk through
        self._seen: dict[int, str | None] = {}  # each opened row's correction, as it was last seen in the file
        # The edited trees that came with the rows. Any other that the file of corrections lacks has been reset.
        self._brought = {tree for tree in self.rows["tree"] if tree.edited and tree.text not in edits.load(tree.scheme)}
        self.explorer = ModelExplorer(model, self.rows["tree"][0], self.rows, edits)
        self._catch_up()
        if METAPHOR in (*self.rows["label"], *self.rows["predicted"]):
            raise UserError("the error browser needs each metaphor's kind, verb or noun; `plot_confusion` does not")
        if before is not None:
            compare(self.rows, before)  # refuses now, in the cell, what cannot be compared

        self.status, self.overview, self.detail = Panel(), self._overview(), self._detail()
        super().__init__(self.overview, self.detail, self.status)
        self.add_class("sage-browser")
        self.explorer.on_change += [self._update_rows, self._hide_review]
        self.show_list()

    def choose_cell(self, *cell: str) -> None:
        self.cell = () if cell == self.cell else cell
        self._turn(-self.page)

    def choose_sentence(self, index: str | int) -> None:
        self._opened_from = list(self.listed.index) if int(index) in self.listed.index else [int(index)]
        self._open(int(index))

    def show_list(self) -> None:
        self.overview.layout.display, self.detail.layout.display, self.status.html = None, "none", ""
        with self.status.showing_errors():
            self._catch_up()
        self._draw()

    def correct(self, label: str, index: int | None = None) -> None:
        """Save the right label of a row, by default the open one. The label as given takes the correction away."""
        index = self.chosen if index is None else index
        text, given = self.rows.loc[index, ["text", "label"]]
        with self.status.showing_errors():
            try:
                self._seen[index] = self.corrections.replace(text, None if label == given else label, self._seen[index])
                late = self._if_late("label", index)
                self.status.html = saved(self.corrections.path) + late + errors.scores_in_brief(self._scores())
            finally:
                self._show_label()

    def export(self) -> None:
        with self.status.showing_errors():
            self._catch_up()
            self._draw()
            rows = beside(self.rows, self._compared().drop(columns=OURS))
            path = self.explorer.edits.folder / "exports" / "predictions.xlsx"
            copy = write_table(reviewed(rows, self.notes, self.corrections), path)
            self.frame.download(path)
            kept = f" The old file held changes of yours, and is kept as {safe(copy.name)}." if copy else ""
            self.status.html = f"Wrote exports/{path.name}, and downloaded it.{kept}"

    def _overview(self) -> ipywidgets.VBox:
        longest, slider = (
            int(self.rows["text"].str.len().max()),
            {"continuous_update": False, "layout": {"width": "200px"}},
        )
        self.confidence = ipywidgets.FloatRangeSlider(value=(0, 1), max=1, step=0.01, **slider)
        self.length = ipywidgets.IntRangeSlider(value=(0, longest), max=longest, **slider)
        self.text = ipywidgets.Text(placeholder="some characters", layout={"width": "130px"})
        self.pattern = ipywidgets.Dropdown(options=[ANY, *PATTERNS], layout={"width": "140px"})
        self.change = ipywidgets.Dropdown(options=[ANY, "fixed", "broke", "both wrong"], layout={"width": "105px"})
        filters = {"Confidence": self.confidence, "Length": self.length, "Holds": self.text, "Pattern": self.pattern}
        if self.before is not None:
            filters[f"Change from {self.before_name}"] = self.change
        for control in filters.values():
            control.observe(lambda _: self._turn(-self.page), "value")
        self.matrix, self.rates = Panel(self.choose_cell), Panel().add_class("sage-result")
        self.listing = Panel(self.choose_sentence).add_class("sage-list")
        self.earlier, self.later = button("‹ Page", lambda: self._turn(-1)), button("Page ›", lambda: self._turn(1))
        export = button("Export", self.export, "Download every row for Excel, with your corrections and notes")
        return ipywidgets.VBox(
            [
                row(self.matrix, self.rates),
                row(*(group(*pair) for pair in filters.items())).add_class("sage-bar"),
                self.listing,
                row(group("", self.earlier, self.later), export.add_class("sage-right")),
                About(HELP),
            ]
        )

    def _detail(self) -> ipywidgets.VBox:
        self.place = Panel()
        self.steps = {-1: button("‹ Previous", lambda: self._step(-1)), 1: button("Next ›", lambda: self._step(1))}
        self.review = row().add_class("sage-bar").add_class("sage-review")  # filled when a sentence is opened
        self.explorer.sources.layout.display = "none"
        self.explorer.comments = self._comments
        moves = row(group("", button("Back to the list", self.show_list), *self.steps.values()), self.place)
        return ipywidgets.VBox([moves, self.review, self.explorer])

    def _step(self, way: int) -> None:
        if 0 <= (place := self._opened_from.index(self.chosen) + way) < len(self._opened_from):
            self._open(self._opened_from[place])

    def _open(self, index: int) -> None:
        """The label and the note get new controls, which belong to this sentence however late they report."""
        with self.status.showing_errors():
            text, place = self.rows["text"][index], self._opened_from.index(index)
            box = NoteBox(self.notes, text, self.notes.load().get(text, Note()))
            label = Choice(partial(self.correct, index=index), "The right label", 150)
            for field in (box.category, box.note):
                field.observe(lambda change: self._noted(index, change["new"]["error"]), "state")
            self.explorer.take(self.rows["tree"][index])
            self.chosen, self.label, self.note_box, self.status.html = index, label, box, ""
            self._show_label()
            self.review.children = (group("Label", self.label), self.note_box)
            self.steps[-1].disabled, self.steps[1].disabled = place == 0, place == len(self._opened_from) - 1
            self.place.html = f"{place + 1} of {len(self._opened_from)} ({safe(self._what())})"
            if self.before is not None:
                said = self._compared()["before"][index]
                self.place.html += safe(f". Prediction of {self.before_name}: {said}")
            self.overview.layout.display, self.detail.layout.display = "none", None

    def _hide_review(self, tree: Tree) -> None:
        """Take one sentence's label and note away before the next sentence is drawn."""
        if tree.text != self.rows["text"][self.chosen]:
            self.review.children = ()

    def _noted(self, index: int, error: str) -> None:
        """Say what became of a note whose box is no longer there to say it."""
        if late := self._if_late("note", index):
            self.status.html = (alert(f"Not saved: {error} ") if error else saved(self.notes.path)) + late

    def _if_late(self, what: str, index: int) -> str:
        """If that row is no longer open, bring the list up to date, and return words that name its sentence."""
        if index == self.chosen and self.detail.layout.display != "none":
            return ""
        self._draw()
        return safe(f"That {what} is for the sentence that was on screen, {excerpt(self.rows['text'][index])}. ")

    def _show_label(self) -> None:
        text, given = self.rows.loc[self.chosen, ["text", "label"]]
        self._seen[self.chosen] = self.corrections.load().get(text)
        names = {label: f"{label}, as given" if label == given else f"{label}, corrected" for label in LABELS}
        self.label.show(names, self._seen[self.chosen] or given)

    def _comments(self) -> dict[str, str]:
        (item,) = reviewed(self.rows.loc[[self.chosen], ["text", "label"]], self.notes, self.corrections).to_dict(
            "records"
        )
        return {name: value for name, value in item.items() if value}

    def _scores(self) -> pd.DataFrame:
        return corrected_scores(self.rows, self.corrections)

    def _compared(self) -> pd.DataFrame:
        return self.rows[OURS] if self.before is None else compare(self.rows[OURS], self.before)

    def _catch_up(self) -> None:
        """Follow the trees that were corrected, or reset, in another tool."""
        stored = {scheme: self.explorer.edits.load(scheme) for scheme in {tree.scheme for tree in self.rows["tree"]}}
        for tree in list(self.rows["tree"]):
            right = stored[tree.scheme].get(tree.text)
            if right is None and tree.edited and tree not in self._brought:
                right = parse(tree.text, self.explorer.parser)
            if right and right != tree:
                self._update_rows(right)

    def _update_rows(self, tree: Tree) -> None:
        same = self.rows["text"] == tree.text
        if any(other != tree for other in self.rows["tree"][same]):
            p = self.explorer.explainer(tree).probabilities(tree)
            self.rows.loc[same, PROBABILITIES] = list(p.values())
            self.rows.loc[same, "predicted"] = max(LABELS, key=p.__getitem__)
            self.rows["tree"] = [tree if other.text == tree.text else other for other in self.rows["tree"]]

    def _turn(self, pages: int) -> None:
        self.page += pages
        self._draw()

    def _what(self) -> str:
        if self.cell:
            return "labelled {} and predicted {}".format(*self.cell)
        return "wrong" if self.change.value == ANY else self.change.value

    def _draw(self) -> None:
        with self.listing.showing_errors():
            rows = self._compared()
            pattern = None if self.pattern.value == ANY else self.pattern.value
            chosen = in_slice(rows, self.confidence.value, self.length.value, self.text.value, pattern)
            self.rates.html = errors.scores(self._scores()) + errors.rates(beside_the_rest(rows, chosen))
            rows = rows[chosen]
            if self.before is not None:
                self.rates.html += errors.changes(rows, self.before_name)
            if self.change.value != ANY:
                rows = rows[rows["change"] == self.change.value]
            self.matrix.html = errors.matrix(rows, self.cell)
            if self.cell:
                rows = rows[(rows["label"] == self.cell[0]) & (rows["predicted"] == self.cell[1])]
            elif self.change.value == ANY:
                rows = rows[rows["label"] != rows["predicted"]]
            rows = rows.assign(confidence=rows[PROBABILITIES].max(axis=1))
            self._listed = rows.sort_values("confidence", ascending=False, kind="stable")
            self.listed = beside(self.rows.loc[self._listed.index], self._listed.drop(columns=OURS))
            last = max(0, len(rows) - 1) // PAGE
            self.page = min(max(self.page, 0), last)
            self.earlier.disabled, self.later.disabled = self.page == 0, self.page == last
            self._list()

    def _list(self) -> None:
        start = self.page * PAGE
        shown = self._listed[start : start + PAGE]
        heading = (
            f"{start + 1} to {start + len(shown)} of {len(self.listed)} ({self._what()}), by confidence. Click one."
        )
        table = errors.listing(reviewed(shown, self.notes, self.corrections), self.before_name)
        self.listing.html = (
            f"<b>{safe(heading)}</b>{table}" if len(shown) else f"No sentences here ({safe(self._what())})."
        )
        self.listing.html += "".join(map(alert, self.corrections.faults[:1]))
